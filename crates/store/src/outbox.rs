//! What waits to be sent to chats.

use serde::{Deserialize, Serialize};
use skillwire_protocol::Approval;
use tokio::sync::watch;

use crate::sql::{Statement, integer, json};
use crate::{Store, StoreError};

#[derive(Debug, Clone)]
pub struct Letter {
    /// Sorts by the time of writing.
    pub id: String,
    pub channel: String,
    pub chat: String,
    pub body: Body,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Body {
    Markdown(String),
    /// Shown exactly as it is.
    Plain(String),
    Approval(Box<Approval>),
}

/// How far a letter that takes several messages has got.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sending {
    /// The parts that are done with.
    pub sent: u64,
    /// When the next part was handed to the service, if it was and the outcome is not yet known.
    pub since: Option<u64>,
}

impl Letter {
    pub fn new(channel: &str, chat: &str, body: Body) -> Self {
        Self { id: crate::new_id(), channel: channel.to_owned(), chat: chat.to_owned(), body }
    }
}

pub fn insert(statement: &mut Statement, letter: &Letter) -> Result<(), sqlx::Error> {
    statement.sql("INSERT INTO outbox (id, channel, chat, body, sent, sending_since) VALUES (");
    statement.bind(&letter.id).and(&letter.channel).and(&letter.chat).and(json(&letter.body)?).sql(", 0, 0)");
    Ok(())
}

impl Store {
    /// Changes when this process has committed a letter. Other processes' letters come unannounced.
    pub fn letters_posted(&self) -> watch::Receiver<()> {
        self.writer.posted.subscribe()
    }

    pub async fn chats_with_letters(&self, channel: &str) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT DISTINCT chat FROM outbox WHERE channel = $1");
        Ok(select.bind(channel).fetch_all(&self.pool).await?)
    }

    /// The chat's oldest letter.
    pub async fn next_letter(
        &self,
        channel: &str,
        chat: &str,
    ) -> Result<Option<(Letter, Sending)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, body, sent, sending_since FROM outbox WHERE channel = $1 AND chat = $2 ORDER BY id LIMIT 1",
        );
        let row: Option<(String, String, i64, i64)> =
            select.bind(channel).bind(chat).fetch_optional(&self.pool).await?;
        let Some((id, body, sent, since)) = row else { return Ok(None) };
        let letter =
            Letter { id, channel: channel.into(), chat: chat.into(), body: serde_json::from_str(&body)? };
        Ok(Some((
            letter,
            Sending { sent: sent.unsigned_abs(), since: (since > 0).then(|| since.unsigned_abs()) },
        )))
    }

    /// False if another process has moved the letter on from `from`.
    pub async fn advance_letter(&self, id: &str, from: Sending, to: Sending) -> Result<bool, StoreError> {
        let mut update = sqlx::query(
            "UPDATE outbox SET sent = $1, sending_since = $2 WHERE sent = $3 AND sending_since = $4 AND id = $5",
        );
        for Sending { sent, since } in [to, from] {
            update = update.bind(integer(sent)).bind(integer(since.unwrap_or(0)));
        }
        Ok(update.bind(id).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn remove_letter(&self, id: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM outbox WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
