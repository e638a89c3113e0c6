//! Cancelling and resuming runs, and recovering those of a process that died.

use std::sync::Arc;
use std::time::{Duration, Instant};

use skillwire_protocol::{Run, RunEvent, RunStatus};
use skillwire_store::{Note, StoreError};

use super::{Active, POLL_EVERY, Started};
use crate::plan;
use crate::record::Past;
use crate::run::Versions;
use crate::{Engine, EngineError};

/// Long enough for a paused server's lease to lapse.
const CANCEL_PATIENCE: Duration = Duration::from_secs(15);

impl Engine {
    /// Stops a run, wherever it is. One that has ended stays as it is.
    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<Run, EngineError> {
        let (engine, id, began) = (Arc::clone(self), id.to_owned(), Instant::now());
        self.unless_outage("the cancellation", async move {
            loop {
                match engine.cancel_here(&id).await {
                    Err(EngineError::Conflict(_))
                        if engine.store.is_shared() && began.elapsed() < CANCEL_PATIENCE =>
                    {
                        engine.store.tell(Note::Cancel { run: id.clone() });
                        tokio::time::sleep(POLL_EVERY).await;
                    }
                    // The process that had it may have died since this one started.
                    Err(EngineError::Conflict(_))
                        if began.elapsed() < CANCEL_PATIENCE
                            && (engine.recover().await?.contains(&id) || engine.active(&id).is_some()) => {}
                    result => return result,
                }
            }
        })
        .await
    }

    async fn cancel_here(self: &Arc<Self>, id: &str) -> Result<Run, EngineError> {
        if let Some(active) = self.active(id) {
            active.cancel.cancel();
            active.rested.cancelled().await;
        }
        let started = {
            let _alone = self.reopening.lock().await;
            let run = self.stored_run(id).await?;
            if matches!(run.status, RunStatus::Done | RunStatus::Failed | RunStatus::Cancelled) {
                return Ok(run);
            }
            let active = self
                .reopen(run, &[RunStatus::Waiting, RunStatus::Interrupted], "cancelled from here")
                .await?;
            self.parked.lock().remove(id);
            active.cancel.cancel();
            self.spawn(self.world(), active, Versions::Recorded)
        };
        started.rested().await
    }

    /// Goes on from where a run failed, was interrupted or was cancelled, or a chat ran out of rounds.
    pub async fn resume(self: &Arc<Self>, id: &str, latest: bool) -> Result<Started, EngineError> {
        let (engine, id) = (Arc::clone(self), id.to_owned());
        self.unless_outage("the resumption", async move {
            // Its process may have died a moment ago.
            if engine.active(&id).is_none()
                && engine.stored_run(&id).await?.status == RunStatus::Running
                && engine.recover().await?.contains(&id)
            {
                return Ok(Started { active: engine.active(&id), engine, id });
            }
            if engine.store.is_replaced(&id).await? {
                let cause = format!("an edit or a retry has replaced run {id}, so it cannot be resumed");
                return Err(EngineError::Conflict(cause));
            }
            let _alone = engine.reopening.lock().await;
            engine.let_rest(&id).await;
            let run = engine.stored_run(&id).await?;
            let mut stopped = vec![RunStatus::Failed, RunStatus::Interrupted, RunStatus::Cancelled];
            let mut reopened = Vec::new();
            if run.status == RunStatus::Done {
                reopened = plan::going_on(&Past::of(engine.store.with_events(run.clone()).await?.events));
                stopped.extend((!reopened.is_empty()).then_some(RunStatus::Done));
            }
            let active = engine.reopen(run, &stopped, "resumed").await?;
            active.log.post([RunEvent::Resumed].into_iter().chain(reopened), []);
            Ok(engine.spawn(
                engine.world(),
                active,
                if latest { Versions::Latest } else { Versions::Recorded },
            ))
        })
        .await
    }

    /// Continues the runs that dead processes left unfinished, and gives their ids.
    pub(crate) async fn recover(self: &Arc<Self>) -> Result<Vec<String>, EngineError> {
        let _alone = self.reopening.lock().await;
        let orphans = self.store.adopt_orphans().await?;
        // One that is still active here was taken from this process while it was paused, and given up again.
        for id in orphans.iter().filter(|id| self.active(id).is_none()) {
            match async { Ok::<_, EngineError>(self.store.with_events(self.stored_run(id).await?).await?) }
                .await
            {
                Ok(detail) => {
                    tracing::info!(target: "runs", "Resuming run {id}");
                    let active = self.activate(&self.world(), detail, None);
                    active.log.record(RunEvent::Resumed);
                    self.spawn(self.world(), active, Versions::Recorded);
                }
                Err(error) => {
                    tracing::error!(target: "runs", "Cannot resume run {id}: {error}");
                    // A record that cannot be read will be no better at the next look.
                    if !matches!(error, EngineError::Store(StoreError::Corrupt(_))) {
                        self.store.disown(id).await?;
                    }
                }
            }
        }
        self.store.answered_runs().await?.into_iter().for_each(|run| self.deliver_answers(run));
        Ok(orphans)
    }

    /// Clients hear that a run has stopped a moment before its task is gone.
    pub(crate) async fn let_rest(&self, id: &str) {
        if let Some(active) = self.active(id).filter(|active| active.log.run().status != RunStatus::Running) {
            active.rested.cancelled().await;
        }
    }

    /// Claims a resting run and loads its log. The caller holds `reopening`.
    pub(crate) async fn reopen(
        &self,
        run: Run,
        from: &[RunStatus],
        verb: &str,
    ) -> Result<Arc<Active>, EngineError> {
        let (id, status) = (run.id.clone(), run.status);
        let refusal =
            |state: &str| EngineError::Conflict(format!("run {id} {state}, so it cannot be {verb}"));
        if !from.contains(&status) || self.active(&id).is_some() {
            return Err(refusal(&format!("is {status:?}").to_lowercase()));
        }
        let detail = self.store.with_events(run).await?;
        if !self.store.claim(&id, status).await? {
            return Err(refusal("was just continued by another process"));
        }
        Ok(self.activate(&self.world(), detail, None))
    }
}
