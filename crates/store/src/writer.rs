//! Group commit. A synced commit costs far more than the rows in it, so all runs share one writer, and
//! whatever queues up during one commit goes into the next.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use skillwire_protocol::{Approval, Conversation};
use sqlx::{AnyConnection, AnyPool, Connection};
use tokio::sync::{mpsc, oneshot, watch};

use crate::sql::{Statement, integer, status_name, text};
use crate::{Keepsakes, Letter, RunRow, Store, StoreError};

const MAX_BATCH: usize = 512;
/// Few enough that every size of statement stays in the connection's cache.
const ROWS_PER_STATEMENT: usize = 32;
const REMEMBERED_TEXTS: usize = 4096;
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
    pub opened: Vec<Approval>,
    /// The ids of approvals that no longer wait.
    pub closed: Vec<String>,
    pub letters: Vec<Letter>,
    /// Shared by a run's writes. Once one has conflicted, those queued behind it must not land either.
    pub superseded: Arc<AtomicBool>,
}

type Done = Box<dyn FnOnce(Result<(), StoreError>) + Send + Sync>;

enum Job {
    Write(Box<RunWrite>, Done),
    Drained(oneshot::Sender<()>),
}

#[derive(Clone)]
pub struct Writer {
    queue: mpsc::UnboundedSender<Job>,
    outage: Arc<Mutex<Option<String>>>,
    pub posted: watch::Sender<()>,
}

impl Writer {
    pub fn start(pool: AnyPool, owner: String) -> Self {
        let (queue, jobs) = mpsc::unbounded_channel();
        let (outage, posted) = (Arc::default(), watch::Sender::default());
        tokio::spawn(
            Committer {
                pool,
                connection: None,
                owner,
                outage: Arc::clone(&outage),
                posted: posted.clone(),
                texts: HashSet::new(),
            }
            .run(jobs),
        );
        Self { queue, outage, posted }
    }

    pub async fn drained(&self) {
        let (tell, told) = oneshot::channel();
        let _ = self.queue.send(Job::Drained(tell));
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
        self.writer.outage.lock().clone()
    }
}

struct Committer {
    pool: AnyPool,
    /// Its own, because SQLite drops a connection's cache whenever another connection has written.
    connection: Option<AnyConnection>,
    owner: String,
    outage: Arc<Mutex<Option<String>>>,
    posted: watch::Sender<()>,
    /// Hashes known to be stored.
    texts: HashSet<String>,
}

