//! What every part of a run shares, and how a step is begun and finished.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_catalog::{Catalog, Entry, Pipeline, PipelineEntry, parse_pipeline, parse_skill};
use skillwire_plumbing::keys::holds_mark;
use skillwire_protocol::{
    Cut, Exchange, FileKind, FileVersion, GivenContext, Run, RunEvent, StepSetup, StepStatus, Usage,
};
use skillwire_store::{StoreError, Turn};
use skillwire_tools::Exposure;
use tokio::sync::OnceCell;

use crate::lifecycle::Active;
use crate::pipeline::{Files, revise};
use crate::record::{Log, Past, Settled, Superseded};
use crate::world::{Library, put_skill};
use crate::{Engine, World};

/// The most earlier turns that are read. The model's context decides how many of them it sees.
pub(crate) const HISTORY_TURNS: u32 = 100;

/// The way out of a stage that failed.
pub(crate) const ERROR_PORT: &str = "error";

/// Why work stopped short of a result.
#[derive(Debug, Clone)]
pub(crate) enum Halt {
    /// It needs a person's answer.
    Waiting,
    Failed(String),
    Interrupted(String),
    Cancelled,
    Superseded,
}

impl Halt {
    pub fn failed(cause: impl ToString) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<Superseded> for Halt {
    fn from(_: Superseded) -> Self {
        Self::Superseded
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::failed(error)
    }
}

/// Which versions of the files a run works with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Versions {
    New,
    /// Those that it began with.
    Recorded,
    /// Today's, at a person's wish.
    Latest,
}

/// What a step gives.
#[derive(Debug, Default)]
pub(crate) struct Output {
    pub text: String,
    /// The way out, when it is not the usual one.
    pub port: Option<String>,
    pub usage: Usage,
    /// The limit at which the reply stopped short.
    pub cut: Option<Cut>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

pub(crate) struct Context {
    pub engine: Arc<Engine>,
    pub world: Arc<World>,
    pub active: Arc<Active>,
    pub log: Arc<Log>,
    /// The run as it was when this task began. Its message is the exact one, with any keys.
    pub info: Run,
    pub exposure: Exposure,
    given: Option<GivenContext>,
    turns: OnceCell<Vec<Turn>>,
    /// The hashes of the files that the log already names.
    noted: Mutex<HashSet<String>>,
}

impl Context {
    pub async fn new(
        engine: Arc<Engine>,
        world: Arc<World>,
        active: Arc<Active>,
        versions: Versions,
    ) -> Result<Self, Halt> {
        let log = Arc::clone(&active.log);
        let mut info = log.run();
        if versions != Versions::New {
            log.take_revealed(engine.reveal(&info.id).await?);
        }
        log.past(|past| past.opening().message.clone_into(&mut info.message));
        let (mut world, mut noted) = (world, HashSet::new());
        if versions == Versions::Recorded {
            let files: Vec<FileVersion> = log.past(|past| past.versions().cloned().collect());
            let parked = engine.parked.lock().remove(&info.id);
            let library = match parked {
                Some(library) => library,
                None => Arc::new(
                    restore(&engine, &world.library, &info.agent, &files).await.map_err(Halt::Failed)?,
                ),
            };
            let mut pipelines = files.iter().filter_map(|file| library.catalog.pipelines.get(&file.id));
            if pipelines.any(|entry| lacks_key(&entry.pipeline)) {
                log.note_lacking_key();
            }
            world = Arc::new(World { library, ..World::clone(&world) });
            noted.extend(files.into_iter().map(|file| file.hash));
        }
        if versions == Versions::Latest {
            let files: Vec<FileVersion> = log.past(|past| past.versions().cloned().collect());
            let recorded =
                restore(&engine, &world.library, &info.agent, &files).await.map_err(Halt::Failed)?;
            let old = Files { library: &recorded, agent: &info.agent };
            let new = Files { library: &world.library, ..old };
            let outdated = log.past(|past| match &info.pipeline {
                Some(pipeline) => revise(past, pipeline, old, new),
                None => crate::plan::revise_chain(past, old, new),
            });
            log.post(outdated, []);
        }
        let (given, workspace) =
            log.past(|past| (past.opening().context.cloned(), past.opening().workspace.cloned()));
        if workspace != world.settings().chosen_workspace() {
            let (began, now) =
                (workspace.as_deref().unwrap_or("the home's own"), &world.settings().workspace);
            return Err(Halt::Failed(format!(
                "The run began in the workspace {began}, and this server works in {now}. Resume it on a server that was \
                 started with that workspace."
            )));
        }
        let exposure = Exposure::default();
        exposure.user_said(&info.message);
        log.past(|past| replay_exposure(past, &exposure));
        Ok(Self {
            engine,
            world,
            active,
            log,
            info,
            exposure,
            given,
            turns: OnceCell::new(),
            noted: noted.into(),
        })
    }

    /// A run that named no conversation has one of its own, with nothing before it.
    pub fn continues_conversation(&self) -> bool {
        self.info.conversation != self.info.id
    }

    pub async fn turns(&self) -> Result<&[Turn], Halt> {
        let load = || async {
            let mut turns = Vec::new();
            if self.continues_conversation() {
                turns = self
                    .engine
                    .store
                    .turns(&self.info.conversation, &self.info.agent, &self.info.id, HISTORY_TURNS)
                    .await?;
            }
            let turn = |given: &Exchange| Turn {
                message: given.message.clone(),
                output: given.answer.clone(),
                skills: Vec::new(),
            };
            turns.extend(self.given.iter().flat_map(crate::plan::given::turns).map(turn));
            turns.iter().for_each(|turn| self.exposure.user_said(&turn.message));
            Ok::<_, Halt>(turns)
        };
        Ok(self.turns.get_or_try_init(load).await?)
    }

