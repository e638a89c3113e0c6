//! What all the runs of one process share, and reading what other runs have recorded.

use std::path::Path;
use std::sync::Arc;

use skillwire_catalog::{Catalog, PipelineEntry, parse_pipeline, parse_skill};
use skillwire_checkpoints::Checkpoints;
use skillwire_files::Files;
use skillwire_protocol::{FileKind, FileVersion, Run, RunDetail, RunRecord};
use skillwire_state::management::SkillManager;
use skillwire_state::{DEFAULT_AGENT, Library, LiveState, put_skill};
use skillwire_store::Store;

use super::turn_cache::TurnCache;
use super::{Lines, Processes, ToolIndexCache};
use crate::budget::DailyBudget;
use crate::error::EngineError;
use crate::record::{LiveRuns, Revealed, Watcher};

pub(crate) struct Resources {
    pub store: Store,
    pub files: Files,
    pub processes: Arc<Processes>,
    pub checkpoints: Checkpoints,
    pub state: Arc<LiveState>,
    pub live_runs: Arc<LiveRuns>,
    pub loader: Arc<skillwire_context::Loader>,
    pub manager: Arc<dyn SkillManager>,
    pub daily_budget: DailyBudget,
    pub lines: Arc<Lines>,
    pub turn_cache: TurnCache,
    pub tool_index: ToolIndexCache,
}

impl Resources {
    pub async fn stored_run(&self, id: &str) -> Result<Run, EngineError> {
        self.store.run(id).await?.ok_or_else(|| EngineError::not_found("run", id))
    }

    pub async fn stored_detail(&self, id: &str) -> Result<RunDetail, EngineError> {
        Ok(self.store.with_events(self.stored_run(id).await?).await?)
    }

    /// The run with its events so far. If it is in progress, the watcher gets the rest.
    pub async fn follow(&self, id: &str, watcher: Option<Watcher>) -> Result<RunDetail, EngineError> {
        match self.live_runs.follow(id, watcher) {
            Some(detail) => Ok(detail),
            None => self.stored_detail(id).await,
        }
    }

    /// A run's events with their keys, for another run to build on. No client may be given them.
    pub async fn exact_events(&self, run: &str) -> Result<Vec<RunRecord>, EngineError> {
        let mut events = self.follow(run, None).await?.events;
        Revealed::read(&self.store, &self.state.snapshot().redactor, run).await?.put_into(&mut events);
        Ok(events)
    }

    /// A conversation stays with the agent that it began with, unless the request names another.
    pub async fn agent_for(
        &self,
        named: Option<String>,
        conversation: Option<&str>,
    ) -> Result<String, EngineError> {
        let has_agents = !self.state.snapshot().settings().agents.is_empty();
        let agent = match conversation.filter(|_| named.is_none() && has_agents) {
            Some(id) => self.store.conversation(id).await?.map(|conversation| conversation.agent),
            None => named,
        };
        Ok(agent.unwrap_or_else(|| DEFAULT_AGENT.into()))
    }

    /// Today's files, with the versions that a run began with put back in.
    pub async fn restore_files(
        &self,
        today: &Library,
        agent: &str,
        files: &[FileVersion],
    ) -> Result<Library, String> {
        let mut catalog = Catalog::clone(&today.catalog);
        for FileVersion { kind, id, path, hash } in files {
            let lost =
                || format!("The version of {id} that the run began with cannot be read. Start a new run.");
            let path = Path::new(path);
            let source = self.store.text(hash).await.map_err(|error| error.to_string())?.ok_or_else(lost)?;
            let source = self.state.snapshot().redactor.unseal(&source, hash).text;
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
}
