//! Admitting a request and starting its run.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use skillwire_catalog::{Catalog, parse_skill};
use skillwire_files::FileUse;
use skillwire_protocol::{Actor, Draft, FileInfo, Run, RunDetail, RunEvent, RunRequest, RunStatus, Usage};

use skillwire_state::{StateSnapshot, put_skill};

use super::{Active, Engine, Versions};
use crate::error::EngineError;
use crate::record::{Watcher, conversation_of};
use crate::{pipeline, plan};

const LONGEST_CONVERSATION_ID: usize = 128;
const MOST_ATTACHMENTS: usize = 500;
const LONGEST_KEY: usize = 512;
/// How long a command waits for the database before it gives up.
const STORE_PATIENCE: Duration = Duration::from_secs(10);

/// A run that was just started or continued.
pub struct Started {
    pub(super) engine: Arc<Engine>,
    pub(super) id: String,
    /// Absent when the request repeated an earlier one.
    pub(super) active: Option<Arc<Active>>,
}

impl Started {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its idempotency key was used before, and this is the run of that time. No watcher was attached.
    pub fn is_repeat(&self) -> bool {
        self.active.is_none()
    }

    /// The run, once it is on disk and so sure to be carried out.
    pub async fn accepted(&self) -> Result<Run, EngineError> {
        let Some(active) = &self.active else { return self.engine.resources.stored_run(&self.id).await };
        active.stored().await?;
        Ok(active.log.run())
    }

    /// The run, once it has ended or waits for a person.
    pub async fn stopped(&self) -> Result<Run, EngineError> {
        if let Some(active) = &self.active {
            tokio::select! {
                biased;
                () = active.stopped.cancelled() => {}
                // Most runs end sooner, and need not be woken to hear of their first commit.
                Err(error) = async { tokio::time::sleep(Duration::from_secs(1)).await; active.stored().await } => return Err(error),
            }
            if !active.log.is_superseded() {
                return Ok(active.log.run());
            }
        }
        self.engine.stopped(&self.id).await
    }

    /// One of the two, as a request's `wait` asks.
    pub async fn answer(&self, wait: bool) -> Result<Run, EngineError> {
        if wait { self.stopped().await } else { self.accepted().await }
    }
}

impl Active {
    /// Waits until the run's start is on disk. If the database stays away, the run is called off.
    async fn stored(&self) -> Result<(), EngineError> {
        if tokio::time::timeout(STORE_PATIENCE, self.log.stored_up_to(self.opening_events)).await.is_err() {
            self.cancel.cancel();
            let cause = self.log.outage().map(|cause| format!(": {cause}")).unwrap_or_default();
            return Err(EngineError::Unavailable(format!(
                "the database is not taking writes, so the run was cancelled{cause}"
            )));
        }
        Ok(())
    }
}

impl Engine {
    /// Starts a run. The watcher gets its events until it ends or waits.
    pub async fn start(
        self: &Arc<Self>,
        mut request: RunRequest,
        watcher: Option<Watcher>,
    ) -> Result<Started, EngineError> {
        let Some(key) = request.idempotency_key.clone() else {
            let (snapshot, active) = self.open(request, watcher).await?;
            return Ok(self.spawn(snapshot, active, Versions::New));
        };
        check_name("an idempotency key", &key, LONGEST_KEY)?;
        // A token's keys are its own, so that it can neither fetch nor forestall another's run with one.
        let key = match &request.started_by {
            token @ Actor::Token(_) => format!("{token}:{key}"),
            _ => key,
        };
        request.idempotency_key = Some(key.clone());
        let engine = Arc::clone(self);
        self.unless_outage("the run", async move {
            let _alone = engine.taking_key.lock().await;
            loop {
                if let Some(id) = engine.store.run_with_key(&key).await? {
                    return Ok(Started { engine: Arc::clone(&engine), id, active: None });
                }
                // Nothing is done before the key is known to be this run's: another server may have the same request.
                let (snapshot, active) = engine.open(request.clone(), watcher.clone()).await?;
                let _ = active.log.stored_up_to(1).await;
                if !active.log.is_superseded() {
                    return Ok(engine.spawn(snapshot, active, Versions::New));
                }
                engine.retire(&active);
            }
        })
        .await
    }

