//! From a message to the steps that answer it.

pub(crate) mod activation;
mod builtin;
mod chat;
pub(crate) mod given;
pub(crate) mod ranking;

use skillwire_protocol::{RoutedBy, RunEvent};
use skillwire_router::Builtin;

use crate::run::{Context, Halt};
use crate::{EngineError, World, pipeline};
use activation::{Plan, Situation};
pub(crate) use chat::{ROUTE_STEP, going_on, revise_chain};

/// The ids of the pipeline or skill that a request names.
pub(crate) fn requested(
    world: &World,
    agent: &str,
    pipeline: Option<String>,
    skill: Option<String>,
) -> Result<(Option<String>, Option<String>), EngineError> {
    match (pipeline, skill) {
        (Some(_), Some(_)) => Err(EngineError::Invalid("name a pipeline or a skill, not both".into())),
        (Some(name), None) => Ok((Some(pipeline::find(world.catalog(), &name)?.id.clone()), None)),
        (None, Some(name)) => {
            let entry =
                world.library.find(agent, &name).ok_or_else(|| EngineError::not_found("skill", &name))?;
            Ok((None, Some(entry.skill.id.clone())))
        }
        (None, None) => Ok((None, None)),
    }
}

pub(crate) async fn execute(run: &Context) -> Result<String, Halt> {
    if let Some(call) = crate::step::client_call(run) {
        return Box::pin(crate::step::answer_client(run, call)).await;
    }
    let plan = match run.log.past(|past| past.routing()) {
        Some((routing, rewrite)) if !matches!(routing.by, RoutedBy::Builtin | RoutedBy::Fallback) => {
            Plan { rewrite, ..Plan::new(routing) }
        }
        _ => make(run).await?,
    };
    if let Some(Builtin::Pin { name, .. }) = &plan.builtin {
        builtin::pin(run, name).await?;
    }
    let input = plan.input(&run.info.message);
    match (&plan.builtin, &plan.routing.pipeline, plan.routing.by) {
        (Some(command), _, RoutedBy::Builtin) => builtin::answer(run, command).await,
        (_, Some(id), _) => pipeline::execute(run, id, input).await,
        (.., RoutedBy::Fallback) => chat::offer_choice(run, &plan).await,
        _ => chat::chain(run, &plan.routing.skills, input, plan.rewrite.as_ref()).await,
    }
}

/// Plans the run, and records the decision unless the log has it already.
async fn make(run: &Context) -> Result<Plan, Halt> {
    let (pipeline, skill) =
        run.log.past(|past| (past.opening().pipeline.cloned(), past.opening().skill.cloned()));
    let recorded = run.log.past(|past| past.routing()).map(|(routing, _)| routing);
    let (pinned, turns) = if run.continues_conversation() && pipeline.is_none() {
        let (conversation, turns) =
            tokio::join!(run.engine.store.conversation(&run.info.conversation), run.turns());
        // A skill that was pinned while the run waited is for the next turn.
        (conversation?.and_then(|conversation| conversation.pinned).filter(|_| recorded.is_none()), turns?)
    } else {
        (None, if pipeline.is_none() { run.turns().await? } else { &[] })
    };
    let exists = |name: &str| run.world.library.find(&run.info.agent, name).is_some();
    let pinned = run.log.past(|past| given::pin(past.opening().context?, exists)).or(pinned);
    let situation =
        Situation { agent: &run.info.agent, message: &run.info.message, pipeline, skill, pinned, turns };
    let plan = activation::plan(&run.world, situation).await;
    if recorded.as_ref() != Some(&plan.routing) {
        run.log.record(RunEvent::Routed { routing: plan.routing.clone(), rewrite: plan.rewrite.clone() });
    }
    Ok(plan)
}
