//! Running a pipeline: stages in the order of their edges, side by side where the graph allows.

mod actions;
mod graph;
pub(crate) mod partial;
mod revise;
mod stage;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use skillwire_catalog::{Catalog, Pipeline};
use skillwire_protocol::Severity;
use skillwire_state::{did_not_load, find_pipeline};

pub(crate) use self::revise::{Files, revise};
use crate::error::EngineError;
use crate::run::{Halt, RunContext};

/// One execution of a pipeline: the run's own, or a sub-pipeline's.
struct Frame<'a> {
    run: &'a RunContext,
    pipeline: &'a Pipeline,
    /// What the keys of its steps begin with.
    prefix: String,
    message: &'a str,
    /// The most that any of its stages may use, from the stages that it runs inside.
    tool_limits: Vec<&'a [String]>,
    /// The model that an enclosing stage sets.
    model: Option<&'a str>,
    /// Pinned outputs. Present only at the top of a run from the editor.
    pins: Option<BTreeMap<String, String>>,
    depth: usize,
}

pub(crate) fn find<'c>(catalog: &'c Catalog, name: &str) -> Result<&'c Pipeline, EngineError> {
    find_pipeline(catalog, name).ok_or_else(|| EngineError::not_found("pipeline", name))
}

pub(crate) async fn execute(run: &RunContext, id: &str, message: &str) -> Result<String, Halt> {
    let pipeline = find(run.snapshot.catalog(), id).map_err(Halt::failed)?;
    note_files(run, pipeline)?;
    let pins = run
        .log
        .history(|history| history.opening().editor.map(|editor| editor.pins.clone().unwrap_or_default()));
    let frame = Frame {
        run,
        pipeline,
        prefix: String::new(),
        message,
        tool_limits: Vec::new(),
        model: None,
        pins,
        depth: 0,
    };
    graph::run(&frame).await
}

/// Records the version of every file that the run may need. A missing one fails the run before it costs anything.
fn note_files(run: &RunContext, top: &Pipeline) -> Result<(), Halt> {
    let mut pipelines = IndexMap::from([(top.id.as_str(), top)]);
    let mut skills = Vec::new();
    let mut next = 0;
    while let Some((_, &pipeline)) = pipelines.get_index(next) {
        next += 1;
        if pipeline.file.stages.is_empty() {
            let mut found = run.snapshot.catalog().diagnostics.get(&pipeline.path).into_iter().flatten();
            let error = found.find(|found| found.severity == Severity::Error);
            return Err(Halt::Failed(
                error.map_or_else(|| format!("{} has no stages.", pipeline.id), did_not_load),
            ));
        }
        for stage in &pipeline.file.stages {
            let missing = |kind: &str, name: &str| {
                Halt::Failed(format!(
                    "Stage {} of {} needs the {kind} {name:?}, which is not loaded.",
                    stage.id, pipeline.id
                ))
            };
            if let Some(name) = &stage.skill {
                skills.push(
                    run.snapshot.library.find(&run.info.agent, name).ok_or_else(|| missing("skill", name))?,
                );
            }
            if let Some(name) = &stage.pipeline {
                let inner = find(run.snapshot.catalog(), name).map_err(|_| missing("pipeline", name))?;
                pipelines.insert(&inner.id, inner);
            }
        }
    }
    run.note_versions(skills, pipelines.into_values());
    Ok(())
}
