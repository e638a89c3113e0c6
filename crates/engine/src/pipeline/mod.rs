//! Running a pipeline: stages in the order of their edges, side by side where the graph allows.

mod actions;
mod graph;
mod inputs;
pub(crate) mod partial;
mod revise;
mod stage;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use skillwire_catalog::{Catalog, Pipeline};
use skillwire_protocol::{FileInfo, Severity, StepPath};
use skillwire_state::{did_not_load, find_pipeline};

pub(crate) use self::revise::{Files, revise};
use crate::error::EngineError;
use crate::run::{Halt, RunContext};

/// One execution of a pipeline: the run's own, or a sub-pipeline's.
struct Frame<'a> {
    run: &'a RunContext,
    pipeline: &'a Pipeline,
    /// The step of the stage that it runs inside.
    parent: Option<&'a StepPath>,
    message: &'a str,
    /// The files that come with the message.
    files: &'a [FileInfo],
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
    let pipeline = find(run.snapshot.catalog(), id)?;
    note_files(run, pipeline)?;
    let pins = run
        .log
        .history(|history| history.opening().editor.map(|editor| editor.pins.clone().unwrap_or_default()));
    let frame = Frame {
        run,
        pipeline,
        parent: None,
        message,
        files: &run.info.attachments,
        tool_limits: Vec::new(),
        model: None,
        pins,
        depth: 0,
    };
    Ok(graph::run(&frame).await?.content.into_text())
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
            return Err(Halt::unavailable(
                error.map_or_else(|| format!("{} has no stages.", pipeline.id), did_not_load),
            ));
        }
        for (stage, node) in pipeline.file.stages.iter().zip(&pipeline.nodes) {
            if let Some(key) = &node.cut_text {
                return Err(Halt::invalid_data(format!(
                    "In stage {} of {}, `{key}` ends at a `#`, which starts a comment. Put the text in quotes.",
                    stage.id, pipeline.id
                )));
            }
            let missing = |kind: &str, name: &str| {
                Halt::unavailable(format!(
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
