//! All SQL: the event log, conversations and approvals. Only `dialect` and `cluster` know which
//! database it is.

mod approvals;
mod bookmarks;
mod cluster;
mod conversations;
mod dialect;
mod dump;
mod error;
mod events;
mod files;
mod health;
mod inbox;
mod inspect;
mod journal;
mod memory;
mod outbox;
mod owners;
mod people;
mod replacing;
mod retention;
mod revocations;
mod run_changes;
mod runs;
mod spending;
mod sql;
mod tokens;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub use bookmarks::Bookmark;
pub use cluster::{LARGEST_NOTE_TEXT, Note, Peers};
pub use dump::{Loading, Stopped, dump, load};
pub use error::StoreError;
pub use files::{FileRow, FileUse};
pub use health::Fault;
pub use inbox::{Album, ChatMessage, Quote, Received, RemoteFile};
pub use inspect::{Inspection, inspect, is_in_use};
pub use journal::{JournalFilter, JournalRecord, JournalWrite};
pub use memory::{Keepsakes, MemoryFilter, MemoryScope};
pub use outbox::{Body, OutboxMessage, Sending};
pub use replacing::{CommandTurn, Replacement, Session};
pub use retention::Expired;
pub use revocations::revocations;
pub use run_changes::ChangeRow;
pub use runs::{RunFilter, RunRow};
pub use spending::{Account, SpentOn};
pub use writer::RunWrite;

#[derive(Clone)]
pub struct Store {
    pool: sqlx::AnyPool,
    dialect: dialect::Dialect,
    dir: Arc<Path>,
    /// Names this process as the owner of its runs.
    id: Arc<str>,
    presence: Arc<owners::Presence>,
    writer: writer::Writer,
}

impl Store {
    /// Opens `url`, or else a SQLite file in `dir`, and brings its schema up to date.
    pub async fn open(dir: &Path, url: Option<&str>) -> Result<Self, StoreError> {
        let id: Arc<str> = new_id().into();
        let pool = dialect::connect(dir, url).await?;
        let presence = Arc::new(dialect::presence(dir, url, &id).await?);
        let dialect = dialect::Dialect::of(url);
        let writer = writer::Writer::start(pool.clone(), dialect, id.to_string());
        Ok(Self { pool, dialect, dir: dir.into(), id, presence, writer })
    }

    /// Waits for the writes that are queued, then closes the connections.
    pub async fn close(&self) {
        self.writer.drained().await;
        if let Some(cluster) = self.cluster() {
            cluster.leave().await;
        }
        self.pool.close().await;
    }
}

pub const DAY_MS: u64 = 86_400_000;

/// Milliseconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// A new id. Ids sort by the time at which they were made.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}
