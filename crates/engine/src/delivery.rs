//! Where a run's results go. A letter is committed together with the event that causes it, so that a restart
//! neither loses it nor writes it twice. The channels do the sending.

use serde_json::json;
use skillwire_catalog::{Pipeline, diagnostic};
use skillwire_protocol::{Approval, ChannelInfo, Diagnostic, Run, RunEvent, RunStatus, Severity, StepStatus};
use skillwire_store::{Body, Letter};

use crate::clients::MCP_CHANNEL;
use crate::record::{Log, Opening, Past};
use crate::run::{Context, Halt};
use crate::{Engine, EngineError, Settings, World};

/// The channels whose callers read the answer from the run itself.
const DIRECT_CHANNELS: [(&str, &str); 3] = [("web", "Web chat"), ("cli", "Terminal"), ("api", "HTTP API")];
pub const SCHEDULE_CHANNEL: &str = "schedule";
pub const WEBHOOK_CHANNEL: &str = "webhook";
/// Stands for the chat that asked.
const REPLY: &str = "reply";
/// What the call of a `to:` stage is recorded as.
const SEND: &str = "send";

/// A chat, written `CHANNEL:CHAT`.
#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    pub channel: String,
    pub chat: String,
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        text.split_once(':').map(|(channel, chat)| Self { channel: channel.into(), chat: chat.trim().into() })
    }

    fn letter(&self, body: Body) -> Letter {
        Letter::new(&self.channel, &self.chat, body)
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.channel, self.chat)
    }
}

pub(crate) fn direct_channels() -> impl Iterator<Item = ChannelInfo> {
    let info = |(id, label): (&str, &str)| ChannelInfo {
        id: id.into(),
        label: label.into(),
        problem: None,
        bot: None,
    };
    DIRECT_CHANNELS.into_iter().map(info)
}

pub fn is_direct_channel(name: &str) -> bool {
    DIRECT_CHANNELS.iter().any(|(id, _)| *id == name)
}

/// What a pipeline's input may name with no bot configured.
fn is_built_in_input(name: &str) -> bool {
    ["any", MCP_CHANNEL, SCHEDULE_CHANNEL, WEBHOOK_CHANNEL].contains(&name) || is_direct_channel(name)
}

/// The name means something in a pipeline already, so no bot can have it.
pub fn is_reserved_channel(name: &str) -> bool {
    name == REPLY || is_built_in_input(name)
}

/// The chat that a skill or pipeline means, or `None` if nothing is to be sent. Anyone may have written the
/// file, so it reaches only the chat that asked and those that the operator has listed.
fn resolve(settings: &Settings, name: &str, asker: Option<&Address>) -> Result<Option<Address>, String> {
    if name == REPLY {
        return Ok(asker.cloned());
    } else if is_direct_channel(name) {
        return Ok(None);
    }
    let named = Address::parse(name);
    let channel = named.as_ref().map_or(name, |named| &named.channel);
    let chats =
        settings.chats.get(channel).ok_or_else(|| format!("There is no channel named {channel:?}."))?;
    let asker = asker.filter(|asker| asker.channel == channel).map(|asker| &asker.chat);
    let mut open = chats.iter().chain(asker);
    match open.find(|chat| named.as_ref().is_none_or(|named| named.chat == **chat)) {
        Some(chat) => Ok(Some(Address { channel: channel.into(), chat: chat.clone() })),
        None => Err(format!(
            "{name:?} is no chat that results may go to. List the chat in `channels.{channel}.chats`."
        )),
    }
}

fn asker(log: &Log) -> Option<Address> {
    log.past(|past| Address::parse(past.opening().reply_to?))
}

impl Engine {
    /// Sets the channels beyond the direct ones.
    pub fn set_channels(&self, channels: Vec<ChannelInfo>) {
        self.change(|world| world.channels = direct_channels().chain(channels).collect());
    }

    /// The chat that gets the run's approvals and its result.
    pub async fn reply_address(&self, run: &str) -> Result<Option<Address>, EngineError> {
        let events = self.follow(run, None).await?.events;
        Ok(Opening::of(events.first()).reply_to.and_then(|chat| Address::parse(chat)))
    }
}

/// Records that a person is asked, and asks in the run's chat if it has one.
pub(crate) fn request_approval(run: &Context, mut approval: Approval) {
    approval.options = approval.options.into_iter().map(|option| run.world.redactor.text(option)).collect();
    let letter = asker(&run.log).map(|chat| chat.letter(Body::Approval(approval.clone().into())));
    run.log.post([RunEvent::ApprovalRequested { approval }], letter);
}

/// The work of a `to:` stage.
pub(crate) fn send(run: &Context, step: &str, name: &str, text: &str) -> Result<(), Halt> {
    let resolved = resolve(run.world.settings(), name, asker(&run.log).as_ref());
    let Some(address) = resolved.map_err(Halt::Failed)? else { return Ok(()) };
    let sent_before = run.log.past(|past| {
        past.step(step).iter().any(|record| matches!(record.event, RunEvent::ToolFinished { .. }))
    });
    if sent_before || text.trim().is_empty() {
        return Ok(());
    }
    let text = run.world.redactor.text(text.to_owned());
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
    };
    run.log.post([called, finished], [address.letter(Body::Markdown(text))]);
    Ok(())
}

