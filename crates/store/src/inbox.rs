//! Messages from chats, from the moment that they are accepted until they have been acted on.

use crate::sql::{Statement, integer, text};
use crate::{OutboxMessage, Store, StoreError};

#[derive(Debug)]
pub struct Received {
    /// Sorts by the time of its arrival.
    pub id: String,
    /// The service's name for the message.
    pub origin: String,
    /// The service's id for whoever wrote it.
    pub sender: String,
    pub message: String,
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
        message: &str,
    ) -> Result<bool, StoreError> {
        let insert = sqlx::query(
            "INSERT INTO inbox (channel, origin, id, chat, message, received_at, sender) \
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(channel).bind(origin).bind(crate::new_id()).bind(chat).bind(&*text(message));
        Ok(insert.bind(integer(crate::now())).bind(sender).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn chats_with_messages(&self, channel: &str) -> Result<Vec<String>, StoreError> {
        let select =
            sqlx::query_scalar("SELECT DISTINCT chat FROM inbox WHERE channel = $1 AND message IS NOT NULL");
        Ok(select.bind(channel).fetch_all(&self.pool).await?)
    }

    /// The chat's oldest message that has not been acted on.
    pub async fn next_message(&self, channel: &str, chat: &str) -> Result<Option<Received>, StoreError> {
        let select = sqlx::query_as(
            "SELECT id, origin, sender, message, answers FROM inbox \
             WHERE channel = $1 AND chat = $2 AND message IS NOT NULL ORDER BY id LIMIT 1",
        );
        let row = select.bind(channel).bind(chat).fetch_optional(&self.pool).await?;
        Ok(row.map(|(id, origin, sender, message, answers)| Received {
            id,
            origin,
            sender,
            message,
            answers,
        }))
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

    /// Marks an incoming message as acted on. The first call to do so also puts `reply` in the outbox.
    pub async fn close_message(
        &self,
        channel: &str,
        origin: &str,
        reply: Option<&OutboxMessage>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.begin().await?;
        let update = sqlx::query(
            "UPDATE inbox SET message = NULL WHERE channel = $1 AND origin = $2 AND message IS NOT NULL",
        );
        let first = update.bind(channel).bind(origin).execute(&mut *transaction).await?.rows_affected() == 1;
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
