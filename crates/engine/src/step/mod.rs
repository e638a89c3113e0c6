//! One step: one skill, one grant and one loop. Chats and pipelines differ only in who arranges the steps.

mod calls;
mod host;
mod loading;
mod long_results;
mod manage;
mod output;
mod prompt;
mod setup;
mod stream;
mod transcript;
mod workers;

use futures_util::future::BoxFuture;
use skillwire_catalog::{Entry, OutputSchema};
use skillwire_models::{ChatRequest, ModelError, Reply};
use skillwire_protocol::{Rewrite, RunEvent};
use skillwire_router::Shortlist;
use skillwire_store::Turn;
use skillwire_tools::{Grant, Scope};

pub(crate) use calls::call_directly;
pub(crate) use host::find_skills;
pub use host::host_tools;
pub(crate) use loading::expose;
pub(crate) use manage::{CLIENT_STEP, answer_client, client_call};
pub(crate) use output::{Contract, handed_on};
pub(crate) use prompt::{line as skill_line, skill as skill_prompt};
pub(crate) use setup::{Setup, limited, model_for};

use crate::run::{Context, Halt, Output};
use calls::Dispatcher;
use transcript::Transcript;

#[derive(Default)]
pub(crate) struct Step<'a> {
    pub key: &'a str,
    pub skill: Option<&'a Entry>,
    pub input: &'a str,
    pub history: &'a [Turn],
    pub scope: Scope<'a>,
    /// The tool limits of the stages that this step's pipeline runs inside.
    pub outer_limits: &'a [&'a [String]],
    /// A stage's model, which beats the skill's.
    pub model: Option<&'a str>,
    pub rewrite: Option<&'a Rewrite>,
    /// Follows the skill's text in the prompt, or stands in for it.
    pub instructions: Option<&'a str>,
    /// Present when the model may choose a skill.
    pub catalogue: Option<&'a Shortlist>,
    pub schema: Option<(&'a serde_json::Value, &'a OutputSchema)>,
    /// A reply that stops at the limit of tokens fails the step.
    pub must_be_whole: bool,
    /// How many hand-offs led here.
    pub depth: u32,
    /// The grant of the step that delegated this one, whose denials hold here too.
    pub delegated_by: Option<&'a Grant>,
    /// Present when the step is a worker.
    pub assignment: Option<&'a workers::Assignment<'a>>,
}

pub(crate) enum Ending {
    Answered(Output),
    /// The model chose these skills before it did anything else.
    Chose(Vec<String>),
    /// The model turned out to have no tool calls, so it cannot choose.
    CannotChoose,
}

/// Runs a step in which the model has no choice of skill. It is boxed because hand-offs make it recursive.
pub(crate) fn answer<'a>(run: &'a Context, step: &'a Step<'a>) -> BoxFuture<'a, Result<Output, Halt>> {
    Box::pin(async move {
        match drive(run, step).await? {
            Ending::Answered(output) => Ok(output),
            Ending::Chose(_) | Ending::CannotChoose => {
                Err(Halt::failed("A skill was chosen where none can be."))
            }
        }
    })
}

pub(crate) async fn drive(run: &Context, step: &Step<'_>) -> Result<Ending, Halt> {
    let mut setup = Setup::new(&run.world, &run.info.agent, step)?;
    setup.open(run, step).await?;
    let contract = Contract::of(step);
    let mut transcript = Transcript::new(step.history, step.input);
    let mut dispatcher = Dispatcher::new(run, step, &setup);
    // A step that is driven again first catches up with its own record.
    for (text, calls) in run.log.past(|past| transcript::recorded_rounds(past.step(step.key))) {
        let results = dispatcher.run(&calls).await?;
        transcript.add_round(text, calls, results);
    }
    let mut corrected = false;
    loop {
        run.check_tokens().await?;
        let last_call = transcript.rounds() >= setup.rounds || dispatcher.is_stuck();
        let tools = if last_call || !setup.model.calls_tools() { &[] } else { dispatcher.grant.specs() };
        let request = ChatRequest { tools, format: contract.format(), ..setup.request(step) };
        let Reply { text, mut calls, usage, truncated } =
            match stream::ask(run, step.key, &setup.model, request, &mut transcript).await {
                Ok(reply) => reply,
                Err(ModelError::ToolsUnsupported { .. }) if step.catalogue.is_some() => {
                    return Ok(Ending::CannotChoose);
                }
                Err(ModelError::ToolsUnsupported { .. })
                    if !tools.is_empty() && !setup.model.calls_tools() =>
                {
                    continue;
                }
                Err(error) => return Err(Halt::failed(error)),
            };
        run.engine.today.add(usage);
        if truncated
            && (calls.is_empty() || last_call)
            && let Some(cause) = contract.refuses_cut(&text, step, &setup.model)
        {
            run.log.record(RunEvent::Replied { step: step.key.to_owned(), text, calls: Vec::new(), usage });
            return Err(Halt::failed(cause));
        }
        let fault = match calls.is_empty().then(|| contract.check(&text)) {
            Some(Ok(text)) => return Ok(Ending::Answered(Output { text, port: None, usage, truncated })),
            Some(Err(fault)) => Some(fault),
            None => None,
        };
        transcript.make_ids_unique(&mut calls);
        dispatcher.resolve_choosing(&mut calls);
        run.log.record(RunEvent::Replied {
            step: step.key.to_owned(),
            text: text.clone(),
            calls: calls.clone(),
            usage,
        });
        if let Some(fault) = fault {
            if std::mem::replace(&mut corrected, true) {
                return Err(Halt::Failed(format!("The model's reply {fault}")));
            }
            transcript.correct(text, &fault);
        } else if last_call {
            dispatcher.refuse_all(&calls, "The step has used up its rounds of tool calls.");
            return contract
                .last_words(&text)
                .map(|text| Ending::Answered(Output { truncated, ..text.into() }));
        } else if let Some(chain) = dispatcher.choice(&calls) {
            return Ok(Ending::Chose(chain));
        } else {
            let results = dispatcher.run(&calls).await?;
            transcript.add_round(text, calls, results);
        }
    }
}