    pub fn given_instructions(&self) -> Option<&str> {
        self.given.as_ref().map(|given| given.instructions.as_str())
    }

    /// The skill, if it can run now.
    pub fn skill(&self, name: &str) -> Result<&Entry, Halt> {
        self.world.runnable(&self.info.agent, name).map_err(Halt::Failed)
    }

    /// Records the exact versions of these files, once each.
    pub fn note_versions<'a>(
        &self,
        skills: impl IntoIterator<Item = &'a Entry>,
        pipelines: impl IntoIterator<Item = &'a Pipeline>,
    ) {
        let skills = skills
            .into_iter()
            .map(|entry| &entry.skill)
            .map(|s| (FileKind::Skill, &s.id, &s.path, &s.hash, s.source.text()));
        let pipelines = pipelines
            .into_iter()
            .map(|p| (FileKind::Pipeline, &p.id, &p.path, &p.hash, Arc::clone(&p.source)));
        let mut noted = self.noted.lock();
        let mut files = Vec::new();
        for (kind, id, path, hash, source) in pipelines.chain(skills) {
            if !noted.contains(hash) {
                noted.insert(hash.clone());
                self.log.keep_text(hash, &source);
                files.push(FileVersion {
                    kind,
                    id: id.clone(),
                    path: path.display().to_string(),
                    hash: hash.clone(),
                });
            }
        }
        if !files.is_empty() {
            self.log.record(RunEvent::Versions { files });
        }
    }

    /// Opens a step, unless it is open already. Whatever finished before it is on disk first.
    pub async fn begin(
        &self,
        key: &str,
        skill: Option<&str>,
        input: &str,
        call: Option<StepSetup>,
    ) -> Result<(), Halt> {
        self.log.settle().await?;
        if self.log.past(|past| past.begun(key).is_none()) {
            self.log.record(RunEvent::StepStarted {
                step: key.to_owned(),
                parent: key.rsplit_once('/').map(|(parent, _)| parent.to_owned()),
                skill: skill.map(str::to_owned),
                input: input.to_owned(),
                call,
            });
        }
        Ok(())
    }

    /// Does the work of a step and records how it ended, unless the log already has its result.
    pub async fn once(
        &self,
        key: &str,
        work: impl Future<Output = Result<Output, Halt>>,
    ) -> Result<Output, Halt> {
        if let Some(Settled { output: text, port, cut, .. }) = self.log.past(|past| past.settled(key)) {
            return Ok(Output { text, port, cut, ..Output::default() });
        }
        let result = work.await;
        match &result {
            Ok(output) if output.port.as_deref() == Some(ERROR_PORT) => {
                self.finish(key, StepStatus::Failed, output)
            }
            Ok(output) => self.finish(key, StepStatus::Done, output),
            Err(Halt::Failed(cause)) => self.finish(key, StepStatus::Failed, &cause.clone().into()),
            Err(_) => {}
        }
        result
    }

    pub fn finish(&self, key: &str, status: StepStatus, output: &Output) {
        let Output { text, port, usage, cut } = output;
        let step = key.to_owned();
        self.log.record(RunEvent::StepFinished {
            step,
            status,
            output: text.clone(),
            port: port.clone(),
            usage: *usage,
            truncated: cut.is_some(),
            cut: *cut,
        });
    }
}

/// It was put together from the store, and one of the keys that were written in it has changed since.
fn lacks_key(pipeline: &Pipeline) -> bool {
    holds_mark(&pipeline.source) && skillwire_catalog::hash(pipeline.source.as_bytes()) != pipeline.hash
}

fn replay_exposure(past: &Past, exposure: &Exposure) {
    for record in &past.records {
        match &record.event {
            RunEvent::ToolFinished { tool, output, .. } => exposure.observe(tool, output),
            RunEvent::StepStarted { call: Some(StepSetup { loaded, .. }), .. }
            | RunEvent::Activated { loaded, .. } => {
                crate::step::expose(loaded.as_deref(), exposure);
            }
            _ => {}
        }
    }
}

/// Today's files, with the versions that a run began with put back in.
pub(crate) async fn restore(
    engine: &Engine,
    today: &Library,
    agent: &str,
    files: &[FileVersion],
) -> Result<Library, String> {
    let mut catalog = Catalog::clone(&today.catalog);
    for FileVersion { kind, id, path, hash } in files {
        let lost = || format!("The version of {id} that the run began with cannot be read. Start a new run.");
        let path = Path::new(path);
        let source = engine.store.text(hash).await.map_err(|error| error.to_string())?.ok_or_else(lost)?;
        let source = engine.world().redactor.unseal(&source, hash).text;
        if *kind == FileKind::Pipeline {
            if catalog.pipelines.get(id).is_some_and(|entry| entry.pipeline.hash == *hash) {
                continue;
            }
            let mut pipeline = parse_pipeline(path, source.as_bytes()).value.ok_or_else(lost)?;
            pipeline.hash.clone_from(hash);
            catalog
                .pipelines
                .insert(id.clone(), PipelineEntry { pipeline: pipeline.into(), disk_hash: hash.clone() });
            continue;
        }
        let mut skill = parse_skill(path, source.as_bytes()).value.ok_or_else(lost)?;
        skill.hash.clone_from(hash);
        put_skill(&mut catalog, agent, skill);
    }
    Ok(today.updated(Arc::new(catalog)))
}
