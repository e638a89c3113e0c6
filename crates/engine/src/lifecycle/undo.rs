//! Showing what a run did to files, and taking it back.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use skillwire_checkpoints::{CheckpointError, Plan};
use skillwire_common::threads::detached;
use skillwire_protocol::{FileDiff, Run, RunChanges, RunDetail, RunEvent, RunRecord, RunStatus, StateEvent};
use skillwire_state::{StateSnapshot, management};
use skillwire_store::RunFilter;

use super::Engine;
use crate::error::EngineError;
use crate::record::{Log, Opening};
use crate::run::changes;

const COMMAND_CHARS: usize = 120;

impl Engine {
    pub async fn changes(&self, id: &str) -> Result<RunChanges, EngineError> {
        let (snapshot, detail) = (self.state.snapshot(), self.follow(id, None).await?);
        self.settle_leftovers(&snapshot, &detail).await?;
        let mut changes = self.resources.checkpoints.changes(id, &changes::disk(&snapshot)).await?;
        changes.lasting.splice(..0, lasting_effects(&detail.events));
        Ok(changes)
    }

    pub async fn diff(&self, id: &str, path: &str) -> Result<FileDiff, EngineError> {
        let (snapshot, run) = (self.state.snapshot(), self.run(id).await?);
        Ok(self
            .resources
            .checkpoints
            .diff(&run.id, &changes::disk(&snapshot), path, &snapshot.redactor)
            .await?)
    }

    /// Puts back these paths, or all that can be. If one has changed since the run, it changes nothing.
    pub async fn undo(
        self: &Arc<Self>,
        id: &str,
        paths: Option<Vec<String>>,
    ) -> Result<RunChanges, EngineError> {
        self.undo_runs(vec![id.to_owned()], paths).await?;
        self.changes(id).await
    }

    /// Fails if [`Self::rewind`] is sure to, so that no turn is cancelled in vain.
    pub(super) async fn check_rewind(&self, conversation: &str, from: &str) -> Result<(), EngineError> {
        let turns = self.turns_from(conversation, from).await?;
        if turns.iter().all(|run| run.status != RunStatus::Running) {
            self.plan_undo(turns.into_iter().map(|run| run.id).collect(), None).await?;
        }
        Ok(())
    }

    /// Undoes the turns from this one on, all of them or none.
    pub(super) async fn rewind(self: &Arc<Self>, conversation: &str, from: &str) -> Result<(), EngineError> {
        let turns = self.turns_from(conversation, from).await?;
        self.undo_runs(turns.into_iter().map(|run| run.id).collect(), None).await
    }

    /// Newest first. Those that were replaced before count too, since later turns have built on their files.
    async fn turns_from(&self, conversation: &str, from: &str) -> Result<Vec<Run>, EngineError> {
        let filter = RunFilter { conversation: Some(conversation), limit: u32::MAX, ..RunFilter::default() };
        let mut runs = self.store.runs(&filter).await?;
        runs.retain(|run| run.id.as_str() >= from);
        Ok(runs)
    }

    async fn undo_runs(
        self: &Arc<Self>,
        runs: Vec<String>,
        paths: Option<Vec<String>>,
    ) -> Result<(), EngineError> {
        let engine = Arc::clone(self);
        detached(async move {
            // No stopped run goes on meanwhile, and no other undo begins.
            let _alone = engine.reopening.lock().await;
            let plan = engine.plan_undo(runs, paths).await?;
            for run in engine.resources.checkpoints.undo(plan).await? {
                engine.state.feed.announce_everywhere(&engine.store, StateEvent::RunUndone { run });
            }
            Ok(())
        })
        .await
    }

    async fn plan_undo(&self, runs: Vec<String>, paths: Option<Vec<String>>) -> Result<Plan, EngineError> {
        let snapshot = self.state.snapshot();
        for id in &runs {
            self.wait_for_task_to_end(id).await;
            let detail = self.follow(id, None).await?;
            if detail.run.status == RunStatus::Running {
                return Err(EngineError::Conflict(format!(
                    "run {id} is in progress. Stop it, and then undo it"
                )));
            }
            let has_effects = detail
                .events
                .iter()
                .any(|record| matches!(record.event, RunEvent::ToolCalled { effects: true, .. }));
            if has_effects && !is_in_workspace(&snapshot, &detail.events) {
                let workspace = Opening::of(detail.events.first()).workspace;
                return Err(EngineError::Conflict(format!(
                    "run {id} worked in the workspace {}, and this server works in {}. Undo it on a server that was \
                     started with that workspace",
                    workspace.map_or("of the home", String::as_str),
                    snapshot.settings().workspace
                )));
            }
            self.settle_leftovers(&snapshot, &detail).await?;
        }
        Ok(self.resources.checkpoints.plan_undo(&runs, paths.as_deref(), changes::disk(&snapshot)).await?)
    }

