//! Group commit. A synced commit costs far more than the rows in it, so all runs share one writer, and
//! whatever queues up during one commit goes into the next.

mod rows;
mod upkeep;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skillwire_protocol::{Approval, Conversation, Usage};
use sqlx::{AnyConnection, AnyPool, Connection};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use crate::dialect::{Batch, Dialect};
use crate::{Account, Keepsakes, OutboxMessage, RunRow, Store, StoreError};

const MAX_BATCH: usize = 512;
const REMEMBERED_TEXTS: usize = 4096;
/// After this long with nothing to write, the writer turns to upkeep.
const QUIET: Duration = Duration::from_millis(50);
const RETRY_AFTER: Duration = Duration::from_millis(250);

/// What one run adds to the database. It is committed whole or not at all.
#[derive(Default)]
pub struct RunWrite {
    pub run: String,
    /// The number of the first event in `events`.
    pub first: u32,
    /// A JSON array.
    pub events: String,
    /// The run's row, when it changed.
    pub row: Option<RunRow>,
    /// Created if it is new, and otherwise only moved to the top of the list.
    pub conversation: Option<Conversation>,
    /// Prompts and files, by hash.
    pub texts: Vec<(String, Arc<str>)>,
    pub keepsakes: Keepsakes,
    /// The model calls since the run last ended or waited, when it does so again.
    pub spent: Vec<(Account, Usage)>,
    pub opened: Vec<Approval>,
    /// The ids of approvals that no longer wait.
    pub closed: Vec<String>,
    pub outbox: Vec<OutboxMessage>,
    /// Shared by a run's writes. Once one has conflicted, those queued behind it must not land either.
    pub superseded: Arc<AtomicBool>,
}

type Done = Box<dyn FnOnce(Result<(), StoreError>) + Send + Sync>;

enum Job {
    Write(Box<RunWrite>, Done),
    Erase(oneshot::Sender<()>),
    Drained(oneshot::Sender<()>),
}

#[derive(Clone)]
pub struct Writer {
    queue: mpsc::UnboundedSender<Job>,
    outage: watch::Sender<Option<String>>,
    pub posted: watch::Sender<()>,
}

impl Writer {
    pub fn start(pool: AnyPool, dialect: Dialect, owner: String) -> Self {
        let (queue, jobs) = mpsc::unbounded_channel();
        let outage = watch::Sender::default();
        let posted = watch::Sender::default();
        tokio::spawn(
            Committer {
                pool,
                dialect,
                connection: None,
                owner,
                outage: outage.clone(),
                posted: posted.clone(),
                texts: HashSet::new(),
                is_erasing: dialect == Dialect::Sqlite,
            }
            .run(jobs),
        );
        Self { queue, outage, posted }
    }

    pub async fn drained(&self) {
        self.ask(Job::Drained).await;
    }

    async fn ask(&self, job: fn(oneshot::Sender<()>) -> Job) {
        let (tell, told) = oneshot::channel();
        let _ = self.queue.send(job(tell));
        let _ = told.await;
    }
}

impl Store {
    /// Queues a write, and calls `done` once it is on disk. While the database is away, writes wait in order
    /// and none is lost. An error means that another process has continued the run.
    pub fn append(&self, write: RunWrite, done: impl FnOnce(Result<(), StoreError>) + Send + Sync + 'static) {
        let _ = self.writer.queue.send(Job::Write(Box::new(write), Box::new(done)));
    }

    /// Why writes are failing, while they are.
    pub fn outage(&self) -> Option<String> {
        self.writer.outage.borrow().clone()
    }

    /// Waits until writes are failing, and gives the cause.
    pub async fn until_outage(&self) -> String {
        let mut outage = self.writer.outage.subscribe();
        outage.wait_for(Option::is_some).await.ok().and_then(|cause| cause.clone()).unwrap_or_default()
    }

    /// Removes what deleted runs have left in the database's files. In a large database, most of that follows
    /// in quiet moments.
    pub async fn erase_deleted(&self) {
        tokio::select! {
            biased;
            () = self.writer.ask(Job::Erase) => {}
            // The job stays queued behind the writes that wait.
            _ = self.until_outage() => {}
        }
    }
}