fn send_arguments(address: &Address, text: &str) -> String {
    json!({ "to": address.to_string(), "text": text }).to_string()
}

/// Records the end of a run, with a letter to each chat that is to hear of it.
pub(crate) fn finish(world: &World, log: &Log, finished: RunEvent) {
    let (asker, redact) = (asker(log), |text: &str| world.redactor.text(text.to_owned()));
    let (mut events, mut letters) = (Vec::new(), Vec::new());
    let mut post = |address: &Address, body| {
        letters.push(address.letter(body));
        RunEvent::Sent { channel: address.channel.clone(), chat: Some(address.chat.clone()), problem: None }
    };
    match &finished {
        RunEvent::Finished { output: Some(output), .. } => {
            let run = log.run();
            let mut wanted: Vec<_> = asker.iter().map(|_| (REPLY.to_owned(), output.clone())).collect();
            wanted.extend(log.past(|past| named_by_files(world, &run, past, output)));
            let mut sent = if wanted.is_empty() { Vec::new() } else { log.past(sent_by_stages) };
            for (name, text) in wanted {
                match resolve(world.settings(), &name, asker.as_ref()) {
                    Ok(Some(address)) => {
                        let mark = log.past(|past| cut_mark(past, &text)).unwrap_or_default();
                        let text = redact(&text);
                        let arguments = send_arguments(&address, &text);
                        if !text.trim().is_empty() && !sent.contains(&arguments) {
                            sent.push(arguments);
                            events.push(post(&address, Body::Markdown(text + &mark)));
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
            events.extend(asker.iter().map(|address| post(address, Body::Plain(notice()))));
        }
        _ => {}
    }
    log.post(events.into_iter().chain([finished]), letters);
}

/// A chat shows no events, so its message has to say so.
fn cut_mark(past: &Past, text: &str) -> Option<String> {
    past.records.iter().find_map(|record| {
        let RunEvent::StepFinished { step, truncated: true, .. } = &record.event else { return None };
        let cut = past.settled(step).filter(|result| text.contains(&result.output))?.cut?;
        Some(format!("\n\n(Cut short at {cut}.)"))
    })
}

fn sent_by_stages(past: &Past) -> Vec<String> {
    let calls = past.records.iter().filter_map(|record| match &record.event {
        RunEvent::ToolCalled { tool, arguments, .. } if tool == SEND => Some(arguments.clone()),
        _ => None,
    });
    calls.collect()
}

/// The `channel` of the run's pipeline, or else of each skill in its chain, with the text that goes there.
fn named_by_files(world: &World, run: &Run, past: &Past, output: &str) -> Vec<(String, String)> {
    if let Some(id) = &run.pipeline {
        let one_stage = past.opening().editor.is_some_and(|editor| editor.only.is_some());
        let channel = world.catalog().pipelines.get(id).and_then(|entry| entry.pipeline.file.channel.clone());
        return channel
            .filter(|_| !one_stage)
            .map(|channel| (channel, output.to_owned()))
            .into_iter()
            .collect();
    }
    let results = past.records.iter().filter_map(|record| {
        let RunEvent::StepStarted { step, parent: None, skill: Some(skill), .. } = &record.event else {
            return None;
        };
        let channel = world.library.find(&run.agent, skill)?.skill.channel.clone()?;
        Some((channel, past.settled(step).filter(|step| step.status == StepStatus::Done)?.output))
    });
    results.collect()
}

/// The channels that a pipeline names and that cannot be reached.
pub(crate) fn check(pipeline: &Pipeline, settings: &Settings) -> Vec<Diagnostic> {
    let problem = |severity, cause: String| diagnostic(severity, "missing-channel", &pipeline.path, cause);
    // A channel with no chats can still answer its own.
    let unreachable = |name: &str| {
        resolve(settings, name, None).err().map(|cause| {
            problem(
                if settings.chats.contains_key(name) { Severity::Warning } else { Severity::Error },
                cause,
            )
        })
    };
    let silent = |name: &str| {
        (!is_built_in_input(name) && !settings.chats.contains_key(name)).then(|| {
            problem(
                Severity::Warning,
                format!("There is no channel named {name:?}, so this input never opens."),
            )
        })
    };
    let stages = pipeline.file.stages.iter().zip(&pipeline.nodes).filter_map(|(stage, node)| {
        let found =
            stage.to.as_deref().and_then(unreachable).or_else(|| stage.from.as_deref().and_then(silent))?;
        Some(Diagnostic { stage: Some(stage.id.clone()), line: node.line, ..found })
    });
    let whole = pipeline.file.channel.as_deref().and_then(unreachable);
    whole.map(|found| Diagnostic { severity: Severity::Warning, ..found }).into_iter().chain(stages).collect()
}
