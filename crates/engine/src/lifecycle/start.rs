//! Admitting a request and starting its run.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use skillwire_catalog::{Catalog, parse_skill};
use skillwire_protocol::{Conversation, Draft, Run, RunDetail, RunEvent, RunRequest, RunStatus, Usage};

use super::Active;
use crate::people::{self, OWNER};
use crate::run::Versions;
use crate::world::put_skill;
use crate::{DEFAULT_AGENT, Engine, EngineError, Watcher, World, pipeline, plan};

const LONGEST_CONVERSATION_ID: usize = 128;
const LONGEST_KEY: usize = 512;
const TITLE_CHARS: usize = 80;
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
        let Some(active) = &self.active else { return self.engine.stored_run(&self.id).await };
        active.stored().await?;
        Ok(active.log.run())
    }

    /// The run, once it has ended or waits for a person.
    pub async fn rested(&self) -> Result<Run, EngineError> {
        if let Some(active) = &self.active {
            tokio::select! {
                biased;
                () = active.rested.cancelled() => {}
                // Most runs end sooner, and need not be woken to hear of their first commit.
                Err(error) = async { tokio::time::sleep(Duration::from_secs(1)).await; active.stored().await } => return Err(error),
            }
            if !active.log.is_superseded() {
                return Ok(active.log.run());
            }
        }
        self.engine.rested(&self.id).await
    }

    /// One of the two, as a request's `wait` asks.
    pub async fn answer(&self, wait: bool) -> Result<Run, EngineError> {
        if wait { self.rested().await } else { self.accepted().await }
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
            let (world, active) = self.open(request, watcher).await?;
            return Ok(self.spawn(world, active, Versions::New));
        };
        check_name("an idempotency key", &key, LONGEST_KEY)?;
        let key = people::own_key(request.started_by.as_deref(), key);
        request.idempotency_key = Some(key.clone());
        let engine = Arc::clone(self);
        self.unless_outage("the run", async move {
            let _alone = engine.taking_key.lock().await;
            loop {
                if let Some(id) = engine.store.run_with_key(&key).await? {
                    return Ok(Started { engine: Arc::clone(&engine), id, active: None });
                }
                // Nothing is done before the key is known to be this run's: another server may have the same request.
                let (world, active) = engine.open(request.clone(), watcher.clone()).await?;
                let _ = active.log.stored_up_to(1).await;
                if !active.log.is_superseded() {
                    return Ok(engine.spawn(world, active, Versions::New));
                }
                engine.retire(&active);
            }
        })
        .await
    }

    /// Checks the request and opens its run's log.
    pub(crate) async fn open(
        self: &Arc<Self>,
        request: RunRequest,
        watcher: Option<Watcher>,
    ) -> Result<(Arc<World>, Arc<Active>), EngineError> {
        let world = self.world();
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
            ..
        } = request;
        let agent = self.agent_for(agent, conversation.as_deref()).await?;
        conversation
            .iter()
            .try_for_each(|id| check_name("a conversation's id", id, LONGEST_CONVERSATION_ID))?;
        world.settings().agent(&agent).ok_or_else(|| EngineError::not_found("agent", &agent))?;
        let (world, skill) = match draft {
            Some(draft) => with_draft(&world, &agent, skill.as_deref(), &draft)?,
            None => (world, skill),
        };
        let (pipeline, skill) = plan::requested(&world, &agent, pipeline, skill)?;
        self.check_daily_tokens(&world.settings().limits).await?;
        let reused = match &editor {
            Some(editor) => {
                pipeline::partial::prepare(self, &world, &agent, pipeline.as_deref(), editor).await?
            }
            None => Vec::new(),
        };
        self.admit(&world, &message)?;
        let started_by = started_by.unwrap_or_else(|| OWNER.into());
        if let Some(replaced) = &replaces {
            let conversation = conversation.as_deref().unwrap_or_default();
            self.replace_turns(&world, conversation, replaced, &message).await?;
            message = self.with_keys_of(replaced, &started_by, message).await?;
        }

        let (id, now, listed) = (skillwire_store::new_id(), skillwire_store::now(), conversation.is_some());
        let run = Run {
            conversation: conversation.unwrap_or_else(|| id.clone()),
            id,
            status: RunStatus::Running,
            message: world.redactor.text(message.clone()),
            started_by,
            output: None,
            error: None,
            agent,
            channel: channel.unwrap_or_else(|| "api".into()),
            pipeline: pipeline.clone(),
            usage: Usage::default(),
            created_at: now,
            updated_at: now,
        };
        let Run { conversation, agent, channel, started_by, .. } = run.clone();
        let listed = listed.then(|| conversation_of(&run));
        let active = self.activate(&world, RunDetail { run, events: Vec::new() }, watcher);
        listed.into_iter().for_each(|conversation| active.log.keep_conversation(conversation));
        idempotency_key.into_iter().for_each(|key| active.log.keep_key(key));
        active.log.record(RunEvent::Started {
            workspace: world.settings().chosen_workspace(),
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
        });
        reused.into_iter().for_each(|event| active.log.record(event));
        Ok((world, active))
    }

    /// A conversation stays with the agent that it began with, unless the request names another.
    pub(crate) async fn agent_for(
        &self,
        named: Option<String>,
        conversation: Option<&str>,
    ) -> Result<String, EngineError> {
        let agent =
            match conversation.filter(|_| named.is_none() && !self.world().settings().agents.is_empty()) {
                Some(id) => self.store.conversation(id).await?.map(|conversation| conversation.agent),
                None => named,
            };
        Ok(agent.unwrap_or_else(|| DEFAULT_AGENT.into()))
    }

    fn admit(&self, world: &World, message: &str) -> Result<(), EngineError> {
        let most = world.settings().limits.concurrent_runs;
        if message.trim().is_empty() {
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
            check_size(world, message)
        }
    }
}

/// A world of its own, in which the draft is a skill, and that skill's id.
fn with_draft(
    world: &World,
    agent: &str,
    skill: Option<&str>,
    draft: &Draft,
) -> Result<(Arc<World>, Option<String>), EngineError> {
    let name = Path::new(&draft.file).file_name().unwrap_or_default();
    let path = match skill.and_then(|id| world.library.find(agent, id)) {
        Some(entry) => entry.skill.path.clone(),
        None => Path::new(&world.settings().skills_dir).join("draft").join(name),
    };
    let parsed = parse_skill(&path, draft.content.as_bytes());
    let cause = parsed.diagnostics.last().map_or("it is not a skill", |diagnostic| &diagnostic.message);
    let skill =
        parsed.value.ok_or_else(|| EngineError::Invalid(format!("the draft does not load: {cause}")))?;
    let (id, mut catalog) = (skill.id.clone(), Catalog::clone(world.catalog()));
    put_skill(&mut catalog, agent, skill);
    Ok((
        Arc::new(World { library: Arc::new(world.library.updated(catalog.into())), ..world.clone() }),
        Some(id),
    ))
}

fn check_name(what: &str, name: &str, longest: usize) -> Result<(), EngineError> {
    if name.is_empty() || name.len() > longest || name.contains(char::is_control) {
        return Err(EngineError::Invalid(format!("{what} is 1 to {longest} bytes of printable text")));
    }
    Ok(())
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
        title: title_of(&run.message),
        agent: run.agent.clone(),
        pinned: None,
        updated_at: run.created_at,
    }
}

pub(crate) fn title_of(message: &str) -> String {
    message.trim().lines().next().unwrap_or_default().chars().take(TITLE_CHARS).collect()
}
