//! People who have asked to talk to a bot, and whether each was paired (allowed).

use skillwire_protocol::{Access, Person};

use crate::sql::{integer, text};
use crate::{Store, StoreError};

/// Anyone can write to a bot, so only each channel's newest requests are kept.
const REQUESTS_KEPT: i64 = 50;

impl Store {
    /// Newest first.
    pub async fn people(&self) -> Result<Vec<Person>, StoreError> {
        let select =
            sqlx::query_as("SELECT channel, id, name, chat, paired, since FROM people ORDER BY since DESC");
        let rows: Vec<(String, String, String, String, i64, i64)> = select.fetch_all(&self.pool).await?;
        let people = rows.into_iter().map(|(channel, id, name, chat, paired, since)| Person {
            channel,
            id,
            name: Some(name),
            chat: Some(chat),
            access: access(paired),
            since: Some(since.unsigned_abs()),
        });
        Ok(people.collect())
    }

    pub async fn access(&self, channel: &str, id: &str) -> Result<Option<Access>, StoreError> {
        let select = sqlx::query_scalar("SELECT paired FROM people WHERE channel = $1 AND id = $2");
        Ok(select.bind(channel).bind(&*text(id)).fetch_optional(&self.pool).await?.map(access))
    }

    pub async fn request_pairing(
        &self,
        channel: &str,
        id: &str,
        name: &str,
        chat: &str,
    ) -> Result<(), StoreError> {
        let insert = sqlx::query(
            "INSERT INTO people (channel, id, name, chat, paired, since) VALUES ($1, $2, $3, $4, 0, $5) \
             ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(channel).bind(&*text(id)).bind(&*text(name)).bind(chat);
        insert.bind(integer(crate::now())).execute(&self.pool).await?;
        let trim = sqlx::query(
            "DELETE FROM people WHERE channel = $1 AND paired = 0 AND id NOT IN \
             (SELECT id FROM people WHERE channel = $1 AND paired = 0 ORDER BY since DESC LIMIT $2)",
        );
        trim.bind(channel).bind(REQUESTS_KEPT).execute(&self.pool).await?;
        Ok(())
    }

    /// False if the person has not asked.
    pub async fn pair(&self, channel: &str, id: &str) -> Result<bool, StoreError> {
        let mut transaction = self.begin().await?;
        let update = sqlx::query("UPDATE people SET paired = 1, since = $1 WHERE channel = $2 AND id = $3");
        let update = update.bind(integer(crate::now())).bind(&*text(channel)).bind(&*text(id));
        if update.execute(&mut *transaction).await?.rows_affected() != 1 {
            return Ok(false);
        }
        let forgive = sqlx::query("DELETE FROM revocations WHERE name = $1");
        forgive.bind(&*text(&format!("{channel}:{id}"))).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(true)
    }

    /// Revokes a pairing or dismisses a request. False if there was neither.
    pub async fn unpair(&self, channel: &str, id: &str) -> Result<bool, StoreError> {
        self.revoke(&text(&format!("{channel}:{id}"))).await
    }
}

fn access(paired: i64) -> Access {
    if paired == 0 { Access::Requested } else { Access::Paired }
}
