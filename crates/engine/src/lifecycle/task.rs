//! The task that drives a run while it has work to do.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use skillwire_protocol::{FailureCode, Run, RunDetail, RunEvent, RunStatus};
use skillwire_state::StateSnapshot;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Engine, Started, Versions};
use crate::plan;
use crate::record::{Log, RunHistory, Watcher};
use crate::run::{Halt, RunFailure, Ticket, delivery};

/// A run that has a task in this process.
pub(super) struct Active {
    pub id: String,
    pub log: Arc<Log>,
    pub cancel: CancellationToken,
    pub(super) stopped: CancellationToken,
    /// The count of events up to the one that started or resumed it.
    pub(super) opening_events: u32,
}

impl Engine {
    pub(super) fn activate(
        &self,
        snapshot: &StateSnapshot,
        detail: RunDetail,
        watcher: Option<Watcher>,
    ) -> Arc<Active> {
        let RunDetail { run, events } = detail;
        let active = Arc::new(Active {
            id: run.id.clone(),
            opening_events: events.len() as u32 + 1,
            log: Log::open(
                self.store.clone(),
                Arc::clone(&self.resources.live_runs),
                snapshot,
                run,
                events,
                watcher,
            ),
            cancel: CancellationToken::new(),
            stopped: CancellationToken::new(),
        });
        self.active.lock().insert(active.id.clone(), Arc::clone(&active));
        active
    }

    pub(super) fn retire(&self, active: &Active) {
        self.resources.live_runs.close(&active.id);
        self.active.lock().remove(&active.id);
        active.stopped.cancel();
    }

    pub(super) fn spawn(
        self: &Arc<Self>,
        snapshot: Arc<StateSnapshot>,
        active: Arc<Active>,
        versions: Versions,
    ) -> Started {
        let started =
            Started { engine: Arc::clone(self), id: active.id.clone(), active: Some(Arc::clone(&active)) };
        let engine = Arc::clone(self);
        let conversation = active.log.conversation();
        // Here and not in the task, so that runs get their turns in the order in which they were started.
        let mut ticket =
            (conversation != active.id).then(|| self.resources.lines.enter(conversation, active.id.clone()));
        let span = tracing::debug_span!(target: "runs", "run", run = active.id);
        let task = async move {
            if versions != Versions::New {
                Box::pin(engine.recover_changes(&snapshot, &active.log)).await;
            }
            let work = AssertUnwindSafe(Box::pin(engine.work(
                Arc::clone(&snapshot),
                &active,
                versions,
                &mut ticket,
            )))
            .catch_unwind();
            let result = tokio::select! {
                biased;
                () = active.cancel.cancelled() => Err(Halt::Cancelled),
                result = flushing(&active.log, work) => result.unwrap_or_else(|_| Err(Halt::failed(FailureCode::Internal, BUG))),
            };
            engine.resources.checkpoints.close(&active.id).await;
            let waits = matches!(result, Err(Halt::Waiting));
            if !waits {
                engine.resources.processes.remove(|info| !info.background && info.run == active.id);
            }
            conclude(&snapshot, &active.log, result);
            let superseded = active.log.settle().await.is_err();
            engine.retire(&active);
            drop(ticket);
            if superseded {
                engine.parked.lock().remove(&active.id);
                let _ = engine.store.disown(&active.id).await;
            } else if waits {
                // An answer may have reached another process while the run was still going on here.
                engine.deliver_answers(active.id.clone());
            }
        };
        self.tasks.spawn(task.instrument(span));
        started
    }

    /// Drives the run until it ends or can only wait.
    async fn work(
        self: &Arc<Self>,
        snapshot: Arc<StateSnapshot>,
        active: &Arc<Active>,
        versions: Versions,
        ticket: &mut Option<Ticket>,
    ) -> Result<String, Halt> {
        // A run can be replaced between its being claimed and this.
        if versions != Versions::New && self.store.is_replaced(&active.id).await? {
            return Err(Halt::Cancelled);
        }
        let snapshot = Box::pin(self.with_started_tools(snapshot, &active.log)).await;
        let mut run = self.context(snapshot, Arc::clone(&active.log), versions).await?;
        if ticket.is_some()
            && let Some(host) = Box::pin(self.take_turn(&mut run, ticket)).await?
        {
            return self.share_result(&run, &host).await;
        }
        let cut = run.log.history(RunHistory::cut_calls);
        if !cut.is_empty() {
            let calls: Vec<String> =
                cut.iter().map(|(step, _, tool)| format!("step {step} was running {tool}")).collect();
            return Err(Halt::Interrupted(format!(
                "The server stopped while {}. Each such call may or may not have taken effect, and resuming makes it again.",
                calls.join(", and ")
            )));
        }
        loop {
            let answers = run.log.answers();
            match plan::execute(&run).await {
                Err(Halt::Waiting) if !run.log.wait_unless_answered(answers) => {}
                Err(Halt::Waiting) => {
                    self.parked.lock().insert(run.info.id.clone(), Arc::clone(&run.snapshot.library));
                    return Err(Halt::Waiting);
                }
                ended => return ended,
            }
        }
    }
}

/// Unless someone waits to hear that a run is accepted, its start shares a commit with a quick first step.
const START_STORED_WITHIN: Duration = Duration::from_millis(20);
const BUG: &str = "The run hit a bug in Skillwire. The server's log has the details.";

/// Writes what is due whenever the work pauses, so that events recorded together share one commit.
async fn flushing<T>(log: &Arc<Log>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    let mut start_is_due = pin!(tokio::time::sleep(START_STORED_WITHIN).fuse());
    poll_fn(|context| {
        let poll = work.as_mut().poll(context);
        if poll.is_pending() {
            if start_is_due.as_mut().poll(context).is_ready() {
                log.hurry(1);
            }
            log.flush();
        }
        poll
    })
    .await
}

fn conclude(snapshot: &StateSnapshot, log: &Log, result: Result<String, Halt>) {
    let (status, output, failure) = match result {
        Ok(output) => (RunStatus::Done, Some(output), None),
        Err(Halt::Failed(failure)) => (RunStatus::Failed, None, Some(failure)),
        Err(Halt::Interrupted(message)) => {
            (RunStatus::Interrupted, None, Some(RunFailure { code: FailureCode::Interrupted, message }))
        }
        Err(Halt::Cancelled) => (RunStatus::Cancelled, None, None),
        Err(Halt::Waiting | Halt::Superseded) => return,
    };
    let (error_code, error) = failure.map(|failure| (failure.code, failure.message)).unzip();
    delivery::finish(
        snapshot,
        log,
        RunEvent::Finished { status, output, error, error_code, usage: log.usage() },
    );
    if status != RunStatus::Done
        && let Run { id, error: Some(error), .. } = log.run()
    {
        tracing::warn!(target: "runs", "Run {id} stopped: {error}");
    }
}
