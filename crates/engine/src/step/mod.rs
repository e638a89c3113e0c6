//! One step: one skill, one grant and one loop. Chats and pipelines differ only in who arranges the steps.

mod call;
mod command;
mod compaction;
mod dispatcher;
mod handler;
mod labels;
mod loading;
mod output;
mod own_tools;
mod prompt;
mod round;
mod setup;
mod stream;
mod summary;
mod viewer;
mod window;

use futures_util::future::BoxFuture;
use skillwire_catalog::{Entry, OutputSchema};
use skillwire_models::ModelError;
use skillwire_protocol::{Cut, FailureCode, FileInfo, Rewrite, RunEvent, StepPath};
use skillwire_router::Shortlist;
use skillwire_tools::{Grant, Scope};

pub(crate) use compaction::compact;
pub(crate) use handler::{CallSite, CallSource};
pub(crate) use labels::Labels;
pub(crate) use output::{Contract, handed_on};
pub(crate) use own_tools::choosing::named;
pub use own_tools::host_tools;
pub(crate) use setup::{Setup, limited, model_for};

use crate::run::{Halt, Output, RunContext};
use crate::transcript::{Shelf, Transcript};
use dispatcher::Dispatcher;
use output::Fault;
use round::Asker;

#[derive(Default)]
pub(crate) struct Step<'a> {
    pub path: StepPath,
    /// Its answer is the run's output.
    pub is_last: bool,
    pub skill: Option<&'a Entry>,
    pub input: &'a str,
    /// The files that come with the input.
    pub files: &'a [FileInfo],
    /// It speaks with the user, and so sees the conversation.
    pub is_chat: bool,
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
    /// It was chosen by the model, and stays for the next message. With the tools for choosing that it will have then,
    /// the provider's cache holds.
    pub stays: bool,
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
    let mut asker = Asker::new(run, step, &setup).await?;
    // A call that is still to be made may be one of `read_result`.
    if asker.transcript.has_more_to_read() {
        dispatcher.grant.offer_read_result();
    }
    let mut rounds = dispatcher.catch_up().await?;
    let mut asked_again = false;
    loop {
        if step.is_chat && run.take_messages(&step.path, setup.model.context_window()).await? {
            dispatcher.forget_repeats();
        }
        let last_call = rounds >= setup.rounds || dispatcher.is_stuck();
        let limit =
            (last_call && rounds > 0).then(|| if dispatcher.is_stuck() { Cut::Repeats } else { Cut::Rounds });
        let has_tools = !last_call && setup.model.calls_tools() && !dispatcher.grant.specs().is_empty();
        let mut reply = match asker.ask(&mut dispatcher, has_tools, limit, contract.format()).await? {
            Ok(reply) => reply,
            Err(ModelError::ToolsUnsupported { .. }) if step.catalogue.is_some() => {
                return Ok(Ending::CannotChoose);
            }
            Err(ModelError::ToolsUnsupported { .. }) if has_tools && !setup.model.calls_tools() => continue,
            Err(error) => return Err(error.into()),
        };
        asker.transcript.make_ids_unique(&mut reply.calls);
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
            dispatcher.run(&reply.calls).await?;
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
                let text = format!("Your reply {complaint}.\n{request}");
                run.log.record(RunEvent::AskedAgain { step: step.path.clone(), text });
                asked_again = true;
            }
        }
    }
}

fn shelf(run: &RunContext) -> Shelf<'_> {
    Shelf { store: &run.resources.store, log: Some(&run.log) }
}

/// What the step sees before its own events.
async fn open_transcript(run: &RunContext, path: &StepPath) -> Result<Transcript, Halt> {
    let beginning = run.log.history(|history| history.beginning(path));
    Box::pin(Transcript::open(beginning, &run.earlier, run.snapshot.redactor.clone(), shelf(run))).await
}

async fn catch_up(run: &RunContext, path: &StepPath, transcript: &mut Transcript) -> Result<(), Halt> {
    let unread = run.log.history(|history| history.unread(path, transcript));
    Box::pin(transcript.read(unread, shelf(run))).await
}
