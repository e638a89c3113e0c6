//! A run's life: starting it, the task that drives it, and stopping and continuing it.

mod control;
mod readiness;
mod start;
mod task;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use skillwire_protocol::{Run, RunDetail, RunEvent, RunExport, RunStatus};

pub use start::Started;
pub(crate) use start::{check_size, conversation_of, title_of};
pub(crate) use task::Active;

use crate::record::Redactor;
use crate::{Engine, EngineError, Watcher};

/// How often the store is asked about a run that another process executes.
const POLL_EVERY: Duration = Duration::from_millis(50);
/// A command gets this long to answer for itself before it is told of an outage.
const OUTAGE_GRACE: Duration = Duration::from_secs(1);

impl Engine {
    /// The run with its events so far. If it is in progress, the watcher gets the rest.
    pub async fn follow(&self, id: &str, watcher: Option<Watcher>) -> Result<RunDetail, EngineError> {
        match self.hub.follow(id, watcher) {
            Some(detail) => Ok(detail),
            None => Ok(self.store.with_events(self.stored_run(id).await?).await?),
        }
    }

    /// The run once it has ended or waits for a person, whichever process executes it.
    pub async fn rested(&self, id: &str) -> Result<Run, EngineError> {
        loop {
            if let Some(active) = self.active(id) {
                active.rested.cancelled().await;
            }
            let run = self.stored_run(id).await?;
            if run.status != RunStatus::Running {
                return Ok(run);
            }
            tokio::time::sleep(POLL_EVERY).await;
        }
    }

    pub async fn export(&self, id: &str) -> Result<RunExport, EngineError> {
        let detail = self.follow(id, None).await?;
        let mut texts = BTreeMap::new();
        for record in &detail.events {
            let hashes = match &record.event {
                RunEvent::Versions { files } => files.iter().map(|file| &file.hash).collect(),
                RunEvent::StepStarted { call: Some(setup), .. } => vec![&setup.prompt],
                _ => continue,
            };
            for hash in hashes {
                if !texts.contains_key(hash) {
                    // With no keys to put back, each sealed mark becomes the plain one.
                    let shown = |text: String| Redactor::default().unseal(&text, hash).text;
                    texts.extend(self.store.text(hash).await?.map(|text| (hash.clone(), shown(text))));
                }
            }
        }
        Ok(RunExport { detail, texts })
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
    pub(crate) async fn unless_outage<T: Send + 'static>(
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
            result = crate::detached(work) => result,
            cause = outage => Err(EngineError::Unavailable(format!(
                "{what} is waiting to be stored, because the database is not taking writes: {cause}"
            ))),
        }
    }

    pub(crate) fn active(&self, id: &str) -> Option<Arc<Active>> {
        self.active.lock().get(id).cloned()
    }

    pub(crate) async fn stored_run(&self, id: &str) -> Result<Run, EngineError> {
        self.store.run(id).await?.ok_or_else(|| EngineError::not_found("run", id))
    }
}
