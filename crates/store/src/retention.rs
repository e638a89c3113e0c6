//! Deleting old runs, a few at a time so that the writer never waits long.

use std::collections::{BTreeSet, HashSet};

use futures_util::TryStreamExt;
use skillwire_protocol::RunEvent;
use sqlx::AnyConnection;

use crate::sql::{Statement, integer};
use crate::{Store, StoreError};

const BATCH: i64 = 200;

#[derive(Default)]
pub struct Expired {
    pub runs: usize,
    /// The conversations that were deleted because they had no run left.
    pub conversations: Vec<String>,
}

impl Store {
    /// Deletes some of the runs that ended before this time. Runs that wait for a person stay. Those from a
    /// backup count as having ended when it was restored, since people restore one to get old runs back.
    pub async fn expire_runs(&self, before: u64) -> Result<Expired, StoreError> {
        if self.restored_at().await? >= before {
            return Ok(Expired::default());
        }
        let mut transaction = self.begin().await?;
        // The status is tested twice, because another server may resume a run between the two.
        let deleted: Vec<(String, String)> = sqlx::query_as(
            "DELETE FROM runs WHERE status IN ('done', 'failed', 'cancelled') AND id IN (SELECT id FROM runs \
             WHERE status IN ('done', 'failed', 'cancelled') AND updated_at < $1 LIMIT $2) RETURNING id, conversation",
        )
        .bind(integer(before))
        .bind(BATCH)
        .fetch_all(&mut *transaction)
        .await?;
        let mut expired = Expired { runs: deleted.len(), ..Expired::default() };
        for (run, conversation) in &deleted {
            sqlx::query("DELETE FROM run_events WHERE run = $1").bind(run).execute(&mut *transaction).await?;
            sqlx::query("DELETE FROM run_skills WHERE run = $1").bind(run).execute(&mut *transaction).await?;
            sqlx::query("DELETE FROM run_changes WHERE run = $1")
                .bind(run)
                .execute(&mut *transaction)
                .await?;
            crate::files::release(&mut transaction, "run = ", run).await?;
            let artifacts = sqlx::query("DELETE FROM artifacts WHERE conversation = $1 AND run = $2");
            artifacts.bind(conversation).bind(run).execute(&mut *transaction).await?;
        }
        for conversation in deleted.into_iter().map(|(_, conversation)| conversation).collect::<BTreeSet<_>>()
        {
            drop_unused_prompts(&mut transaction, &conversation).await?;
            if drop_if_empty(&mut transaction, &conversation).await? {
                expired.conversations.push(conversation);
            }
        }
        transaction.commit().await?;
        Ok(expired)
    }
}

/// Deletes the private prompts that no remaining run uses. They hold files and memories, and a conversation can outlast
/// its runs.
async fn drop_unused_prompts(connection: &mut AnyConnection, conversation: &str) -> Result<(), StoreError> {
    let select = sqlx::query_scalar(
        "SELECT hash FROM private_texts WHERE conversation = $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = run)",
    );
    let mut unused: HashSet<String> =
        select.bind(conversation).fetch_all(&mut *connection).await?.into_iter().collect();
    let select = sqlx::query_as(
        "SELECT version, events FROM run_events JOIN runs ON runs.id = run WHERE conversation = $1",
    );
    let mut batches = select.bind(conversation).fetch(&mut *connection);
    while !unused.is_empty()
        && let Some(batch) = batches.try_next().await?
    {
        for record in crate::events::decode(vec![batch])? {
            if let RunEvent::StepStarted { call: Some(setup), .. } = record.event {
                unused.remove(&setup.prompt);
                unused.remove(&setup.preface.unwrap_or_default());
            }
        }
    }
    drop(batches);
    for hash in unused {
        let delete = sqlx::query("DELETE FROM private_texts WHERE hash = $1 AND conversation = $2");
        delete.bind(hash).bind(conversation).execute(&mut *connection).await?;
    }
    Ok(())
}

/// True if a listed conversation was deleted.
async fn drop_if_empty(connection: &mut AnyConnection, conversation: &str) -> Result<bool, sqlx::Error> {
    let mut listed = false;
    for start in
        ["DELETE FROM standing_approvals WHERE conversation = ", "DELETE FROM conversations WHERE id = "]
    {
        let mut delete = Statement::new(start);
        delete.bind(conversation).sql(" AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.conversation = $1)");
        listed = delete.build().execute(&mut *connection).await?.rows_affected() > 0;
    }
    Ok(listed)
}
