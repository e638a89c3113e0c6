//! One step: one skill, one grant and one loop. Chats and pipelines differ only in who arranges the steps.

mod call;
mod command;
mod dispatcher;
mod handler;
mod labels;
mod loading;
mod output;
mod own_tools;
mod prompt;
mod setup;
mod stream;
mod transcript;
mod viewer;

use futures_util::future::BoxFuture;
use skillwire_catalog::{Entry, OutputSchema};
use skillwire_models::{ChatRequest, ModelError};
use skillwire_protocol::{Cut, FailureCode, FileInfo, Rewrite, RunEvent, StepPath};
use skillwire_router::Shortlist;
use skillwire_store::Turn;
use skillwire_tools::{Grant, Scope};

pub(crate) use handler::{CallSite, CallSource};
pub(crate) use labels::Labels;
pub(crate) use output::{Contract, handed_on};
pub use own_tools::host_tools;
pub(crate) use setup::{Setup, limited, model_for};

use crate::run::{Halt, Output, RunContext};
use dispatcher::Dispatcher;
use output::Fault;
use transcript::Transcript;
use viewer::Viewer;

#[derive(Default)]
pub(crate) struct Step<'a> {
    pub path: StepPath,
    /// Its answer is the run's output.
    pub is_last: bool,
    pub skill: Option<&'a Entry>,
    pub input: &'a str,
    /// The files that come with the input.
    pub files: &'a [FileInfo],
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
    /// The reply must be one of these.
    pub labels: Option<&'a Labels<'a>>,
    /// A reply that stops short, at a limit of tokens or of rounds, fails the step.
    pub must_be_whole: bool,
    /// How many hand-offs led here.
    pub depth: u32,
    /// The grant of the step that delegated this one, whose denials hold here too.
    pub delegated_by: Option<&'a Grant>,
    /// Present when the step is a worker.
    pub assignment: Option<&'a own_tools::workers::Assignment<'a>>,
}

pub(crate) enum Ending {
    Answered(Output),
    /// The model chose these skills before it did anything else.
    Chose(Vec<String>),
    /// The model turned out to have no tool calls, so it cannot choose.
    CannotChoose,
}

/// Runs a step in which the model has no choice of skill. It is boxed because hand-offs make it recursive.
pub(crate) fn answer<'a>(run: &'a RunContext, step: &'a Step<'a>) -> BoxFuture<'a, Result<Output, Halt>> {
    Box::pin(async move {
        match drive(run, step).await? {
            Ending::Answered(output) => Ok(output),
            Ending::Chose(_) | Ending::CannotChoose => {
                Err(Halt::failed(FailureCode::Internal, "A skill was chosen where none can be."))
            }
        }
    })
}

