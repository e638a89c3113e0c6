//! Where a run's results go. A message is committed together with the event that causes it, so that a restart
//! neither loses it nor writes it twice. The channels do the sending.

use std::borrow::Borrow;

use indexmap::IndexSet;
use serde_json::json;
use skillwire_protocol::{Approval, FileInfo, Run, RunEvent, RunRecord, RunStatus, StepPath, StepStatus};
use skillwire_state::StateSnapshot;
use skillwire_state::chats::{ChatAddress, REPLY, resolve};
use skillwire_store::{Body, OutboxMessage};

use super::named_files::named_in;
use super::{Halt, RunContext};
use crate::record::{Log, RunHistory};

/// What the call of a `to:` stage is recorded as.
const SEND: &str = "send";
/// The one step of `/compact`. No stage can have this id.
pub(crate) const COMPACT_STEP: &str = "$compact";
/// The most files that follow one text, so that a listing of a folder does not flood a chat.
const MOST_FILES: usize = 20;

fn asker(log: &Log) -> Option<ChatAddress> {
    log.history(|history| ChatAddress::parse(history.opening().reply_to?))
}

/// Records that a person is asked, and asks in the run's chat if it has one.
pub(crate) fn request_approval(run: &RunContext, mut approval: Approval) {
    approval.options =
        approval.options.into_iter().map(|option| run.snapshot.redactor.text(option)).collect();
    let message = asker(&run.log).map(|chat| chat.message(Body::Approval(approval.clone().into())));
    run.log.post([RunEvent::ApprovalRequested { approval }], message);
}

/// The work of a `to:` stage.
pub(crate) fn send(run: &RunContext, step: &StepPath, name: &str, text: &str) -> Result<(), Halt> {
    let resolved = resolve(run.snapshot.settings(), name, asker(&run.log).as_ref());
    let Some(address) = resolved.map_err(Halt::unavailable)? else { return Ok(()) };
    let sent_before = run.log.history(|history| {
        history.step(step).iter().any(|record| matches!(record.event, RunEvent::ToolFinished { .. }))
    });
    if sent_before || text.trim().is_empty() {
        return Ok(());
    }
    let text = run.snapshot.redactor.text(text.to_owned());
    let (step, call, tool) = (step.to_owned(), SEND.to_owned(), SEND.to_owned());
    let called = RunEvent::ToolCalled {
        step: step.clone(),
        call: call.clone(),
        tool: tool.clone(),
        arguments: send_arguments(&address, &text),
        effects: true,
    };
    let finished = RunEvent::ToolFinished {
        step,
        call,
        tool,
        output: format!("Queued for {address}."),
        ok: true,
        in_doubt: false,
        reads: None,
        shortened: false,
        files: Vec::new(),
    };
    run.log.post([called, finished], with_files(&address, text, &run.log.run().files));
    Ok(())
}

/// The messages for a text and for those of the run's files that it names.
fn with_files(address: &ChatAddress, text: String, files: &[FileInfo]) -> Vec<OutboxMessage> {
    let named = named_in(&text, files);
    let mut bodies = vec![Body::Markdown(text)];
    bodies.extend(named.iter().take(MOST_FILES).map(|file| Body::File((*file).clone())));
    if named.len() > MOST_FILES {
        bodies.push(Body::Plain(format!(
            "These are {MOST_FILES} of {} files. All are on the Skillwire page.",
            named.len()
        )));
    }
    bodies.into_iter().map(|body| address.message(body)).collect()
}

/// The texts of a run's notices, each once, for those who get its answer without its events.
pub fn notices(records: &[impl Borrow<RunRecord>]) -> Vec<String> {
    let texts = records.iter().filter_map(|record| notice(&record.borrow().event));
    texts.collect::<IndexSet<_>>().into_iter().collect()
}

/// What such a reader has to be told of the event. `/compact` says in its answer what it has done.
pub fn notice(event: &RunEvent) -> Option<String> {
    let text = match event {
        RunEvent::Notice { text, .. } => text,
        RunEvent::Compacted { step, .. } if step.as_str() == COMPACT_STEP => return None,
        RunEvent::Compacted { summary: None, .. } => {
            "To fit the model's window, results of tool calls were set aside. The model can read them again."
        }
        RunEvent::Compacted { summary: Some(summary), .. } if summary.text.is_empty() => {
            "To fit the model's window, the older messages were left out, but for the start of each request."
        }
        RunEvent::Compacted { .. } => "To fit the model's window, the older messages were summarised.",
        _ => return None,
    };
    Some(text.to_owned())
}

