//! The names of channels, and the chats that a skill or a pipeline may send to.

use skillwire_catalog::{Pipeline, diagnostic};
use skillwire_protocol::{ChannelInfo, Diagnostic, Origin, Severity};
use skillwire_store::{Body, OutboxMessage};

use crate::Settings;

/// Stands for the chat that asked.
pub const REPLY: &str = "reply";

/// A chat, written `CHANNEL:CHAT`.
#[derive(Debug, Clone, PartialEq)]
pub struct ChatAddress {
    pub channel: String,
    pub chat: String,
}

impl ChatAddress {
    pub fn parse(text: &str) -> Option<Self> {
        text.split_once(':').map(|(channel, chat)| Self { channel: channel.into(), chat: chat.trim().into() })
    }

    pub fn message(&self, body: Body) -> OutboxMessage {
        OutboxMessage::new(&self.channel, &self.chat, body)
    }
}

impl std::fmt::Display for ChatAddress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.channel, self.chat)
    }
}

/// The channels whose callers read the answer from the run itself.
pub(crate) fn direct_channels() -> impl Iterator<Item = ChannelInfo> {
    let all = [(Origin::Web, "Web chat"), (Origin::Cli, "Terminal"), (Origin::Api, "HTTP API")];
    all.into_iter().map(|(origin, label)| ChannelInfo {
        id: origin.to_string(),
        label: label.into(),
        problem: None,
        bot: None,
    })
}

/// What a pipeline's input may name with no bot configured.
fn is_built_in_input(name: &str) -> bool {
    name == "any" || !matches!(name.into(), Origin::Bot(_))
}

/// The name means something in a pipeline already, so no bot can have it.
pub fn is_reserved_channel(name: &str) -> bool {
    name == REPLY || is_built_in_input(name)
}

/// The chat that a skill or pipeline means, or `None` if nothing is to be sent. Anyone may have written the
/// file, so it reaches only the chat that asked and those that the operator has listed.
pub fn resolve(
    settings: &Settings,
    name: &str,
    asker: Option<&ChatAddress>,
) -> Result<Option<ChatAddress>, String> {
    if name == REPLY {
        return Ok(asker.cloned());
    } else if Origin::from(name).is_direct() {
        return Ok(None);
    }
    let named = ChatAddress::parse(name);
    let channel = named.as_ref().map_or(name, |named| &named.channel);
    let chats =
        settings.chats.get(channel).ok_or_else(|| format!("There is no channel named {channel:?}."))?;
    let asker = asker.filter(|asker| asker.channel == channel).map(|asker| &asker.chat);
    let mut open = chats.iter().chain(asker);
    match open.find(|chat| named.as_ref().is_none_or(|named| named.chat == **chat)) {
        Some(chat) => Ok(Some(ChatAddress { channel: channel.into(), chat: chat.clone() })),
        None => Err(format!(
            "{name:?} is no chat that results may go to. List the chat in `channels.{channel}.chats`."
        )),
    }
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
