//! Starting, cancelling and resuming runs, and the task that drives each one.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use skillwire_protocol::{Conversation, Run, RunDetail, RunEvent, RunExport, RunRequest, RunStatus, Usage};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::record::Log;
use crate::run::{Context, Halt, Versions};
use crate::{DEFAULT_AGENT, Engine, EngineError, Watcher, World, pipeline, plan};

const LONGEST_CONVERSATION_ID: usize = 128;
const TITLE_CHARS: usize = 80;
/// How long a command waits for the database before it gives up.
const STORE_PATIENCE: Duration = Duration::from_secs(10);

/// A run that has a task in this process.
pub(crate) struct Active {
    pub log: Arc<Log>,
    /// Tells the run that a person has answered one of its approvals.
    pub answered: watch::Sender<()>,
    cancel: CancellationToken,
    rested: CancellationToken,
}

/// A run that was just started or continued.
pub struct Started {
    pub(crate) active: Arc<Active>,
}

impl Started {
    pub fn id(&self) -> String {
        self.active.log.run().id
    }

    /// The run, once it is on disk and so sure to be carried out.
    pub async fn accepted(&self) -> Result<Run, EngineError> {
        let log = &self.active.log;
        let stored = async { log.stored_up_to(1).await.and(log.settle().await) };
        if tokio::time::timeout(STORE_PATIENCE, stored).await.is_err() {
            self.active.cancel.cancel();
            return Err(EngineError::Unavailable(
                "the database is not taking writes, so the run was cancelled".into(),
            ));
        }
        Ok(log.run())
    }

    /// The run, once it has ended or waits for a person.
    pub async fn rested(&self) -> Run {
        self.active.rested.cancelled().await;
        self.active.log.run()
    }

    /// One of the two, as a request's `wait` asks.
    pub async fn answer(&self, wait: bool) -> Result<Run, EngineError> {
        let accepted = self.accepted().await?;
        Ok(if wait { self.rested().await } else { accepted })
    }
}

impl Engine {
    /// Starts a run. The watcher gets its events until it ends or waits.
    pub async fn start(
        self: &Arc<Self>,
        request: RunRequest,
        watcher: Option<Watcher>,
    ) -> Result<Started, EngineError> {
        let world = self.world();
        let RunRequest { message, pipeline, skill, conversation, agent, channel, editor, .. } = request;
        let agent = agent.unwrap_or_else(|| DEFAULT_AGENT.into());
        self.admit(&world, &message, conversation.as_deref())?;
        world.settings().agent(&agent).ok_or_else(|| EngineError::not_found("agent", &agent))?;
        let (pipeline, skill) = plan::requested(&world, &agent, pipeline, skill)?;
        let reused = match &editor {
            Some(editor) => pipeline::partial::prepare(self, &world, pipeline.as_deref(), editor).await?,
            None => Vec::new(),
        };

        let (id, now) = (skillwire_store::new_id(), skillwire_store::now());
        let message = world.redactor.text(message);
        let listed = conversation.is_some();
        let run = Run {
            conversation: conversation.unwrap_or_else(|| id.clone()),
            id,
            status: RunStatus::Running,
            message,
            output: None,
            error: None,
            agent,
            channel: channel.unwrap_or_else(|| "api".into()),
            pipeline: pipeline.clone(),
            usage: Usage::default(),
            created_at: now,
            updated_at: now,
        };
        let Run { message, conversation, agent, channel, .. } = run.clone();
        let listed = listed.then(|| conversation_of(&run));
        let active = self.activate(&world, RunDetail { run, events: Vec::new() }, watcher);
        if let Some(conversation) = listed {
            active.log.keep_conversation(conversation);
        }
        active.log.record(RunEvent::Started {
            message,
            conversation,
            agent,
            channel,
            pipeline,
            skill,
            editor,
        });
        reused.into_iter().for_each(|event| active.log.record(event));
        Ok(self.spawn(world, active, Versions::New))
    }

