//! Holding a run back while an MCP server that it needs is still starting.

use std::sync::Arc;
use std::time::Duration;

use skillwire_protocol::RunEvent;
use skillwire_state::StateSnapshot;
use skillwire_state::describe::listed_tools;

use super::Engine;
use crate::plan::activation::{self, Plan, Situation};
use crate::record::Log;

/// After this the run goes on, and is told which tools it lacks.
const PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Engine {
    /// The same files and settings, with the tools as they are once the run's servers have started.
    pub(super) async fn with_started_tools(
        &self,
        snapshot: Arc<StateSnapshot>,
        log: &Log,
    ) -> Arc<StateSnapshot> {
        if !snapshot.tools.is_starting() {
            return snapshot;
        }
        let wanted = wanted_tools(&snapshot, log).await;
        let started = async {
            while self.state.snapshot().tools.awaits(&wanted) {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let _ = tokio::time::timeout(PATIENCE, started).await;
        snapshot.with_tools_of(&self.state.snapshot())
    }
}

/// The tools that the run has had, and those that its skills and stages name.
async fn wanted_tools(snapshot: &Arc<StateSnapshot>, log: &Log) -> Vec<String> {
    let run = log.run();
    let mut wanted = Vec::new();
    let skill = log.history(|history| {
        for record in &history.records {
            if let RunEvent::StepStarted { call: Some(setup), .. } = &record.event {
                wanted.extend(setup.tools.iter().cloned());
            }
        }
        history.opening().skill.cloned()
    });
    let situation = Situation {
        agent: &run.agent,
        message: &run.message,
        attachments: &run.attachments,
        pipeline: run.pipeline,
        skill,
        pinned: None,
        staying: None,
        turns: &[],
    };
    let Plan { routing, rewrite, .. } = activation::plan(snapshot, situation).await;
    wanted.extend(
        rewrite.and_then(|rewrite| rewrite.limits).into_iter().flat_map(|limits| limits.allowed).flatten(),
    );
    let mut skills = routing.skills;
    let pipeline = routing.pipeline.and_then(|id| snapshot.catalog().pipelines.get(&id));
    for stage in pipeline.iter().flat_map(|entry| &entry.pipeline.file.stages) {
        skills.extend(stage.skill.clone());
        wanted.extend(stage.tool.iter().chain(stage.tools.iter().flatten()).cloned());
    }
    wanted.extend(
        skills
            .iter()
            .filter_map(|name| snapshot.library.find(&run.agent, name))
            .flat_map(|entry| listed_tools(&entry.skill)),
    );
    wanted
}
