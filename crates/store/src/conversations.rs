//! Conversations, and the earlier turns that a model is shown.

use std::ops::Range;

use skillwire_protocol::Conversation;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::dialect::search::Haystack;
use crate::sql::{Statement, integer, text};
use crate::{Store, StoreError};

pub fn touch(statement: &mut Statement, conversation: &Conversation) {
    let Conversation { id, title, agent, updated_at, .. } = conversation;
    statement.sql("INSERT INTO conversations (id, title, agent, updated_at) VALUES (");
    statement.bind(id).and(&*text(title)).and(agent).and(integer(*updated_at));
    statement.sql(") ON CONFLICT (id) DO UPDATE SET updated_at = excluded.updated_at");
}

impl Store {
    pub async fn conversation(&self, id: &str) -> Result<Option<Conversation>, StoreError> {
        let select = sqlx::query("SELECT * FROM conversations WHERE id = $1").bind(&*text(id));
        select.fetch_optional(&self.pool).await?.as_ref().map(read).transpose()
    }

    pub async fn conversation_ids(&self, prefix: &str) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT id FROM conversations WHERE substr(id, 1, length($1)) = $1");
        Ok(select.bind(prefix).fetch_all(&self.pool).await?)
    }

    /// Most recent first. `containing` looks in titles, messages and answers. The next page begins before the last
    /// one's time, so a page goes past `limit` to hold all that share that time.
    pub async fn conversations(
        &self,
        containing: Option<&str>,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Vec<Conversation>, StoreError> {
        let haystack = self.haystack(containing).await?;
        let search = containing.map(|needle| (needle, &haystack));
        let mut page = self.conversations_in(0..before.unwrap_or(u64::MAX), search, limit).await?;
        if let Some(edge) = page.last().filter(|_| page.len() == limit as usize).map(|last| last.updated_at) {
            page.retain(|conversation| conversation.updated_at > edge);
            page.extend(self.conversations_in(edge..edge + 1, search, u32::MAX).await?);
        }
        Ok(page)
    }

    async fn conversations_in(
        &self,
        times: Range<u64>,
        search: Option<(&str, &Haystack)>,
        limit: u32,
    ) -> Result<Vec<Conversation>, StoreError> {
        let mut select = Statement::new("SELECT * FROM conversations WHERE updated_at >= ");
        select.bind(integer(times.start)).sql(" AND updated_at < ").bind(integer(times.end));
        if let Some((needle, haystack)) = search {
            self.contains(select.sql(" AND ("), &["title"], needle)?;
            if haystack.is_narrow() {
                haystack.write(select.sql(" OR id IN (SELECT conversation FROM ")).sql(" WHERE ");
            } else {
                select.sql(" OR EXISTS (SELECT 1 FROM runs WHERE runs.conversation = conversations.id AND ");
            }
            self.contains(select.sql("replaced = 0 AND "), &["message", "output"], needle)?;
            select.sql("))");
        }
        select.sql(" ORDER BY updated_at DESC LIMIT ").bind(i64::from(limit));
        select.build().fetch_all(&self.pool).await?.iter().map(read).collect()
    }

    pub async fn rename_conversation(
        &self,
        id: &str,
        title: &str,
    ) -> Result<Option<Conversation>, StoreError> {
        let update = sqlx::query("UPDATE conversations SET title = $1 WHERE id = $2");
        update.bind(&*text(title)).bind(&*text(id)).execute(&self.pool).await?;
        self.conversation(id).await
    }

    /// Sets the pinned skill, and creates the conversation if it is new.
    pub async fn pin_skill(
        &self,
        conversation: &Conversation,
        skill: Option<&str>,
    ) -> Result<Conversation, StoreError> {
        let mut transaction = self.begin().await?;
        let mut create = Statement::default();
        touch(&mut create, conversation);
        create.build().execute(&mut *transaction).await?;
        let update = sqlx::query("UPDATE conversations SET pinned = $1 WHERE id = $2 RETURNING *");
        let row = update.bind(skill).bind(&conversation.id).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        read(&row)
    }

    /// Keeps the runs before the run `before` out of later turns' history, and ends the conversation's
    /// standing approvals. The runs stay stored.
    pub async fn forget_turns(&self, conversation: &str, before: &str) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let update = sqlx::query("UPDATE conversations SET history_from = $1 WHERE id = $2");
        update.bind(before).bind(conversation).execute(&mut *transaction).await?;
        let delete = sqlx::query("DELETE FROM standing_approvals WHERE conversation = $1");
        delete.bind(conversation).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Deletes it with its runs, approvals and memories. False if there was nothing to delete.
    pub async fn delete_conversation(&self, id: &str) -> Result<bool, StoreError> {
        let mut transaction = self.begin().await?;
        crate::files::release(&mut transaction, "conversation = ", id).await?;
        let mut deleted = 0;
        for delete in [
            "DELETE FROM run_events WHERE run IN (SELECT id FROM runs WHERE conversation = $1)",
            "DELETE FROM run_skills WHERE run IN (SELECT id FROM runs WHERE conversation = $1)",
            "DELETE FROM run_changes WHERE run IN (SELECT id FROM runs WHERE conversation = $1)",
            "DELETE FROM approvals WHERE run IN (SELECT id FROM runs WHERE conversation = $1)",
            "DELETE FROM standing_approvals WHERE conversation = $1",
            "DELETE FROM artifacts WHERE conversation = $1",
            "DELETE FROM private_texts WHERE conversation = $1",
            "DELETE FROM runs WHERE conversation = $1",
            "DELETE FROM conversations WHERE id = $1",
        ] {
            deleted += sqlx::query(delete).bind(&*text(id)).execute(&mut *transaction).await?.rows_affected();
        }
        transaction.commit().await?;
        self.erase_deleted().await;
        Ok(deleted > 0)
    }

    /// The runs that the run `turn` has as its history, newest first: the last `limit` before the run `before`. Each
    /// has the number at which its last batch of events begins, which changes whenever its events do. Other agents'
    /// built-in commands are among them, since one may have begun a new session.
    pub async fn turns(
        &self,
        conversation: &str,
        agent: &str,
        turn: &str,
        before: &str,
        limit: u32,
    ) -> Result<Vec<(String, i64)>, StoreError> {
        Ok(sqlx::query_as(
            "SELECT id, COALESCE((SELECT MAX(first) FROM run_events WHERE run = runs.id), -1) FROM runs \
             WHERE conversation = $1 AND id < $4 AND (agent = $2 OR builtin = 1) AND (replaced = 0 OR replaced_at > $3) \
             AND id > COALESCE((SELECT history_from FROM conversations WHERE id = $1 AND history_from < $3), '') \
             ORDER BY id DESC LIMIT $5",
        )
        .bind(&*text(conversation))
        .bind(agent)
        .bind(turn)
        .bind(before)
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?)
    }

    /// The same for the runs before the run `before` that have gone on since a time, after they had ended or waited.
    pub async fn resumed_turns(
        &self,
        conversation: &str,
        before: &str,
        since: u64,
    ) -> Result<Vec<(String, i64)>, StoreError> {
        // Without the `|| ''`, SQLite walks the index of all the conversation's runs.
        let select = sqlx::query_as(
            "SELECT id, COALESCE((SELECT MAX(first) FROM run_events WHERE run = runs.id), -1) FROM runs \
             WHERE conversation = $1 AND resumed_at >= $3 AND id || '' < $2",
        );
        Ok(select.bind(&*text(conversation)).bind(before).bind(since as i64).fetch_all(&self.pool).await?)
    }
}

fn read(row: &AnyRow) -> Result<Conversation, StoreError> {
    Ok(Conversation {
        id: row.try_get("id")?,
        title: row.try_get("title")?,
        agent: row.try_get("agent")?,
        pinned: row.try_get("pinned")?,
        updated_at: row.try_get::<i64, _>("updated_at")?.unsigned_abs(),
    })
}
