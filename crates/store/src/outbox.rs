//! The outbox: messages that wait to be sent to chats.

use serde::{Deserialize, Serialize};
use skillwire_protocol::{Approval, FileInfo};
use tokio::sync::watch;

use crate::sql::{Statement, integer, json};
use crate::{Store, StoreError};

#[derive(Debug, Clone)]
pub struct OutboxMessage {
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
    File(FileInfo),
}

/// How far a message that is sent in several parts has got.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sending {
    /// The parts that are done with.
    pub sent: u64,
    /// When the next part was handed to the service, if it was and the outcome is not yet known.
    pub since: Option<u64>,
}

impl OutboxMessage {
    pub fn new(channel: &str, chat: &str, body: Body) -> Self {
        Self { id: crate::new_id(), channel: channel.to_owned(), chat: chat.to_owned(), body }
    }
}

pub fn insert(statement: &mut Statement, message: &OutboxMessage) -> Result<(), sqlx::Error> {
    statement.sql("INSERT INTO outbox (id, channel, chat, body, sent, sending_since) VALUES (");
    statement
        .bind(&message.id)
        .and(&message.channel)
        .and(&message.chat)
        .and(json(&message.body)?)
        .sql(", 0, 0)");
    Ok(())
}

impl Store {
    /// Changes when this process has committed a message. Other processes' messages come unannounced.
    pub fn outbox_changes(&self) -> watch::Receiver<()> {
        self.writer.posted.subscribe()
    }

    pub async fn chats_with_outgoing(&self, channel: &str) -> Result<Vec<String>, StoreError> {
        let select = sqlx::query_scalar("SELECT DISTINCT chat FROM outbox WHERE channel = $1");
        Ok(select.bind(channel).fetch_all(&self.pool).await?)
    }

    /// The chat's oldest message.
    pub async fn next_outgoing(
        &self,
        channel: &str,
        chat: &str,
    ) -> Result<Option<(OutboxMessage, Sending)>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, body, sent, sending_since FROM outbox WHERE channel = $1 AND chat = $2 ORDER BY id LIMIT 1",
        );
        let row: Option<(String, String, i64, i64)> =
            select.bind(channel).bind(chat).fetch_optional(&self.pool).await?;
        let Some((id, body, sent, since)) = row else { return Ok(None) };
        let message = OutboxMessage {
            id,
            channel: channel.into(),
            chat: chat.into(),
            body: serde_json::from_str(&body)?,
        };
        Ok(Some((
            message,
            Sending { sent: sent.unsigned_abs(), since: (since > 0).then(|| since.unsigned_abs()) },
        )))
    }

    /// False if another process has moved the message on from `from`.
    pub async fn advance_outgoing(&self, id: &str, from: Sending, to: Sending) -> Result<bool, StoreError> {
        let mut update = sqlx::query(
            "UPDATE outbox SET sent = $1, sending_since = $2 WHERE sent = $3 AND sending_since = $4 AND id = $5",
        );
        for Sending { sent, since } in [to, from] {
            update = update.bind(integer(sent)).bind(integer(since.unwrap_or(0)));
        }
        Ok(update.bind(id).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Gives a message that cannot be sent another body, in the same place of the queue.
    pub async fn replace_outgoing(&self, id: &str, body: &Body) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE outbox SET body = $1, sent = 0, sending_since = 0 WHERE id = $2");
        update.bind(json(body)?).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn remove_outgoing(&self, id: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM outbox WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }
}