impl Committer {
    async fn run(mut self, mut queue: mpsc::UnboundedReceiver<Job>) {
        let mut jobs = Vec::new();
        while queue.recv_many(&mut jobs, MAX_BATCH).await > 0 {
            // Runs that are about to write get to do so first, and share this commit.
            tokio::task::yield_now().await;
            jobs.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH));
            let writes: Vec<&RunWrite> = jobs
                .iter()
                .filter_map(|job| if let Job::Write(write, _) = job { Some(&**write) } else { None })
                .collect();
            let clean = !writes.iter().any(|write| write.superseded.load(Ordering::Relaxed));
            let together = writes.is_empty() || (clean && self.persist(&writes).await.is_ok());
            for job in jobs.drain(..) {
                match job {
                    Job::Write(_, done) if together => done(Ok(())),
                    // One write conflicts, and it must not take the others with it.
                    Job::Write(write, done) => done(self.persist_alone(&write).await),
                    Job::Drained(tell) => {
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
                    if self.outage.lock().replace(error.to_string()).is_none() {
                        tracing::error!(target: "store", "Cannot write to the database, and will keep trying: {error}");
                    }
                    tokio::time::sleep(RETRY_AFTER).await;
                }
                Ok(()) => {
                    if self.outage.lock().take().is_some() {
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
        if writes.len() <= ROWS_PER_STATEMENT && writes.iter().all(|write| self.has_only_events(write)) {
            insert_events(&mut connection, writes).await?;
        } else {
            self.commit_in_transaction(&mut connection, writes).await?;
        }
        self.connection = Some(connection);
        Ok(())
    }

    /// Then one statement does it all, and needs no transaction around it.
    fn has_only_events(&self, write: &RunWrite) -> bool {
        // Every field is named, so that a new one cannot be overlooked.
        let RunWrite {
            run: _,
            first: _,
            events: _,
            superseded: _,
            keepsakes: _,
            row,
            conversation,
            texts,
            opened,
            closed,
            letters,
        } = write;
        let no_approvals = opened.is_empty() && closed.is_empty();
        row.is_none()
            && conversation.is_none()
            && no_approvals
            && letters.is_empty()
            && texts.iter().all(|(hash, _)| self.texts.contains(hash))
    }

    async fn commit_in_transaction(
        &mut self,
        connection: &mut AnyConnection,
        writes: &[&RunWrite],
    ) -> Result<(), sqlx::Error> {
        let mut transaction = connection.begin().await?;
        insert_events(&mut transaction, writes).await?;
        upsert_runs(&mut transaction, writes, &self.owner).await?;
        let mut new_texts = HashSet::new();
        for write in writes {
            for (hash, content) in &write.texts {
                if !self.texts.contains(hash) && new_texts.insert(hash.clone()) {
                    sqlx::query("INSERT INTO texts (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING")
                        .bind(hash)
                        .bind(&*text(content))
                        .execute(&mut *transaction)
                        .await?;
                }
            }
            if let Some(conversation) = &write.conversation {
                crate::conversations::touch(&mut transaction, conversation).await?;
            }
            if let Some(row) = &write.row {
                crate::memory::keep(&mut transaction, row, &write.keepsakes).await?;
            }
            crate::approvals::apply(&mut transaction, &write.opened, &write.closed).await?;
            for letter in &write.letters {
                crate::outbox::insert(&mut transaction, letter).await?;
            }
        }
        transaction.commit().await?;
        self.posted.send_if_modified(|()| writes.iter().any(|write| !write.letters.is_empty()));
        if self.texts.len() > REMEMBERED_TEXTS {
            self.texts.clear();
        }
        self.texts.extend(new_texts);
        Ok(())
    }
}

async fn insert_events(connection: &mut AnyConnection, writes: &[&RunWrite]) -> Result<(), sqlx::Error> {
    for chunk in writes.chunks(ROWS_PER_STATEMENT) {
        let mut insert = Statement::new("INSERT INTO run_events (run, first, events) VALUES ");
        for (index, write) in chunk.iter().enumerate() {
            insert.sql(if index == 0 { "(" } else { ",(" });
            insert.bind(&write.run).and(i64::from(write.first)).and(&write.events).sql(")");
        }
        insert.build().execute(&mut *connection).await?;
    }
    Ok(())
}

async fn upsert_runs(
    connection: &mut AnyConnection,
    writes: &[&RunWrite],
    owner: &str,
) -> Result<(), sqlx::Error> {
    // One statement may touch a row only once, so only each run's last state is written.
    let mut seen = HashSet::new();
    let rows: Vec<&RunRow> = writes
        .iter()
        .rev()
        .filter_map(|write| write.row.as_ref())
        .filter(|row| seen.insert(&row.run.id))
        .collect();
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        let mut upsert = Statement::new(
            "INSERT INTO runs (id, status, owner, idempotency_key, conversation, agent, channel, pipeline, skills, builtin, message, \
             output, error, input_tokens, output_tokens, created_at, updated_at, remembered_in) VALUES ",
        );
        for (index, RunRow { run, key, skills, builtin, workspace }) in chunk.iter().enumerate() {
            upsert.sql(if index == 0 { "(" } else { ",(" });
            upsert
                .bind(&run.id)
                .and(status_name(run.status))
                .and(owner)
                .and(key.as_deref())
                .and(&run.conversation)
                .and(&run.agent);
            upsert.and(&run.channel).and(run.pipeline.as_deref()).and(format!(" {} ", skills.join(" ")));
            upsert.and(i64::from(*builtin)).and(&*text(&run.message));
            upsert
                .and(run.output.as_deref().map(text).as_deref())
                .and(run.error.as_deref().map(text).as_deref());
            upsert.and(integer(run.usage.input_tokens)).and(integer(run.usage.output_tokens));
            upsert.and(integer(run.created_at)).and(integer(run.updated_at)).and(workspace).sql(")");
        }
        upsert.sql(
            " ON CONFLICT (id) DO UPDATE SET status = excluded.status, pipeline = excluded.pipeline, \
             skills = excluded.skills, builtin = excluded.builtin, output = excluded.output, error = excluded.error, \
             input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, \
             updated_at = excluded.updated_at",
        );
        upsert.build().execute(&mut *connection).await?;
    }
    Ok(())
}
