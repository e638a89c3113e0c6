//! From a message to the steps that answer it.

pub(crate) mod activation;
mod builtin;
mod chat;
pub(crate) mod client_call;
pub(crate) mod setup;

use skillwire_protocol::{RoutedBy, RunEvent};
use skillwire_router::{Builtin, Turn};
use skillwire_state::StateSnapshot;

use crate::error::EngineError;
use crate::run::{Halt, RunContext};
use crate::{client_history, pipeline};
use activation::{Plan, Situation};
pub(crate) use chat::{ROUTE_STEP, going_on, revise_chain};

/// The ids of the pipeline or skill that a request names.
pub(crate) fn requested(
    snapshot: &StateSnapshot,
    agent: &str,
    pipeline: Option<String>,
    skill: Option<String>,
) -> Result<(Option<String>, Option<String>), EngineError> {
    match (pipeline, skill) {
        (Some(_), Some(_)) => Err(EngineError::Invalid("name a pipeline or a skill, not both".into())),
        (Some(name), None) => Ok((Some(pipeline::find(snapshot.catalog(), &name)?.id.clone()), None)),
        (None, Some(name)) => {
            let entry =
                snapshot.library.find(agent, &name).ok_or_else(|| EngineError::not_found("skill", &name))?;
            Ok((None, Some(entry.skill.id.clone())))
        }
        (None, None) => Ok((None, None)),
    }
}

pub(crate) async fn execute(run: &RunContext) -> Result<String, Halt> {
    if let Some(call) = client_call::requested(run) {
        return Box::pin(client_call::answer(run, call)).await;
    }
    let installs = setup::requested(run);
    if !installs.is_empty() {
        return Box::pin(setup::install(run, installs)).await;
    }
    let plan = match run.log.history(|history| history.routing()) {
        Some((routing, rewrite))
            if !matches!(routing.by, RoutedBy::Builtin | RoutedBy::Fallback | RoutedBy::LastTurn) =>
        {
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
        (.., RoutedBy::Fallback | RoutedBy::LastTurn) => chat::offer_choice(run, &plan).await,
        _ => chat::chain(run, &plan.routing, input, plan.rewrite.as_ref()).await,
    }
}

/// Plans the run, and records the decision unless the log has it already.
async fn make(run: &RunContext) -> Result<Plan, Halt> {
    let (pipeline, skill) =
        run.log.history(|history| (history.opening().pipeline.cloned(), history.opening().skill.cloned()));
    let recorded = run.log.history(|history| history.routing()).map(|(routing, _)| routing);
    // A skill that was pinned while the run waited is for the next turn.
    let pinned = if run.continues_conversation() && pipeline.is_none() && recorded.is_none() {
        run.resources
            .store
            .conversation(&run.info.conversation)
            .await?
            .and_then(|conversation| conversation.pinned)
    } else {
        None
    };
    let staying =
        activation::staying(&run.snapshot, &run.info.agent, &run.earlier, run.client_context.as_ref())
            .filter(|_| !run.log.history(|history| history.opening().leaves_skill));
    let exists = |name: &str| run.snapshot.library.find(&run.info.agent, name).is_some();
    let pinned = run
        .client_context
        .as_ref()
        .and_then(|context| client_history::pin(&context.history, exists))
        .or(pinned);
    let situation = Situation {
        agent: &run.info.agent,
        message: &run.info.message,
        attachments: &run.info.attachments,
        pipeline,
        skill,
        pinned,
        staying,
        turns: &recent_turns(run),
    };
    let plan = activation::plan(&run.snapshot, situation).await;
    if recorded.as_ref() != Some(&plan.routing) {
        run.log.record(RunEvent::Routed { routing: plan.routing.clone(), rewrite: plan.rewrite.clone() });
    }
    Ok(plan)
}

fn recent_turns(run: &RunContext) -> Vec<Turn> {
    let exchanges = run.client_context.iter().flat_map(client_history::turns);
    let from_client = exchanges.map(|exchange| Turn {
        message: run.snapshot.redactor.text(exchange.message.clone()),
        skills: Vec::new(),
    });
    run.earlier.recent().into_iter().chain(from_client).collect()
}
