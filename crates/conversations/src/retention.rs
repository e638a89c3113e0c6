//! Deleting the runs that are older than the configuration keeps.

use std::sync::Arc;
use std::time::Duration;

use skillwire_files::Files;
use skillwire_protocol::StateEvent;
use skillwire_state::LiveState;
use skillwire_store::{DAY_MS, Store, StoreError};

const SWEEP_EVERY: Duration = Duration::from_secs(3600);
/// SQLite does not queue its writers, so those that wait need a gap to get in.
const BETWEEN_BATCHES: Duration = Duration::from_millis(120);

/// Deletes old runs and their files every hour, until the future is dropped.
pub async fn expire_runs(store: Store, files: Files, state: Arc<LiveState>) {
    loop {
        match sweep(&store, &state).await {
            Ok(0) => {}
            Ok(count) => tracing::info!(target: "runs", "Deleted {count} runs past `retention.days`"),
            Err(error) => tracing::warn!(target: "runs", "Cannot delete old runs yet: {error}"),
        }
        if let Err(error) = files.sweep().await {
            tracing::warn!(target: "runs", "Cannot delete old files yet: {error}");
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}

async fn sweep(store: &Store, state: &LiveState) -> Result<usize, StoreError> {
    let mut count = 0;
    while let Some(days) = state.snapshot().settings().retention.days {
        let before = skillwire_store::now().saturating_sub(u64::from(days.get()) * DAY_MS);
        let expired = store.expire_runs(before).await?;
        if expired.runs == 0 {
            break;
        }
        count += expired.runs;
        for id in expired.conversations {
            state.feed.announce_everywhere(store, StateEvent::ConversationRemoved { id });
        }
        tokio::time::sleep(BETWEEN_BATCHES).await;
    }
    if count > 0 {
        store.erase_deleted().await;
    }
    Ok(count)
}
