//! What the writer does between writes: erasing what deleted runs left behind, and indexing runs for searches.

use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::{Committer, Job, MAX_BATCH};
use crate::dialect::{Dialect, erase, search};

/// Enough to finish in a small database. In a large one, the rest is done in quiet moments.
const STEPS_AT_ONCE: usize = 6;

impl Committer {
    /// Does upkeep until jobs arrive or the queue closes.
    pub(super) async fn idle(&mut self, queue: &mut UnboundedReceiver<Job>, jobs: &mut Vec<Job>) {
        let since = Instant::now();
        while queue.is_empty() {
            let next_step = self.erase_some(since.elapsed()).await;
            // Searches are right without indexing, so after a failure the next quiet moment will do.
            if next_step == Some(Duration::ZERO)
                || search::index_some(&self.pool, self.dialect).await.unwrap_or(false)
            {
                continue;
            }
            let Some(pause) = next_step else { break };
            if timeout(pause, queue.recv_many(jobs, MAX_BATCH)).await.is_ok() {
                return;
            }
        }
        queue.recv_many(jobs, MAX_BATCH).await;
    }

    pub(super) async fn begin_erasing(&mut self) {
        self.is_erasing = self.dialect == Dialect::Sqlite;
        for _ in 0..STEPS_AT_ONCE {
            if self.erase_some(Duration::ZERO).await != Some(Duration::ZERO) {
                break;
            }
        }
    }

    /// Gives the time until the next step, if there is one.
    async fn erase_some(&mut self, quiet: Duration) -> Option<Duration> {
        if !self.is_erasing {
            return None;
        }
        let next_step = erase::erase_some(&self.pool, quiet).await.unwrap_or_else(|error| {
            tracing::warn!(
                target: "store",
                "Traces of deleted runs stay in the database's files until the next deletion or start: {error}"
            );
            None
        });
        self.is_erasing = next_step.is_some();
        next_step
    }
}