    /// For a run that is about to go on: lists what it had changed when its server died.
    pub(super) async fn recover_changes(&self, snapshot: &StateSnapshot, log: &Log) {
        if log.history(|history| history.opening().workspace.cloned()) != snapshot.settings().chosen_workspace
        {
            return;
        }
        let run = log.run();
        match self.resources.checkpoints.recover(changes::subject(snapshot, &run)).await {
            Ok(reports) => reports.into_iter().for_each(|report| changes::record(log, report)),
            Err(error) => {
                tracing::warn!(target: "runs", "Cannot list the changes of run {} yet: {error}", run.id)
            }
        }
    }

    /// A run can stop with changes unsettled, if the disk was full or another server took it over.
    async fn settle_leftovers(
        &self,
        snapshot: &StateSnapshot,
        detail: &RunDetail,
    ) -> Result<(), EngineError> {
        if detail.run.status != RunStatus::Running && is_in_workspace(snapshot, &detail.events) {
            self.resources.checkpoints.recover(changes::subject(snapshot, &detail.run)).await?;
        }
        Ok(())
    }

    /// Does that for all such runs, and deletes what is left of those that are no longer kept.
    pub(super) async fn tidy_checkpoints(&self) -> Result<(), EngineError> {
        for id in self.resources.checkpoints.unsettled_runs().await {
            match self.follow(&id, None).await {
                Err(EngineError::NotFound { .. }) => self.resources.checkpoints.discard(&id).await?,
                detail => self.settle_leftovers(&self.state.snapshot(), &detail?).await?,
            }
        }
        Ok(())
    }
}

fn is_in_workspace(snapshot: &StateSnapshot, events: &[RunRecord]) -> bool {
    Opening::of(events.first()).workspace == snapshot.settings().chosen_workspace.as_ref()
}

/// A sentence for each effect in the log that is no change to a file.
fn lasting_effects(events: &[RunRecord]) -> IndexSet<String> {
    // A call has the name as the model spelt it, and its result has the tool's own.
    let mut own_names = HashMap::new();
    let mut sentences: Vec<String> = Vec::new();
    for record in events.iter().rev() {
        match &record.event {
            RunEvent::ToolFinished { step, call, tool, .. } => _ = own_names.insert((step, call), tool),
            RunEvent::ToolCalled { step, call, tool, arguments, effects } => {
                let tool = own_names.remove(&(step, call)).unwrap_or(tool);
                sentences.extend(effects.then(|| lasting_effect(tool, arguments)).flatten());
            }
            RunEvent::Connected { host, problem: None, .. } => {
                sentences.push(format!("A command reached {host}. What it sent there cannot be taken back."));
            }
            RunEvent::Sent { channel, problem: None, .. } => {
                sentences
                    .push(format!("The result was sent to {channel}. Undo does not take the message back."));
            }
            _ => {}
        }
    }
    sentences.into_iter().rev().collect()
}

fn lasting_effect(tool: &str, arguments: &str) -> Option<String> {
    if let Some((server, name)) = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        return Some(format!(
            "It called {name} of the MCP server {server}. What that did cannot be undone here."
        ));
    }
    if management::tools().iter().any(|known| known.spec.name == tool) {
        return Some(format!("It called {tool}. Changes to skills are undone from their own history."));
    }
    let arguments: serde_json::Value = serde_json::from_str(arguments).ok()?;
    let command = arguments["command"].as_str().filter(|_| arguments["outside_sandbox"] == true)?;
    let start: String = command.chars().take(COMMAND_CHARS).collect();
    Some(format!(
        "It ran `{start}{}` outside the sandbox. Undo covers only the listed files, and not what it did to git, \
         outside the workspace or on the network.",
        if start.len() < command.len() { "…" } else { "" }
    ))
}

impl From<CheckpointError> for EngineError {
    fn from(error: CheckpointError) -> Self {
        match error {
            CheckpointError::NoSuchChange(id) => Self::NotFound { kind: "changed file of this run", id },
            CheckpointError::Obstacle { .. } => Self::Conflict(error.to_string()),
            CheckpointError::Changed(_) => Self::Changed(error.to_string()),
            CheckpointError::File(error) => error.into(),
            CheckpointError::Store(error) => error.into(),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
