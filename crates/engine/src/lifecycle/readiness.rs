//! Holding a run back while an MCP server that it needs is still starting.

use std::sync::Arc;
use std::time::Duration;

use skillwire_protocol::RunEvent;

use crate::describe::listed_tools;
use crate::plan::activation::{self, Plan, Situation};
use crate::record::Log;
use crate::{Engine, World};

/// After this the run goes on, and is told which tools it lacks.
const PATIENCE: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Engine {
    /// The same files and settings, with the tools as they are once the run's servers have started.
    pub(super) async fn with_started_tools(&self, world: Arc<World>, log: &Log) -> Arc<World> {
        if !world.tools.is_starting() {
            return world;
        }
        let wanted = wanted_tools(&world, log).await;
        let started = async {
            while self.world().tools.awaits(&wanted) {
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let _ = tokio::time::timeout(PATIENCE, started).await;
        let World { tools, redactor, .. } = &*self.world();
        Arc::new(World { tools: Arc::clone(tools), redactor: redactor.clone(), ..World::clone(&world) })
    }
}

/// The tools that the run has had, and those that its skills and stages name.
async fn wanted_tools(world: &Arc<World>, log: &Log) -> Vec<String> {
    let (run, mut wanted) = (log.run(), Vec::new());
    let skill = log.past(|past| {
        for record in &past.records {
            if let RunEvent::StepStarted { call: Some(setup), .. } = &record.event {
                wanted.extend(setup.tools.iter().cloned());
            }
        }
        past.opening().skill.cloned()
    });
    let situation = Situation {
        agent: &run.agent,
        message: &run.message,
        pipeline: run.pipeline,
        skill,
        pinned: None,
        turns: &[],
    };
    let Plan { routing, rewrite, .. } = activation::plan(world, situation).await;
    wanted.extend(
        rewrite.and_then(|rewrite| rewrite.limits).into_iter().flat_map(|limits| limits.allowed).flatten(),
    );
    let mut skills = routing.skills;
    let pipeline = routing.pipeline.and_then(|id| world.catalog().pipelines.get(&id));
    for stage in pipeline.iter().flat_map(|entry| &entry.pipeline.file.stages) {
        skills.extend(stage.skill.clone());
        wanted.extend(stage.tool.iter().chain(stage.tools.iter().flatten()).cloned());
    }
    wanted.extend(
        skills
            .iter()
            .filter_map(|name| world.library.find(&run.agent, name))
            .flat_map(|entry| listed_tools(&entry.skill)),
    );
    wanted
}
