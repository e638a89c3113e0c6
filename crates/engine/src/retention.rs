//! Deleting the runs that are older than the configuration keeps.

use std::sync::Arc;
use std::time::Duration;

use skillwire_protocol::StateEvent;

use crate::budget::DAY_MS;
use crate::{Engine, EngineError};

const SWEEP_EVERY: Duration = Duration::from_secs(3600);
/// SQLite does not queue its writers, so those that wait need a gap to get in.
const BETWEEN_BATCHES: Duration = Duration::from_millis(120);

impl Engine {
    /// Sweeps now and then for as long as the server runs.
    pub async fn expire_runs(self: Arc<Self>) {
        while self.is_accepting() {
            match self.sweep().await {
                Ok(0) => {}
                Ok(count) => tracing::info!(target: "runs", "Deleted {count} runs past `retention.days`"),
                Err(error) => tracing::warn!(target: "runs", "Cannot delete old runs yet: {error}"),
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }

    async fn sweep(&self) -> Result<usize, EngineError> {
        let mut count = 0;
        while let Some(days) = self.world().settings().retention.days {
            let before = skillwire_store::now().saturating_sub(u64::from(days.get()) * DAY_MS);
            let expired = self.store.expire_runs(before).await?;
            if expired.runs == 0 {
                break;
            }
            count += expired.runs;
            for id in expired.conversations {
                self.announce_everywhere(StateEvent::ConversationRemoved { id });
            }
            tokio::time::sleep(BETWEEN_BATCHES).await;
        }
        if count > 0 {
            self.store.erase_deleted().await;
        }
        Ok(count)
    }
}
