//! Runs from the editor that cover part of a pipeline. The other stages are settled before the run begins.

use std::collections::HashMap;

use skillwire_catalog::Pipeline;
use skillwire_protocol::{EditorRun, RunEvent, StepStatus, Usage};

use crate::record::Settled;
use crate::{Engine, EngineError, World};

/// How many partial runs back an output is looked for.
const LONGEST_REUSE: usize = 64;

fn settled(status: StepStatus, output: &str) -> Settled {
    Settled { status, output: output.to_owned(), port: None, truncated: false }
}

/// The events that settle the stages which are not to run.
pub(crate) async fn prepare(
    engine: &Engine,
    world: &World,
    pipeline: Option<&str>,
    editor: &EditorRun,
) -> Result<Vec<RunEvent>, EngineError> {
    let id = pipeline.ok_or_else(|| EngineError::Invalid("`editor` needs a `pipeline`".into()))?;
    let pipeline = super::find(world.catalog(), id)?;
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

    let mut earlier = earlier_results(engine, editor.reuse.clone()).await?;
    let mut events = Vec::new();
    for (index, stage) in stages.iter().enumerate().filter(|(index, _)| !to_run[*index]) {
        let pinned = editor.pins.as_ref().and_then(|pins| pins.get(&stage.id));
        let known =
            pinned.map(|text| settled(StepStatus::Reused, text)).or_else(|| earlier.remove(&stage.id));
        let Settled { status, output, port, truncated } = match known.filter(|_| needed[index]) {
            Some(known) if known.truncated && stage.allow_truncated != Some(true) => {
                let cause = format!(
                    "the earlier output of {} stops short. Run that stage again, or give it `allow_truncated: true`",
                    stage.id
                );
                return Err(EngineError::Invalid(cause));
            }
            Some(known) => known,
            None if feeds(pipeline, index, &to_run) => {
                let cause = format!(
                    "{} has no earlier output. Run the whole pipeline once, or pin an output",
                    stage.id
                );
                return Err(EngineError::Invalid(cause));
            }
            None => settled(StepStatus::Skipped, ""),
        };
        events.push(RunEvent::StepFinished {
            step: stage.id.clone(),
            status,
            output,
            port,
            usage: Usage::default(),
            truncated,
        });
    }
    Ok(events)
}

/// Each stage's latest result in this run or, where that was partial too, in the runs that it reused.
async fn earlier_results(
    engine: &Engine,
    mut run: Option<String>,
) -> Result<HashMap<String, Settled>, EngineError> {
    let mut results = HashMap::new();
    for _ in 0..LONGEST_REUSE {
        let Some(id) = run.take() else { break };
        // What a run settled before it was routed is not its own work.
        let mut own_work = true;
        for record in engine.follow(&id, None).await?.events.into_iter().rev() {
            match record.event {
                RunEvent::Routed { .. } => own_work = false,
                RunEvent::Started { editor, .. } => run = editor.and_then(|editor| editor.reuse),
                RunEvent::StepFinished { status: StepStatus::Failed, port: None, .. } => {}
                RunEvent::StepFinished { status: StepStatus::Skipped, .. } if !own_work => {}
                RunEvent::StepFinished { step, status, output, port, truncated, .. } => {
                    let status = if status == StepStatus::Skipped { status } else { StepStatus::Reused };
                    results.entry(step).or_insert(Settled { status, output, port, truncated });
                }
                _ => {}
            }
        }
    }
    Ok(results)
}

fn feeds(pipeline: &Pipeline, index: usize, to_run: &[bool]) -> bool {
    pipeline.nodes[index].followers.iter().any(|follower| to_run[*follower])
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
