//! All SQL: the event log, conversations and approvals. Only `dialect` knows which database it is.

mod approvals;
mod conversations;
mod dialect;
mod error;
mod owners;
mod runs;
mod sql;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

pub use conversations::Turn;
pub use error::StoreError;
pub use runs::{RunFilter, RunRow};
pub use writer::RunWrite;

#[derive(Clone)]
pub struct Store {
    pool: sqlx::AnyPool,
    owner: Arc<owners::Owner>,
    writer: writer::Writer,
}

impl Store {
    /// Opens `url`, or else a SQLite file in `dir`, and brings its schema up to date.
    pub async fn open(dir: &Path, url: Option<&str>) -> Result<Self, StoreError> {
        let owner = Arc::new(owners::Owner::register(dir)?);
        let pool = dialect::connect(dir, url).await?;
        let writer = writer::Writer::start(pool.clone(), owner.id.clone());
        Ok(Self { pool, owner, writer })
    }

    /// Waits for the writes that are queued, then closes the connections.
    pub async fn close(&self) {
        self.writer.drained().await;
        self.pool.close().await;
    }
}

/// Milliseconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

/// A new id. Ids sort by the time at which they were made.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}
