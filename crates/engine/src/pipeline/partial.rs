//! Runs from the editor that cover part of a pipeline. The other stages are settled before the run begins.

use std::collections::HashSet;

use skillwire_catalog::{Edge, Pipeline};
use skillwire_protocol::{EditorRun, Port, RunEvent, StepStatus};
use skillwire_state::StateSnapshot;

use super::revise::{Change, Files, changes};
use crate::error::EngineError;
use crate::record::{RunHistory, Settled};
use crate::run::Resources;

/// How many partial runs back an output is looked for.
const LONGEST_REUSE: usize = 64;

fn settled(status: StepStatus, output: &str) -> Settled {
    Settled { status, output: output.to_owned(), port: None, cut: None, files: Vec::new() }
}

/// The events that settle the stages which are not to run.
pub(crate) async fn prepare(
    resources: &Resources,
    snapshot: &StateSnapshot,
    agent: &str,
    pipeline: Option<&str>,
    editor: &EditorRun,
) -> Result<Vec<RunEvent>, EngineError> {
    let id = pipeline.ok_or_else(|| EngineError::Invalid("`editor` needs a `pipeline`".into()))?;
    let pipeline = super::find(snapshot.catalog(), id)?;
    let Some(name) = editor.only.as_ref().or(editor.from.as_ref()) else { return Ok(Vec::new()) };
    let stages = &pipeline.file.stages;
    let target = stages
        .iter()
        .position(|stage| stage.id == *name)
        .ok_or_else(|| EngineError::not_found("stage", name))?;
    let to_run = reach(pipeline, vec![target], |node| {
        if editor.only.is_some() { Vec::new() } else { node.followers.clone() }
    });
    let running = (0..stages.len()).filter(|index| to_run[*index]).collect();
    let needed = reach(pipeline, running, |node| node.incoming.iter().map(|edge| edge.from).collect());
    let mut is_read = vec![false; stages.len()];
    for (node, _) in pipeline.nodes.iter().zip(&to_run).filter(|(_, runs)| **runs) {
        let sources = node.incoming.iter().map(|edge| edge.from).chain(node.references.iter().copied());
        sources.for_each(|source| is_read[source] = true);
    }

    let today = Files { library: &snapshot.library, agent };
    let earlier = earlier_results(resources, today, pipeline, editor.reuse.clone()).await?;
    let mut events = Vec::new();
    for (index, (stage, earlier)) in
        stages.iter().zip(earlier).enumerate().filter(|(index, _)| !to_run[*index])
    {
        let id = &stage.id;
        let pinned = editor.pins.as_ref().and_then(|pins| pins.get(id));
        let known = pinned.map_or(earlier, |text| Earlier::Gave(settled(StepStatus::Reused, text)));
        let cause = match known {
            Earlier::Gave(result) if needed[index] => {
                if result.cut.is_none() || stage.allow_truncated == Some(true) {
                    events.push(result.reused_as(id.as_str().into()));
                    continue;
                }
                format!(
                    "the earlier output of {id} stops short. Run that stage again, or give it `allow_truncated: true`"
                )
            }
            Earlier::Outdated if is_read[index] => format!(
                "{id}, its skill or a stage before it has changed since that run. Run from the stage that changed, or \
                 pin an output for {id}"
            ),
            _ if is_read[index] => {
                format!("{id} has no earlier output. Run the whole pipeline once, or pin an output")
            }
            _ => {
                events.push(settled(StepStatus::Skipped, "").reused_as(id.as_str().into()));
                continue;
            }
        };
        return Err(EngineError::Invalid(cause));
    }
    check_reached(pipeline, target, &events)?;
    Ok(events)
}

/// A part whose first stage is skipped would end as done, with nothing run.
fn check_reached(pipeline: &Pipeline, index: usize, settled: &[RunEvent]) -> Result<(), EngineError> {
    let stages = &pipeline.file.stages;
    let incoming = &pipeline.nodes[index].incoming;
    let ways_taken: HashSet<(&str, Option<&Port>)> = settled
        .iter()
        .filter_map(|event| match event {
            RunEvent::StepFinished { step, port, status: StepStatus::Reused, .. } => {
                Some((step.as_str(), port.as_ref()))
            }
            _ => None,
        })
        .collect();
    let is_taken = |edge: &Edge| ways_taken.contains(&(stages[edge.from].id.as_str(), edge.port.as_ref()));
    let cause = if stages[index].unwired == Some(true) {
        "it is not wired. Draw a wire to it".to_owned()
    } else if incoming.is_empty() || incoming.iter().any(is_taken) {
        return Ok(());
    } else {
        let ways = stages[index].after.as_deref().unwrap_or_default().join(" or ");
        format!("that run did not go through {ways}. Run the pipeline with a message that does")
    };
    Err(EngineError::Invalid(format!("nothing reaches {}: {cause}", stages[index].id)))
}

enum Earlier {
    Nothing,
    /// It gave a result, and has changed since.
    Outdated,
    Gave(Settled),
}

/// Each stage's latest result in this run or, where that was partial too, in the runs that it reused.
async fn earlier_results(
    resources: &Resources,
    today: Files<'_>,
    pipeline: &Pipeline,
    mut run: Option<String>,
) -> Result<Vec<Earlier>, EngineError> {
    let stages = &pipeline.file.stages;
    let mut results: Vec<Earlier> = stages.iter().map(|_| Earlier::Nothing).collect();
    for _ in 0..LONGEST_REUSE {
        let Some(id) = run.take() else { break };
        let history = RunHistory::of(resources.exact_events(&id).await?);
        run = history.opening().editor.and_then(|editor| editor.reuse.clone());
        let versions: Vec<_> = history.versions().cloned().collect();
        let Some(name) = history.routing().and_then(|(routing, _)| routing.pipeline) else { continue };
        let library = resources
            .restore_files(today.library, today.agent, &versions)
            .await
            .map_err(EngineError::Invalid)?;
        let then = Files { library: &library, ..today };
        let changes = changes((&then, &name), (&today, &pipeline.id)).unwrap_or_default();
        let result_of = |id: &str| {
            let id = &id.into();
            history
                .settled(id)
                .filter(|result| result.status != StepStatus::Skipped || !history.was_left_out(id))
        };
        for ((result, stage), change) in results.iter_mut().zip(stages).zip(changes) {
            *result = match (&*result, change) {
                (Earlier::Gave(_), _) => continue,
                (_, Change::None(id)) if let Some(settled) = result_of(id) => Earlier::Gave(settled),
                (_, Change::Method | Change::Task) if result_of(&stage.id).is_some() => Earlier::Outdated,
                _ => continue,
            };
        }
    }
    Ok(results)
}

/// Marks the stages in `from` and all that `next` leads to.
fn reach(
    pipeline: &Pipeline,
    mut from: Vec<usize>,
    next: impl Fn(&skillwire_catalog::Node) -> Vec<usize>,
) -> Vec<bool> {
    let mut reached = vec![false; pipeline.nodes.len()];
    while let Some(index) = from.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            from.extend(next(&pipeline.nodes[index]));
        }
    }
    reached
}