    /// Checks the request and opens its run's log.
    pub(super) async fn open(
        self: &Arc<Self>,
        request: RunRequest,
        watcher: Option<Watcher>,
    ) -> Result<(Arc<StateSnapshot>, Arc<Active>), EngineError> {
        let snapshot = self.state.snapshot();
        let RunRequest {
            mut message,
            pipeline,
            skill,
            conversation,
            agent,
            channel,
            editor,
            idempotency_key,
            reply_to,
            replaces,
            draft,
            context,
            started_by,
            files,
            rewind,
            leave_skill,
            ..
        } = request;
        let agent = self.resources.agent_for(agent, conversation.as_deref()).await?;
        conversation
            .iter()
            .try_for_each(|id| check_name("a conversation's id", id, LONGEST_CONVERSATION_ID))?;
        context
            .iter()
            .flat_map(|context| &context.user)
            .try_for_each(|user| check_name("`user`", user, LONGEST_KEY))?;
        snapshot.settings().agent(&agent).ok_or_else(|| EngineError::not_found("agent", &agent))?;
        let (snapshot, skill) = match draft {
            Some(draft) => with_draft(&snapshot, &agent, skill.as_deref(), &draft)?,
            None => (snapshot, skill),
        };
        let (pipeline, skill) = plan::requested(&snapshot, &agent, pipeline, skill)?;
        self.resources.daily_budget.check(&self.store, &snapshot.settings().limits).await?;
        let reused = match &editor {
            Some(editor) => {
                pipeline::partial::prepare(&self.resources, &snapshot, &agent, pipeline.as_deref(), editor)
                    .await?
            }
            None => Vec::new(),
        };
        let attachments = self.attachments(files.unwrap_or_default()).await?;
        self.admit(&snapshot, &message, &attachments)?;
        if let Some(replaced) = &replaces {
            let conversation = conversation.as_deref().unwrap_or_default();
            self.replace_turns(&snapshot, conversation, replaced, &message, rewind == Some(true)).await?;
            message = self.with_keys_of(replaced, &started_by, message).await?;
        }

        let id = skillwire_store::new_id();
        let now = skillwire_store::now();
        let listed = conversation.is_some();
        let run = Run {
            conversation: conversation.unwrap_or_else(|| id.clone()),
            id,
            status: RunStatus::Running,
            message: snapshot.redactor.text(message.clone()),
            started_by,
            output: None,
            error: None,
            error_code: None,
            agent,
            channel: channel.unwrap_or_default(),
            pipeline: pipeline.clone(),
            usage: Usage::default(),
            attachments: attachments.clone(),
            files: Vec::new(),
            created_at: now,
            updated_at: now,
        };
        let reused_files = reused.iter().flat_map(|event| match event {
            RunEvent::StepFinished { files, .. } => files.as_slice(),
            _ => &[],
        });
        let ids: Vec<&str> = attachments.iter().chain(reused_files).map(|file| file.id.as_str()).collect();
        if !ids.is_empty() {
            self.store.use_files(&ids, FileUse { run: &run.id, conversation: &run.conversation }).await?;
        }
        let Run { conversation, agent, channel, started_by, .. } = run.clone();
        let listed = listed.then(|| conversation_of(&run));
        let active = self.activate(&snapshot, RunDetail { run, events: Vec::new() }, watcher);
        listed.into_iter().for_each(|conversation| active.log.keep_conversation(conversation));
        idempotency_key.into_iter().for_each(|key| active.log.keep_key(key));
        active.log.record(RunEvent::Started {
            workspace: snapshot.settings().chosen_workspace.clone(),
            started_by: Some(started_by),
            message,
            conversation,
            agent,
            channel,
            pipeline,
            skill,
            editor,
            reply_to,
            replaces,
            context,
            files: attachments,
            leave_skill: leave_skill == Some(true),
        });
        reused.into_iter().for_each(|event| active.log.record(event));
        Ok((snapshot, active))
    }

    async fn attachments(&self, ids: Vec<String>) -> Result<Vec<FileInfo>, EngineError> {
        if ids.len() > MOST_ATTACHMENTS {
            return Err(EngineError::Invalid(format!("a message takes at most {MOST_ATTACHMENTS} files")));
        }
        let mut files = Vec::new();
        for id in indexmap::IndexSet::<String>::from_iter(ids) {
            files.push(self.resources.files.get(&id).await?.info);
        }
        Ok(files)
    }

    fn admit(&self, snapshot: &StateSnapshot, message: &str, files: &[FileInfo]) -> Result<(), EngineError> {
        let most = snapshot.settings().limits.concurrent_runs;
        if message.trim().is_empty() && files.is_empty() {
            Err(EngineError::Invalid("the message is empty".into()))
        } else if self.tasks.is_closed() {
            Err(EngineError::Unavailable("the server is shutting down".into()))
        } else if let Some(cause) = self.store.outage() {
            Err(EngineError::Unavailable(format!("the database is not taking writes: {cause}")))
        } else if self.tasks.len() >= most as usize {
            Err(EngineError::Busy(format!(
                "{most} runs are in progress. Try again, or raise `limits.concurrent_runs`"
            )))
        } else {
            check_size(snapshot, message)
        }
    }
}

/// A copy of the snapshot in which the draft is a skill, and that skill's id.
fn with_draft(
    snapshot: &StateSnapshot,
    agent: &str,
    skill: Option<&str>,
    draft: &Draft,
) -> Result<(Arc<StateSnapshot>, Option<String>), EngineError> {
    let name = Path::new(&draft.file).file_name().unwrap_or_default();
    let path = match skill.and_then(|id| snapshot.library.find(agent, id)) {
        Some(entry) => entry.skill.path.clone(),
        None => Path::new(&snapshot.settings().skills_dir).join("draft").join(name),
    };
    let parsed = parse_skill(&path, draft.content.as_bytes());
    let cause = parsed.diagnostics.last().map_or("it is not a skill", |diagnostic| &diagnostic.message);
    let skill =
        parsed.value.ok_or_else(|| EngineError::Invalid(format!("the draft does not load: {cause}")))?;
    let id = skill.id.clone();
    let mut catalog = Catalog::clone(snapshot.catalog());
    put_skill(&mut catalog, agent, skill);
    Ok((snapshot.with_library(Arc::new(snapshot.library.updated(catalog.into()))), Some(id)))
}

fn check_name(what: &str, name: &str, longest: usize) -> Result<(), EngineError> {
    if name.is_empty() || name.len() > longest || name.contains(char::is_control) {
        return Err(EngineError::Invalid(format!("{what} is 1 to {longest} bytes of printable text")));
    }
    Ok(())
}

pub(crate) fn check_size(snapshot: &StateSnapshot, message: &str) -> Result<(), EngineError> {
    let most = snapshot.settings().limits.message_bytes;
    if message.len() > most as usize {
        return Err(EngineError::Invalid(format!(
            "the message is longer than `limits.message_bytes`, which is {most}"
        )));
    }
    Ok(())
}
