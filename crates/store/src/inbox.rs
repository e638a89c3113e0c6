//! Messages from chats, from the moment that they are accepted until they have been acted on.

use serde::{Deserialize, Serialize};

use crate::sql::{Statement, integer, json};
use crate::{OutboxMessage, Store, StoreError};

/// Goes before a message's JSON. A row without it holds only a text, and those never begin with white space.
const JSON_MARK: char = '\n';

/// What a person has sent. Its files stay with the service until the message is acted on.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ChatMessage {
    pub text: String,
    pub files: Vec<RemoteFile>,
    pub quote: Option<Quote>,
    pub album: Option<Album>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RemoteFile {
    pub name: String,
    /// In bytes, if the service says.
    pub size: Option<u64>,
    /// The service's id or address for it.
    pub source: String,
}

/// The message that was replied to or passed on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Quote {
    pub author: Option<String>,
    pub text: String,
    pub files: Vec<RemoteFile>,
}

/// Marks one of several messages that a person has sent as one.
#[derive(Debug, Serialize, Deserialize)]
pub struct Album {
    pub id: String,
    /// In a group, only the part with the caption shows that the album is meant for the bot.
    pub is_addressed: bool,
}

#[derive(Debug)]
pub struct Received {
    /// Sorts by the time of its arrival.
    pub id: String,
    /// The service's name for the message.
    pub origin: String,
    /// The service's id for whoever wrote it.
    pub sender: String,
    pub message: ChatMessage,
    /// The question that it was found to answer.
    pub answers: Option<String>,
}

impl Store {
    /// Keeps a message. False if it is known already.
    pub async fn receive(
        &self,
        channel: &str,
        chat: &str,
        origin: &str,
        sender: &str,
        message: &ChatMessage,
    ) -> Result<bool, StoreError> {
        let message = format!("{JSON_MARK}{}", json(message)?);
        let insert = sqlx::query(
            "INSERT INTO inbox (channel, origin, id, chat, message, received_at, sender) \
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(channel).bind(origin).bind(crate::new_id()).bind(chat).bind(message);
        Ok(insert.bind(integer(crate::now())).bind(sender).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn chats_with_messages(&self, channel: &str) -> Result<Vec<String>, StoreError> {
        let select =
            sqlx::query_scalar("SELECT DISTINCT chat FROM inbox WHERE channel = $1 AND message IS NOT NULL");
        Ok(select.bind(channel).fetch_all(&self.pool).await?)
    }

    /// The chat's oldest messages that have not been acted on.
    pub async fn next_messages(
        &self,
        channel: &str,
        chat: &str,
        most: u64,
    ) -> Result<Vec<Received>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, origin, sender, message, answers FROM inbox \
             WHERE channel = $1 AND chat = $2 AND message IS NOT NULL ORDER BY id LIMIT $3",
        );
        let rows: Vec<(String, String, String, String, Option<String>)> =
            select.bind(channel).bind(chat).bind(integer(most)).fetch_all(&self.pool).await?;
        let mut messages = Vec::new();
        for (id, origin, sender, stored, answers) in rows {
            let message = match stored.strip_prefix(JSON_MARK) {
                Some(json) => serde_json::from_str(json)?,
                None => ChatMessage { text: stored, ..ChatMessage::default() },
            };
            messages.push(Received { id, origin, sender, message, answers });
        }
        Ok(messages)
    }

    pub async fn mark_as_answer(
        &self,
        channel: &str,
        origin: &str,
        question: &str,
    ) -> Result<(), StoreError> {
        let update = sqlx::query("UPDATE inbox SET answers = $1 WHERE channel = $2 AND origin = $3");
        update.bind(question).bind(channel).bind(origin).execute(&self.pool).await?;
        Ok(())
    }

    /// Marks incoming messages as acted on. The first call to do so also puts `reply` in the outbox.
    pub async fn close_messages(
        &self,
        channel: &str,
        origins: &[&str],
        reply: Option<&OutboxMessage>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let mut first = false;
        for origin in origins {
            let update = sqlx::query(
                "UPDATE inbox SET message = NULL WHERE channel = $1 AND origin = $2 AND message IS NOT NULL",
            );
            first |=
                update.bind(channel).bind(*origin).execute(&mut *transaction).await?.rows_affected() == 1;
        }
        if let Some(reply) = reply.filter(|_| first) {
            let mut insert = Statement::default();
            crate::outbox::insert(&mut insert, reply)?;
            insert.build().execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        self.writer.posted.send_if_modified(|()| reply.is_some());
        Ok(())
    }

    /// Forgets the messages that were acted on and had arrived before this time.
    pub async fn forget_messages(&self, before: u64) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM inbox WHERE message IS NULL AND received_at < $1");
        delete.bind(integer(before)).execute(&self.pool).await?;
        Ok(())
    }
}