    fn admit(&self, world: &World, message: &str, conversation: Option<&str>) -> Result<(), EngineError> {
        let limits = &world.settings().limits;
        let bad_id =
            |id: &str| id.is_empty() || id.len() > LONGEST_CONVERSATION_ID || id.contains(char::is_control);
        if message.trim().is_empty() {
            Err(EngineError::Invalid("the message is empty".into()))
        } else if conversation.is_some_and(bad_id) {
            Err(EngineError::Invalid(format!(
                "a conversation's id is 1 to {LONGEST_CONVERSATION_ID} printable characters"
            )))
        } else if self.tasks.is_closed() {
            Err(EngineError::Unavailable("the server is shutting down".into()))
        } else if let Some(cause) = self.store.outage() {
            Err(EngineError::Unavailable(format!("the database is not taking writes: {cause}")))
        } else if self.tasks.len() >= limits.concurrent_runs as usize {
            let most = limits.concurrent_runs;
            Err(EngineError::Busy(format!(
                "{most} runs are in progress. Try again, or raise `limits.concurrent_runs`"
            )))
        } else {
            check_size(world, message)
        }
    }

    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<Run, EngineError> {
        let _alone = self.reopening.lock().await;
        if let Some(active) = self.active(id) {
            active.cancel.cancel();
            active.rested.cancelled().await;
        }
        let run = self.stored_run(id).await?;
        if matches!(run.status, RunStatus::Done | RunStatus::Failed | RunStatus::Cancelled) {
            return Ok(run);
        }
        let active = self.reopen(run, &[RunStatus::Waiting, RunStatus::Interrupted], "cancelled").await?;
        active.cancel.cancel();
        self.spawn(self.world(), active, Versions::Recorded).answer(true).await
    }

    /// Goes on from where a run failed, was interrupted or was cancelled.
    pub async fn resume(self: &Arc<Self>, id: &str, latest: bool) -> Result<Started, EngineError> {
        let _alone = self.reopening.lock().await;
        self.let_rest(id).await;
        let stopped = [RunStatus::Failed, RunStatus::Interrupted, RunStatus::Cancelled];
        let active = self.reopen(self.stored_run(id).await?, &stopped, "resumed").await?;
        active.log.record(RunEvent::Resumed);
        Ok(self.spawn(self.world(), active, if latest { Versions::Latest } else { Versions::Recorded }))
    }

    /// Continues the runs that a dead process left unfinished.
    pub async fn recover(self: &Arc<Self>) -> Result<(), EngineError> {
        for id in self.store.adopt_orphans().await? {
            let detail = self.store.with_events(self.stored_run(&id).await?).await?;
            tracing::info!(target: "runs", "Resuming run {id}");
            let active = self.activate(&self.world(), detail, None);
            active.log.record(RunEvent::Resumed);
            self.spawn(self.world(), active, Versions::Recorded);
        }
        Ok(())
    }

    /// Refuses new runs and gives those in progress time to end. Any that do not are resumed at the next start.
    pub async fn drain(&self, patience: Duration) {
        self.tasks.close();
        let _ = tokio::time::timeout(patience, self.tasks.wait()).await;
    }

    /// The run with its events so far. If it is in progress, the watcher gets the rest.
    pub async fn follow(&self, id: &str, watcher: Option<Watcher>) -> Result<RunDetail, EngineError> {
        match self.hub.follow(id, watcher) {
            Some(detail) => Ok(detail),
            None => Ok(self.store.with_events(self.stored_run(id).await?).await?),
        }
    }

    pub async fn export(&self, id: &str) -> Result<RunExport, EngineError> {
        let detail = self.follow(id, None).await?;
        let mut texts = std::collections::BTreeMap::new();
        for record in &detail.events {
            let hashes = match &record.event {
                RunEvent::Versions { files } => files.iter().map(|file| &file.hash).collect(),
                RunEvent::StepStarted { call: Some(setup), .. } => vec![&setup.prompt],
                _ => continue,
            };
            for hash in hashes {
                if !texts.contains_key(hash) {
                    texts.extend(self.store.text(hash).await?.map(|text| (hash.clone(), text)));
                }
            }
        }
        Ok(RunExport { detail, texts })
    }

    pub(crate) fn active(&self, id: &str) -> Option<Arc<Active>> {
        self.active.lock().get(id).cloned()
    }

    pub(crate) async fn stored_run(&self, id: &str) -> Result<Run, EngineError> {
        self.store.run(id).await?.ok_or_else(|| EngineError::not_found("run", id))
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
            |state: &str| EngineError::Conflict(format!("run {id} {state}, so it cannot be {verb} here"));
        if !from.contains(&status) {
            return Err(refusal(&format!("is {status:?}").to_lowercase()));
        }
        let detail = self.store.with_events(run).await?;
        if !self.store.claim(&id, status).await? {
            return Err(refusal("was just continued by another process"));
        }
        Ok(self.activate(&self.world(), detail, None))
    }

