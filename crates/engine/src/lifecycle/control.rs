//! Cancelling and resuming runs, and recovering those of a process that died.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skillwire_protocol::{Run, RunEvent, RunStatus};
use skillwire_store::{Note, RunFilter, StoreError};

use super::{Active, Engine, POLL_EVERY, Started, Versions};
use crate::error::EngineError;
use crate::plan;
use crate::record::RunHistory;

/// Long enough for a paused server's lease to lapse.
const CANCEL_PATIENCE: Duration = Duration::from_secs(15);

impl Engine {
    /// Stops a run, wherever it is. One that has ended stays as it is.
    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<Run, EngineError> {
        let (engine, id) = (Arc::clone(self), id.to_owned());
        let began = Instant::now();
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

    /// Cancels the conversation's runs that have one of these statuses, from the run `from` on.
    pub async fn cancel_turns(
        self: &Arc<Self>,
        conversation: &str,
        from: &str,
        statuses: &[RunStatus],
    ) -> Result<(), EngineError> {
        // A run that has only just started is not in the store yet.
        let active: Vec<_> = self.active.lock().values().cloned().collect();
        let mut runs: Vec<_> = active.iter().map(|active| active.log.run()).collect();
        runs.retain(|run| run.conversation == conversation);
        for &status in statuses {
            let filter = RunFilter {
                conversation: Some(conversation),
                status: Some(status),
                limit: u32::MAX,
                ..RunFilter::default()
            };
            runs.extend(self.store.runs(&filter).await?);
        }
        let ids: BTreeSet<&str> = runs.iter().map(|run| run.id.as_str()).filter(|id| *id >= from).collect();
        let results = futures_util::future::join_all(ids.into_iter().map(|id| self.cancel(id))).await;
        results.into_iter().try_for_each(|result| result.map(drop))
    }

    async fn cancel_here(self: &Arc<Self>, id: &str) -> Result<Run, EngineError> {
        if let Some(active) = self.active(id) {
            active.cancel.cancel();
            active.stopped.cancelled().await;
        }
        let started = {
            let _alone = self.reopening.lock().await;
            let run = self.resources.stored_run(id).await?;
            if matches!(run.status, RunStatus::Done | RunStatus::Failed | RunStatus::Cancelled) {
                return Ok(run);
            }
            let active = self
                .reopen(run, &[RunStatus::Waiting, RunStatus::Interrupted], "cancelled from here")
                .await?;
            self.parked.lock().remove(id);
            active.cancel.cancel();
            self.spawn(self.state.snapshot(), active, Versions::Recorded)
        };
        started.stopped().await
    }

    /// Goes on from where a run failed, was interrupted or was cancelled, or a chat ran out of rounds.
    pub async fn resume(self: &Arc<Self>, id: &str, latest: bool) -> Result<Started, EngineError> {
        let (engine, id) = (Arc::clone(self), id.to_owned());
        self.unless_outage("the resumption", async move {
            // Its process may have died a moment ago.
            if engine.active(&id).is_none()
                && engine.resources.stored_run(&id).await?.status == RunStatus::Running
                && engine.recover().await?.contains(&id)
            {
                return Ok(Started { active: engine.active(&id), engine, id });
            }
            if engine.store.is_replaced(&id).await? {
                let cause = format!("an edit or a retry has replaced run {id}, so it cannot be resumed");
                return Err(EngineError::Conflict(cause));
            }
            let _alone = engine.reopening.lock().await;
            engine.wait_for_task_to_end(&id).await;
            let run = engine.resources.stored_run(&id).await?;
            let mut stopped = vec![RunStatus::Failed, RunStatus::Interrupted, RunStatus::Cancelled];
            let events = engine.store.with_events(run.clone()).await?.events;
            super::turns::refuse_if_joined(&events, "resume")?;
            let mut reopened = Vec::new();
            if run.status == RunStatus::Done {
                reopened = plan::going_on(&RunHistory::of(events));
                stopped.extend((!reopened.is_empty()).then_some(RunStatus::Done));
            }
            let active = engine.reopen(run, &stopped, "resumed").await?;
            active.log.post([RunEvent::Resumed].into_iter().chain(reopened), []);
            Ok(engine.spawn(
                engine.state.snapshot(),
                active,
                if latest { Versions::Latest } else { Versions::Recorded },
            ))
        })
        .await
    }

    /// Continues the runs that dead processes left unfinished, and gives their ids.
    pub(super) async fn recover(self: &Arc<Self>) -> Result<Vec<String>, EngineError> {
        let _alone = self.reopening.lock().await;
        let orphans = self.store.adopt_orphans().await?;
        // One that is still active here was taken from this process while it was paused, and given up again.
        for id in orphans.iter().filter(|id| self.active(id).is_none()) {
            match self.resources.stored_detail(id).await {
                Ok(detail) => {
                    tracing::info!(target: "runs", "Resuming run {id}");
                    let active = self.activate(&self.state.snapshot(), detail, None);
                    active.log.record(RunEvent::Resumed);
                    self.spawn(self.state.snapshot(), active, Versions::Recorded);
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
    pub(super) async fn wait_for_task_to_end(&self, id: &str) {
        if let Some(active) = self.active(id).filter(|active| active.log.run().status != RunStatus::Running) {
            active.stopped.cancelled().await;
        }
    }

    /// Claims a stopped run and loads its log. The caller holds `reopening`.
    pub(super) async fn reopen(
        &self,
        run: Run,
        from: &[RunStatus],
        verb: &str,
    ) -> Result<Arc<Active>, EngineError> {
        let id = run.id.clone();
        let status = run.status;
        let refusal =
            |state: &str| EngineError::Conflict(format!("run {id} {state}, so it cannot be {verb}"));
        if !from.contains(&status) || self.active(&id).is_some() {
            return Err(refusal(&format!("is {status:?}").to_lowercase()));
        }
        let detail = self.store.with_events(run).await?;
        if !self.store.claim(&id, status).await? {
            return Err(refusal("was just continued by another process"));
        }
        Ok(self.activate(&self.state.snapshot(), detail, None))
    }
}
