//! Stopping the work that was under way when a backup was made.
//!
//! The server that the backup came from has most likely finished that work since. Left as it is, a restored home
//! would do it all a second time.

use std::collections::BTreeSet;

use skillwire_protocol::{FailureCode, RunEvent, RunRecord, RunStatus, Usage};
use sqlx::AnyConnection;

use crate::sql::Statement;
use crate::{Body, OutboxMessage, StoreError, bookmarks, events, outbox};

const INTERRUPTED: &str = "The run was in progress when the backup was made, and may have gone on since. \
                           Resuming can repeat what it did then.";
const NOTICE: &str = "Skillwire was restored from a backup. If an answer is missing here, look for it on the \
                      Skillwire page, or send your message again.";

/// What was under way, and now waits for a person.
#[derive(Debug)]
pub struct Stopped {
    pub runs: usize,
    /// Approvals that had an answer which was not yet acted on.
    pub approvals: u64,
    /// Chats with messages queued in either direction.
    pub chats: usize,
}

pub async fn stop_work(connection: &mut AnyConnection) -> Result<Stopped, StoreError> {
    let runs = interrupt_runs(connection).await?;
    let ask_again =
        sqlx::query("UPDATE approvals SET decision = NULL, answered_by = NULL WHERE decision IS NOT NULL");
    let approvals = ask_again.execute(&mut *connection).await?.rows_affected();
    let chats = clear_chat_queues(connection).await?;
    bookmarks::note_restore(connection).await?;
    Ok(Stopped { runs, approvals, chats })
}

async fn interrupt_runs(connection: &mut AnyConnection) -> Result<usize, StoreError> {
    let select = sqlx::query_scalar("SELECT id FROM runs WHERE status = 'running'");
    let running: Vec<String> = select.fetch_all(&mut *connection).await?;
    for run in &running {
        let last = events::read(&mut *connection, run, 0).await?.pop().ok_or_else(super::load::misfit)?;
        let event = RunEvent::Finished {
            status: RunStatus::Interrupted,
            output: None,
            error: Some(INTERRUPTED.to_owned()),
            error_code: Some(FailureCode::Interrupted),
            usage: Usage::default(),
        };
        let end = RunRecord { n: last.n + 1, event, ..last };
        let mut insert = Statement::new("INSERT INTO run_events (run, first, version, events) VALUES (");
        insert
            .bind(run)
            .and(i64::from(end.n))
            .and(events::VERSION)
            .and(serde_json::to_string(&[end])?)
            .sql(")");
        insert.build().execute(&mut *connection).await?;
    }
    let close = "DELETE FROM approvals WHERE run IN (SELECT id FROM runs WHERE status = 'running')";
    sqlx::query(close).execute(&mut *connection).await?;
    let end = "UPDATE runs SET status = 'interrupted', error_code = 'interrupted', error = $1 WHERE status = 'running'";
    sqlx::query(end).bind(INTERRUPTED).execute(connection).await?;
    Ok(running.len())
}

/// Each chat gets one notice in the place of what was queued. Requests for approval stay, because they still wait.
async fn clear_chat_queues(connection: &mut AnyConnection) -> Result<usize, StoreError> {
    let close = "UPDATE inbox SET message = NULL WHERE message IS NOT NULL RETURNING channel, chat";
    let mut chats: BTreeSet<(String, String)> =
        sqlx::query_as(close).fetch_all(&mut *connection).await?.into_iter().collect();
    let messages: Vec<(String, String, String, String)> =
        sqlx::query_as("SELECT id, channel, chat, body FROM outbox").fetch_all(&mut *connection).await?;
    for (id, channel, chat, body) in messages {
        if !matches!(serde_json::from_str(&body)?, Body::Approval(_)) {
            sqlx::query("DELETE FROM outbox WHERE id = $1").bind(id).execute(&mut *connection).await?;
            chats.insert((channel, chat));
        }
    }
    for (channel, chat) in &chats {
        let mut insert = Statement::default();
        outbox::insert(&mut insert, &OutboxMessage::new(channel, chat, Body::Plain(NOTICE.into())))?;
        insert.build().execute(&mut *connection).await?;
    }
    Ok(chats.len())
}