fn send_arguments(address: &ChatAddress, text: &str) -> String {
    json!({ "to": address.to_string(), "text": text }).to_string()
}

/// Records the end of a run, with a message to each chat that is to hear of it.
pub(crate) fn finish(snapshot: &StateSnapshot, log: &Log, finished: RunEvent) {
    let asker = asker(log);
    let redact = |text: &str| snapshot.redactor.text(text.to_owned());
    let mut events = Vec::new();
    let mut messages = Vec::new();
    // The chats that get the result, now or from a stage before.
    let mut readers: Vec<ChatAddress> = asker.iter().cloned().collect();
    let mut post = |address: &ChatAddress, posted: Vec<OutboxMessage>| {
        messages.extend(posted);
        RunEvent::Sent { channel: address.channel.clone(), chat: Some(address.chat.clone()), problem: None }
    };
    match &finished {
        RunEvent::Finished { output: Some(output), .. } => {
            let run = log.run();
            let mut wanted: Vec<_> = asker.iter().map(|_| (REPLY.to_owned(), output.clone())).collect();
            wanted.extend(log.history(|history| named_by_files(snapshot, &run, history, output)));
            let mut sent = if wanted.is_empty() { Vec::new() } else { log.history(sent_by_stages) };
            for (name, text) in wanted {
                match resolve(snapshot.settings(), &name, asker.as_ref()) {
                    Ok(Some(address)) => {
                        let mark = log.history(|history| cut_mark(history, &text)).unwrap_or_default();
                        let text = redact(&text);
                        let arguments = send_arguments(&address, &text);
                        if !text.trim().is_empty() && !sent.contains(&arguments) {
                            sent.push(arguments);
                            events.push(post(&address, with_files(&address, text + &mark, &run.files)));
                        }
                        if !readers.contains(&address) {
                            readers.push(address);
                        }
                    }
                    Ok(None) => {}
                    Err(problem) => {
                        tracing::warn!(target: "channels", "The result of run {} was not sent: {problem}", run.id);
                        events.push(RunEvent::Sent { channel: name, chat: None, problem: Some(problem) });
                    }
                }
            }
        }
        RunEvent::Finished { status, error, .. } => {
            let what = match status {
                RunStatus::Cancelled => "was cancelled",
                RunStatus::Interrupted => "was interrupted, and can be resumed from the page",
                _ => "failed",
            };
            let notice = || redact(&format!("The run {what}. {}", error.as_deref().unwrap_or_default()));
            events.extend(
                asker.iter().map(|address| post(address, vec![address.message(Body::Plain(notice()))])),
            );
        }
        _ => {}
    }
    for address in readers {
        let notices = log.history(|history| notices(&history.records));
        if !notices.is_empty() {
            messages.push(address.message(Body::Plain(redact(&notices.join("\n")))));
        }
    }
    log.post(events.into_iter().chain([finished]), messages);
}

/// A chat shows no events, so its message has to say so.
fn cut_mark(history: &RunHistory, text: &str) -> Option<String> {
    history.records.iter().find_map(|record| {
        let RunEvent::StepFinished { step, truncated: true, .. } = &record.event else { return None };
        let cut = history.settled(step).filter(|result| text.contains(&result.output))?.cut?;
        Some(format!("\n\n(Cut short at {cut}.)"))
    })
}

fn sent_by_stages(history: &RunHistory) -> Vec<String> {
    let calls = history.records.iter().filter_map(|record| match &record.event {
        RunEvent::ToolCalled { tool, arguments, .. } if tool == SEND => Some(arguments.clone()),
        _ => None,
    });
    calls.collect()
}

/// The `channel` of the run's pipeline, or else of each skill in its chain, with the text that goes there.
fn named_by_files(
    snapshot: &StateSnapshot,
    run: &Run,
    history: &RunHistory,
    output: &str,
) -> Vec<(String, String)> {
    if let Some(id) = &run.pipeline {
        let one_stage = history.opening().editor.is_some_and(|editor| editor.only.is_some());
        let channel =
            snapshot.catalog().pipelines.get(id).and_then(|entry| entry.pipeline.file.channel.clone());
        return channel
            .filter(|_| !one_stage)
            .map(|channel| (channel, output.to_owned()))
            .into_iter()
            .collect();
    }
    let results = history.records.iter().filter_map(|record| {
        let RunEvent::StepStarted { step, parent: None, skill: Some(skill), .. } = &record.event else {
            return None;
        };
        let channel = snapshot.library.find(&run.agent, skill)?.skill.channel.clone()?;
        Some((channel, history.settled(step).filter(|step| step.status == StepStatus::Done)?.output))
    });
    results.collect()
}