struct Committer {
    pool: AnyPool,
    dialect: Dialect,
    /// The writer has a connection of its own, because SQLite drops a connection's cache whenever another one has
    /// written.
    connection: Option<AnyConnection>,
    owner: String,
    outage: watch::Sender<Option<String>>,
    posted: watch::Sender<()>,
    /// Hashes known to be stored.
    texts: HashSet<String>,
    /// Deleted runs may have left traces in the files.
    is_erasing: bool,
}

impl Committer {
    async fn run(mut self, mut queue: mpsc::UnboundedReceiver<Job>) {
        let mut jobs = Vec::new();
        let mut is_busy = false;
        loop {
            if timeout(QUIET, queue.recv_many(&mut jobs, MAX_BATCH)).await.is_err() {
                self.idle(&mut queue, &mut jobs).await;
            }
            if jobs.is_empty() {
                return;
            }
            if is_busy {
                // Runs that are about to write get to do so first, and share this commit.
                tokio::task::yield_now().await;
                jobs.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH));
            }
            let writes: Vec<&RunWrite> = jobs
                .iter()
                .filter_map(|job| if let Job::Write(write, _) = job { Some(&**write) } else { None })
                .collect();
            let clean = !writes.iter().any(|write| write.superseded.load(Ordering::Relaxed));
            let together = writes.is_empty() || (clean && self.persist(&writes).await.is_ok());
            is_busy = jobs.len() > 1 || !queue.is_empty();
            for job in jobs.drain(..) {
                match job {
                    Job::Write(_, done) if together => done(Ok(())),
                    // One write conflicts, and it must not take the others with it.
                    Job::Write(write, done) => done(self.persist_alone(&write).await),
                    Job::Erase(tell) => {
                        self.begin_erasing().await;
                        let _ = tell.send(());
                    }
                    Job::Drained(tell) => {
                        self.is_erasing = false;
                        if let Some(connection) = self.connection.take() {
                            let _ = connection.close().await;
                        }
                        let _ = tell.send(());
                    }
                }
            }
        }
    }

    async fn persist_alone(&mut self, write: &RunWrite) -> Result<(), StoreError> {
        if !write.superseded.load(Ordering::Relaxed)
            && (self.persist(&[write]).await.is_ok() || self.is_stored(write).await)
        {
            return Ok(());
        }
        write.superseded.store(true, Ordering::Relaxed);
        Err(StoreError::Superseded)
    }

    /// A commit can succeed and its answer be lost, and then the retry conflicts with itself.
    async fn is_stored(&mut self, write: &RunWrite) -> bool {
        let select = sqlx::query(
            "SELECT first FROM run_events JOIN runs ON runs.id = run \
             WHERE run = $1 AND first = $2 AND events = $3 AND owner = $4",
        );
        let select =
            select.bind(&write.run).bind(i64::from(write.first)).bind(&write.events).bind(&self.owner);
        matches!(select.fetch_optional(&self.pool).await, Ok(Some(_)))
    }

    /// Tries until the writes are committed or conflict with what is stored.
    async fn persist(&mut self, writes: &[&RunWrite]) -> Result<(), StoreError> {
        loop {
            let was_connected = self.connection.is_some();
            match self.commit(writes).await {
                Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                    return Err(sqlx::Error::Database(error).into());
                }
                // The connection may only have gone stale, so a new one is tried before anyone is alarmed.
                Err(_) if was_connected => {}
                Err(error) => {
                    if self.outage.send_replace(Some(error.to_string())).is_none() {
                        tracing::error!(target: "store", "Cannot write to the database, and will keep trying: {error}");
                    }
                    tokio::time::sleep(RETRY_AFTER).await;
                }
                Ok(()) => {
                    if self.outage.send_if_modified(|cause| cause.take().is_some()) {
                        tracing::info!(target: "store", "The database is back, and nothing was lost");
                    }
                    return Ok(());
                }
            }
        }
    }

    async fn commit(&mut self, writes: &[&RunWrite]) -> Result<(), sqlx::Error> {
        // It is put back only after success. Dropping it undoes whatever a failure left open.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.pool.acquire().await?.detach(),
        };
        let mut batch = Batch::new(self.dialect, writes.len() == 1);
        let new_texts = rows::add(&mut batch, writes, &self.owner, &self.texts)?;
        batch.commit(&mut connection).await?;
        self.connection = Some(connection);
        self.posted.send_if_modified(|()| writes.iter().any(|write| !write.outbox.is_empty()));
        if self.texts.len() > REMEMBERED_TEXTS {
            self.texts.clear();
        }
        self.texts.extend(new_texts);
        Ok(())
    }
}
