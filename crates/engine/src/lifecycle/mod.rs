//! A run's life: starting it, the task that drives it, and stopping and continuing it.

mod answers;
mod client_call;
mod connect;
mod control;
mod peers;
mod prepare;
mod readiness;
mod replacing;
mod setup;
mod start;
mod task;
mod turns;
mod undo;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use skillwire_checkpoints::Checkpoints;
use skillwire_files::Files;
use skillwire_protocol::{ProcessInfo, ProcessState, Run, RunDetail, RunStatus};
use skillwire_state::chats::ChatAddress;
use skillwire_state::management::SkillManager;
use skillwire_state::{Library, LiveState};
use skillwire_store::Store;
use tokio_util::task::TaskTracker;

pub use self::client_call::Managed;
use self::prepare::Versions;
pub use self::start::Started;
pub(crate) use self::start::check_size;
use self::task::Active;
use crate::error::EngineError;
use crate::record::{LiveRuns, Observer, Opening, Watcher};
use crate::run::{Processes, Resources};

/// How often the store is asked about a run that another process executes.
const POLL_EVERY: Duration = Duration::from_millis(50);
/// A command gets this long to answer for itself before it is told of an outage.
const OUTAGE_GRACE: Duration = Duration::from_secs(1);

/// Starts, stops and continues runs.
pub struct Engine {
    pub(crate) resources: Arc<Resources>,
    store: Store,
    state: Arc<LiveState>,
    active: Mutex<HashMap<String, Arc<Active>>>,
    /// The files as each waiting run saw them. A waiting run holds nothing else.
    parked: Mutex<HashMap<String, Arc<Library>>>,
    /// Held while a stopped run is claimed and loaded.
    reopening: tokio::sync::Mutex<()>,
    /// Held while an idempotency key is looked up and taken.
    taking_key: tokio::sync::Mutex<()>,
    tasks: TaskTracker,
}

impl Engine {
    pub fn new(
        store: Store,
        files: Files,
        state: Arc<LiveState>,
        manager: Arc<dyn SkillManager>,
    ) -> Arc<Self> {
        let resources = Resources {
            store: store.clone(),
            checkpoints: Checkpoints::new(store.clone(), files.clone()),
            files,
            processes: Arc::new(Processes::new(Arc::clone(&state))),
            state: Arc::clone(&state),
            live_runs: Arc::new(LiveRuns::new(Arc::clone(&state.feed))),
            loader: Arc::default(),
            manager,
            daily_budget: Default::default(),
            lines: Arc::default(),
            turn_cache: Default::default(),
            tool_index: Default::default(),
        };
        Arc::new(Self {
            resources: Arc::new(resources),
            store,
            state,
            active: Mutex::default(),
            parked: Mutex::default(),
            reopening: tokio::sync::Mutex::default(),
            taking_key: tokio::sync::Mutex::default(),
            tasks: TaskTracker::new(),
        })
    }

    pub fn files(&self) -> &Files {
        &self.resources.files
    }

    /// Tells the observer of each run that this process executes.
    pub fn observe(&self, observer: Observer) {
        self.resources.live_runs.observe(observer);
    }

    /// The run with its events so far. If it is in progress, the watcher gets the rest.
    pub async fn follow(&self, id: &str, watcher: Option<Watcher>) -> Result<RunDetail, EngineError> {
        self.resources.follow(id, watcher).await
    }

    /// As [`Self::follow`], for a run that was just read from the store.
    pub async fn with_events(&self, run: Run) -> Result<RunDetail, EngineError> {
        match self.resources.live_runs.follow(&run.id, None) {
            Some(live) => Ok(live),
            None => Ok(self.store.with_events(run).await?),
        }
    }

    /// The run as it is now, also if it has only just started and is not stored yet.
    pub async fn run(&self, id: &str) -> Result<Run, EngineError> {
        match self.active(id) {
            Some(active) => Ok(active.log.run()),
            None => self.resources.stored_run(id).await,
        }
    }

    /// The chat that gets the run's approvals and its result.
    pub async fn reply_address(&self, run: &str) -> Result<Option<ChatAddress>, EngineError> {
        let events = self.follow(run, None).await?.events;
        Ok(Opening::of(events.first()).reply_to.and_then(|chat| ChatAddress::parse(chat)))
    }

    /// The run once it has ended or waits for a person, whichever process executes it.
    pub async fn stopped(&self, id: &str) -> Result<Run, EngineError> {
        loop {
            if let Some(active) = self.active(id) {
                active.stopped.cancelled().await;
            }
            let run = self.resources.stored_run(id).await?;
            if run.status != RunStatus::Running {
                return Ok(run);
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    /// The commands that are running on this server.
    pub fn processes(&self) -> Vec<ProcessInfo> {
        let processes = &self.resources.processes;
        let all = processes.find(|_| true);
        all.iter()
            .map(|tracked| processes.describe(tracked))
            .filter(|info| info.state != ProcessState::Ended)
            .collect()
    }

    /// Ends these commands. A model that asks after one is told that it was killed.
    pub fn stop_processes(&self, unwanted: impl Fn(&ProcessInfo) -> bool) {
        self.resources.processes.find(unwanted).iter().for_each(|tracked| tracked.process.stop());
    }

    /// How many runs this process is executing.
    pub fn runs_in_progress(&self) -> usize {
        self.tasks.len()
    }

    /// False once it is shutting down.
    pub fn is_accepting(&self) -> bool {
        !self.tasks.is_closed()
    }

    /// Refuses new runs and gives those in progress time to end. Any that do not are resumed at the next start.
    pub async fn drain(&self, patience: Duration) {
        self.tasks.close();
        let _ = tokio::time::timeout(patience, self.tasks.wait()).await;
    }

    /// Does a command's work to its end, and waits for that only while the database takes writes. `what` names
    /// the command for its caller.
    async fn unless_outage<T: Send + 'static>(
        &self,
        what: &str,
        work: impl Future<Output = Result<T, EngineError>> + Send + 'static,
    ) -> Result<T, EngineError> {
        let outage = async {
            tokio::time::sleep(OUTAGE_GRACE).await;
            self.store.until_outage().await
        };
        tokio::select! {
            biased;
            result = skillwire_common::threads::detached(work) => result,
            cause = outage => Err(EngineError::Unavailable(format!(
                "{what} is waiting to be stored, because the database is not taking writes: {cause}"
            ))),
        }
    }

    fn active(&self, id: &str) -> Option<Arc<Active>> {
        self.active.lock().get(id).cloned()
    }
}
