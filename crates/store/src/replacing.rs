//! Taking turns out of a conversation, for an edit or a retry.

use skillwire_protocol::Conversation;

use crate::sql::text;
use crate::{Store, StoreError};

/// A turn whose message looks like a command.
#[derive(Debug)]
pub struct CommandTurn {
    pub id: String,
    pub message: String,
    /// Empty unless the run is done.
    pub output: String,
}

/// What the commands in a conversation have set.
#[derive(Debug)]
pub struct Session {
    pub pinned: Option<String>,
    /// The run of the last `/session --new`.
    pub history_from: Option<String>,
}

#[derive(Debug)]
pub struct Replacement<'a> {
    pub conversation: &'a str,
    /// This run and all after it leave.
    pub from: &'a str,
    /// The title that the run `from` would have given the conversation. One that a person chose stays.
    pub old_title: &'a str,
    pub new_title: &'a str,
    /// Present if the turns that leave have changed it.
    pub session: Option<Session>,
}

impl Store {
    /// Oldest first, without those that were replaced.
    pub async fn command_turns(&self, conversation: &str) -> Result<Vec<CommandTurn>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, message, COALESCE(output, '') FROM runs WHERE conversation = $1 AND replaced = 0 \
             AND (builtin = 1 OR substr(ltrim(message, $2), 1, 1) IN ('/', '!')) ORDER BY id",
        );
        let rows: Vec<(String, String, String)> =
            select.bind(conversation).bind(" \t\r\n").fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, message, output)| CommandTurn { id, message, output }).collect())
    }

    pub async fn is_replaced(&self, run: &str) -> Result<bool, StoreError> {
        let select = sqlx::query("SELECT 1 FROM runs WHERE id = $1 AND replaced = 1").bind(&*text(run));
        Ok(select.fetch_optional(&self.pool).await?.is_some())
    }

    /// The runs stay stored, and leave the history and the memory. Gives the conversation if it is a listed one.
    pub async fn replace_turns(
        &self,
        replacement: Replacement<'_>,
    ) -> Result<Option<Conversation>, StoreError> {
        let Replacement { conversation, from, old_title, new_title, session } = replacement;
        let mut transaction = self.begin().await?;
        let replace = sqlx::query(
            "UPDATE runs SET replaced = 1, replaced_at = $3, remembered_in = NULL \
             WHERE conversation = $1 AND id >= $2 AND replaced = 0",
        );
        replace.bind(conversation).bind(from).bind(crate::new_id()).execute(&mut *transaction).await?;
        let forget = sqlx::query("DELETE FROM artifacts WHERE conversation = $1 AND run >= $2");
        forget.bind(conversation).bind(from).execute(&mut *transaction).await?;
        let retitle = sqlx::query(
            "UPDATE conversations SET title = $1 WHERE id = $2 AND title = $3 \
             AND NOT EXISTS (SELECT 1 FROM runs WHERE conversation = $2 AND replaced = 0)",
        );
        retitle.bind(&*text(new_title)).bind(conversation).bind(old_title).execute(&mut *transaction).await?;
        if let Some(Session { pinned, history_from }) = session {
            let update = sqlx::query("UPDATE conversations SET pinned = $1, history_from = $2 WHERE id = $3");
            update.bind(pinned).bind(history_from).bind(conversation).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        self.conversation(conversation).await
    }
}