pub(crate) async fn drive(run: &RunContext, step: &Step<'_>) -> Result<Ending, Halt> {
    let mut setup = Setup::new(&run.snapshot, &run.info.agent, step)?;
    setup.open(run, step).await?;
    let contract = Contract::of(step);
    let mut dispatcher = Dispatcher::new(run, step, &setup);
    let mut abilities = viewer::abilities(&setup.model);
    let (mut transcript, mut rounds) = catch_up(run, step, &mut dispatcher).await?;
    let mut asked_again = false;
    loop {
        run.check_tokens().await?;
        let last_call = rounds >= setup.rounds || dispatcher.is_stuck();
        let limit =
            (last_call && rounds > 0).then(|| if dispatcher.is_stuck() { Cut::Repeats } else { Cut::Rounds });
        let tools = if last_call || !setup.model.calls_tools() { &[] } else { dispatcher.grant.specs() };
        let with_notice =
            limit.map(|limit| format!("{}\n\n{}", setup.system, output::last_call_notice(limit)));
        let system = with_notice.as_deref().unwrap_or(&setup.system);
        let request = ChatRequest { system, tools, format: contract.format(), ..setup.request(step) };
        let mut reply = match stream::ask(run, &step.path, &setup.model, request, &mut transcript).await {
            Ok(reply) => reply,
            Err(ModelError::ToolsUnsupported { .. }) if step.catalogue.is_some() => {
                return Ok(Ending::CannotChoose);
            }
            Err(ModelError::ToolsUnsupported { .. }) if !tools.is_empty() && !setup.model.calls_tools() => {
                continue;
            }
            // The model has just turned out not to take some files, so it is told of them in words.
            Err(ModelError::FilesUnsupported { .. }) if viewer::abilities(&setup.model) != abilities => {
                abilities = viewer::abilities(&setup.model);
                dispatcher = Dispatcher::new(run, step, &setup);
                (transcript, rounds) = Box::pin(catch_up(run, step, &mut dispatcher)).await?;
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        transcript.make_ids_unique(&mut reply.calls);
        dispatcher.resolve_choosing(&mut reply.calls);
        let record = |text: &str| {
            run.log.record(RunEvent::Replied {
                step: step.path.clone(),
                text: text.to_owned(),
                calls: reply.calls.clone(),
            });
        };
        if !reply.calls.is_empty() && !last_call {
            record(&reply.text);
            if let Some(chain) = dispatcher.choice(&reply.calls) {
                return Ok(Ending::Chose(chain));
            }
            let results = dispatcher.run(&reply.calls).await?;
            transcript.add_round(reply.text, reply.calls, results);
            rounds += 1;
            asked_again = false;
            continue;
        }

        let cut = limit.or(reply.truncated.then_some(Cut::Tokens));
        let verdict = contract.judge(&reply, cut, step, &setup.model, asked_again);
        if let (Ok(text), []) = (&verdict, reply.calls.as_slice()) {
            return Ok(Ending::Answered(Output { cut, ..text.clone().into() }));
        }
        let written = [&reply.text, reply.unmade_call.as_deref().unwrap_or_default()].concat();
        record(&written);
        for call in &reply.calls {
            dispatcher
                .site
                .refuse(call, "The call was not made, since the step had no rounds of tool calls left.");
        }
        match verdict {
            Ok(text) => return Ok(Ending::Answered(Output { cut, ..text.into() })),
            Err(Fault::Final(cause)) => return Err(Halt::failed(FailureCode::Limit, cause)),
            Err(Fault::Mendable { complaint, .. }) if asked_again => {
                return Err(Halt::failed(
                    FailureCode::NoAnswer,
                    format!("The model was asked twice, and its reply {complaint}."),
                ));
            }
            Err(Fault::Mendable { complaint, request }) => {
                transcript.ask_again(written, format!("Your reply {complaint}.\n{request}"));
                asked_again = true;
            }
        }
    }
}

/// The step's transcript with the rounds that it has on record, and how many of those count against its limit.
/// A person who resumes a run gives each step all its rounds anew.
async fn catch_up(
    run: &RunContext,
    step: &Step<'_>,
    dispatcher: &mut Dispatcher<'_>,
) -> Result<(Transcript, u32), Halt> {
    let mut transcript = Transcript::new(step.history, step.input);
    if !step.files.is_empty() || step.history.iter().any(|turn| !turn.attachments.is_empty()) {
        Box::pin(Viewer::new(dispatcher.site, &mut dispatcher.grant)?.attach(&mut transcript)).await?;
    }
    let (records, ended_at) =
        run.log.history(|history| (history.step(&step.path).to_vec(), history.ended_at));
    let mut rounds = 0;
    for record in records {
        let RunEvent::Replied { text, calls, .. } = &record.event else { continue };
        if !calls.is_empty() {
            let results = dispatcher.run(calls).await?;
            transcript.add_round(text.clone(), calls.clone(), results);
            if ended_at < Some(record.n) { rounds += 1 } else { dispatcher.forget_repeats() }
        }
    }
    Ok((transcript, rounds))
}