    fn activate(&self, world: &World, detail: RunDetail, watcher: Option<Watcher>) -> Arc<Active> {
        let (id, hub) = (detail.run.id.clone(), Arc::clone(&self.hub));
        let active = Arc::new(Active {
            log: Log::open(
                self.store.clone(),
                hub,
                world.redactor.clone(),
                detail.run,
                detail.events,
                watcher,
            ),
            answered: watch::Sender::new(()),
            cancel: CancellationToken::new(),
            rested: CancellationToken::new(),
        });
        self.active.lock().insert(id, Arc::clone(&active));
        active
    }

    pub(crate) fn spawn(
        self: &Arc<Self>,
        world: Arc<World>,
        active: Arc<Active>,
        versions: Versions,
    ) -> Started {
        let (engine, started) = (Arc::clone(self), Started { active: Arc::clone(&active) });
        self.tasks.spawn(async move {
            let id = active.log.run().id;
            let work = AssertUnwindSafe(Box::pin(engine.work(world, &active, versions))).catch_unwind();
            let result = tokio::select! {
                biased;
                () = active.cancel.cancelled() => Err(Halt::Cancelled),
                result = flushing(&active.log, work) => result.unwrap_or_else(|_| Err(Halt::Failed(BUG.into()))),
            };
            conclude(&active.log, result);
            let _ = active.log.settle().await;
            if active.log.run().status != RunStatus::Waiting {
                engine.parked.lock().remove(&id);
            }
            engine.hub.close(&id);
            engine.active.lock().remove(&id);
            active.rested.cancel();
        });
        started
    }

    /// Drives the run until it ends or can only wait.
    async fn work(
        self: &Arc<Self>,
        world: Arc<World>,
        active: &Arc<Active>,
        versions: Versions,
    ) -> Result<String, Halt> {
        let run = Context::new(Arc::clone(self), world, Arc::clone(active), versions).await?;
        if let Some((step, _, tool)) = run.log.past(|past| past.cut_calls().into_iter().next()) {
            return Err(Halt::Interrupted(format!(
                "The server stopped while step {step} was running {tool}, which may or may not have taken effect. \
                 Resuming runs it again."
            )));
        }
        loop {
            let answers = run.log.answers();
            match plan::execute(&run).await {
                Err(Halt::Waiting) if !run.log.wait_unless_answered(answers) => {}
                Err(Halt::Waiting) => {
                    self.parked.lock().insert(run.info.id.clone(), Arc::clone(&run.world.library));
                    return Err(Halt::Waiting);
                }
                ended => return ended,
            }
        }
    }
}

pub(crate) fn check_size(world: &World, message: &str) -> Result<(), EngineError> {
    let most = world.settings().limits.message_bytes;
    if message.len() > most as usize {
        return Err(EngineError::Invalid(format!(
            "the message is longer than `limits.message_bytes`, which is {most}"
        )));
    }
    Ok(())
}

/// The conversation as it is listed if this run is its first.
pub(crate) fn conversation_of(run: &Run) -> Conversation {
    Conversation {
        id: run.conversation.clone(),
        title: run.message.trim().lines().next().unwrap_or_default().chars().take(TITLE_CHARS).collect(),
        agent: run.agent.clone(),
        pinned: None,
        updated_at: run.created_at,
    }
}

const BUG: &str = "The run hit a bug in Skillwire. The server's log has the details.";

/// Writes what is due whenever the work pauses, so that events recorded together share one commit.
async fn flushing<T>(log: &Arc<Log>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    poll_fn(|context| {
        let poll = work.as_mut().poll(context);
        if poll.is_pending() {
            log.flush();
        }
        poll
    })
    .await
}

fn conclude(log: &Log, result: Result<String, Halt>) {
    let (status, output, error) = match result {
        Ok(output) => (RunStatus::Done, Some(output), None),
        Err(Halt::Failed(cause)) => (RunStatus::Failed, None, Some(cause)),
        Err(Halt::Interrupted(cause)) => (RunStatus::Interrupted, None, Some(cause)),
        Err(Halt::Cancelled) => (RunStatus::Cancelled, None, None),
        Err(Halt::Waiting | Halt::Superseded) => return,
    };
    log.record(RunEvent::Finished { status, output, error, usage: log.run().usage });
    if status != RunStatus::Done
        && let Run { id, error: Some(error), .. } = log.run()
    {
        tracing::warn!(target: "runs", "Run {id} stopped: {error:?}");
    }
}
