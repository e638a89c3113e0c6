//! Constellation: letting the model choose, and running the skills that were chosen.

use skillwire_catalog::StageFiles;
use skillwire_protocol::{Cut, Rewrite, RoutedBy, Routing, RunEvent, StepPath};

use super::activation::{Plan, can_stay};
use crate::pipeline::Files;
use crate::record::{RunHistory, Settled};
use crate::run::{Halt, Output, RunContext};
use crate::step::{self, Ending, Step};

/// The first model call, in which the model answers or chooses.
pub(crate) const ROUTE_STEP: &str = "route";

pub async fn offer_choice(run: &RunContext, plan: &Plan) -> Result<String, Halt> {
    let input = plan.input(&run.info.message);
    let rewrite = plan.rewrite.as_ref();
    let step = Step {
        path: ROUTE_STEP.into(),
        is_last: true,
        skill: plan.routing.skills.first().map(|id| run.skill(id)).transpose()?,
        input,
        files: &run.info.attachments,
        is_chat: true,
        instructions: run.client_instructions(),
        rewrite,
        catalogue: plan.catalogue.as_ref(),
        ..Step::default()
    };
    let path = step.path.clone();
    let mut chosen = None;
    let first_call = async {
        chosen = match Box::pin(step::drive(run, &step)).await? {
            Ending::Answered(output) => return Ok(output),
            Ending::Chose(skills) => {
                let reason = format!("No trigger matches, and the model chose {}.", step::named(&skills));
                let routing = Routing { by: RoutedBy::Model, skills, reason, ..plan.routing.clone() };
                run.log.record(RunEvent::Routed { routing: routing.clone(), rewrite: plan.rewrite.clone() });
                Some(routing)
            }
            Ending::CannotChoose => match super::make(run).await?.routing {
                routing @ Routing { by: RoutedBy::Ranker, .. } => Some(routing),
                _ => return step::answer(run, &Step { catalogue: None, ..step }).await,
            },
        };
        Ok(Output::default())
    };
    let output = run.once(&path, first_call).await?;
    match chosen {
        Some(routing) => chain(run, &routing, input, rewrite).await,
        None => Ok(output.content.into_text()),
    }
}

/// The steps of a chain are numbered from 1.
fn step_at(place: u32) -> StepPath {
    StepPath::within(None, place)
}

/// The steps of a chat that have a result, in order, each with its skill. A pipeline's run has none.
fn finished_steps(history: &RunHistory) -> Vec<(StepPath, Option<String>, Settled)> {
    let routing = history.routing().map(|(routing, _)| routing).filter(|routing| routing.pipeline.is_none());
    let Some(routing) = routing else { return Vec::new() };
    let chain = (1u32..).zip(routing.skills).map(|(place, skill)| (step_at(place), Some(skill)));
    let steps = [(ROUTE_STEP.into(), None)].into_iter().chain(chain);
    steps.filter_map(|(step, skill)| history.settled(&step).map(|result| (step, skill, result))).collect()
}

/// The events that let a finished chat go on from the step that lost its tools. There are none if no step did.
pub(crate) fn going_on(history: &RunHistory) -> Vec<RunEvent> {
    let steps = finished_steps(history).into_iter();
    let from_the_cut =
        steps.skip_while(|(.., result)| !matches!(result.cut, Some(Cut::Rounds | Cut::Repeats)));
    // The later steps of a chain went on from an unfinished result.
    from_the_cut
        .enumerate()
        .map(|(place, (step, ..))| RunEvent::StepReopened { step, afresh: place > 0 })
        .collect()
}

/// The events that take back a chain's work from the first finished step whose skill was edited.
pub(crate) fn revise_chain(history: &RunHistory, old: Files<'_>, new: Files<'_>) -> Vec<RunEvent> {
    let is_edited =
        |skill: &Option<String>| skill.as_deref().is_some_and(|id| old.skill(id) != new.skill(id));
    let edited = finished_steps(history).into_iter().find(|(_, skill, _)| is_edited(skill));
    let Some(first) = edited.and_then(|(step, ..)| step.as_str().parse::<u32>().ok()) else {
        return Vec::new();
    };
    let begun = (first..).map(step_at).take_while(|step| !history.step(step).is_empty());
    begun.map(|step| RunEvent::StepReopened { step, afresh: true }).collect()
}

/// Runs each skill as a fresh step with its own persona, model and grant.
pub async fn chain(
    run: &RunContext,
    routing: &Routing,
    request: &str,
    rewrite: Option<&Rewrite>,
) -> Result<String, Halt> {
    let mut entries =
        routing.skills.iter().map(|id| run.skill(id).map(Some)).collect::<Result<Vec<_>, _>>()?;
    run.note_versions(entries.iter().flatten().copied(), []);
    // The model has left a skill, and there is no fallback.
    if entries.is_empty() {
        entries.push(None);
    }
    let count = entries.len();
    let mut input = request.to_owned();
    let mut output = String::new();
    for (place, skill) in (1u32..).zip(entries) {
        let step = Step {
            path: step_at(place),
            is_last: place as usize == count,
            skill,
            input: &input,
            files: &run.info.attachments,
            is_chat: true,
            stays: count == 1
                && routing.by == RoutedBy::Model
                && run.continues_conversation()
                && skill.is_some_and(can_stay),
            instructions: run.client_instructions(),
            rewrite,
            ..Step::default()
        };
        let result = run.once(&step.path, step::answer(run, &step)).await?;
        output = result.content.text().into_owned();
        input = format!(
            "{request}\n\nThe {} skill has done its part. Go on from its result:\n\n{}",
            skill.map_or("", |entry| &entry.skill.id),
            step::handed_on(result)
        );
    }
    Ok(output)
}
