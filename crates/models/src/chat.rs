//! A request and its reply, in no provider's format.

use std::{borrow::Cow, sync::Arc};

use serde_json::Value;
use skillwire_protocol::{Content, InlineFile, ToolCall, ToolSpec, Usage};

#[derive(Debug, Clone, Copy, Default)]
pub struct ChatRequest<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    /// How many of them come before the last turn, and before this one. The next turn repeats them unchanged, though
    /// it may not repeat the rest.
    pub settled: [usize; 2],
    pub tools: &'a [Arc<ToolSpec>],
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub format: ReplyFormat<'a>,
}

/// JSON is asked for in the system prompt, and through the provider's own means where it has some.
/// The caller still checks the reply.
#[derive(Debug, Clone, Copy, Default)]
pub enum ReplyFormat<'a> {
    #[default]
    Text,
    Json,
    Schema(&'a Value),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    User(Content),
    Assistant { text: String, calls: Vec<ToolCall> },
    Tool { call: String, output: Content, ok: bool },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// With no reasoning, and no tool call that was written as text.
    pub text: String,
    /// Their ids are never empty, and differ from each other and from those in the request.
    pub calls: Vec<ToolCall>,
    /// Estimated from the text's length when the provider reports none.
    pub usage: Usage,
    /// The model was stopped at `max_tokens`.
    pub truncated: bool,
    /// A tool call that was written as text and is not in `calls`: it cannot be read, or no tools were offered.
    pub unmade_call: Option<String>,
}

/// Receives the reply's text as it arrives.
pub(crate) type OnText<'a> = &'a mut (dyn FnMut(&str) + Send + 'a);

impl<'a> ChatRequest<'a> {
    /// The system prompt, with the reply's format. OpenAI refuses JSON mode unless a message says "JSON",
    /// and servers that enforce a schema do not show it to the model.
    pub fn instructions(&self) -> Cow<'a, str> {
        const JSON: &str = "Give your final answer as JSON and nothing else.";
        let format = match self.format {
            ReplyFormat::Text => return self.system.into(),
            ReplyFormat::Json => JSON.to_owned(),
            ReplyFormat::Schema(schema) => format!("{JSON} It must match this JSON Schema: {schema}"),
        };
        if self.system.is_empty() { format } else { format!("{}\n\n{format}", self.system) }.into()
    }

    pub(crate) fn earlier_calls(&self) -> impl Iterator<Item = &'a ToolCall> {
        self.messages.iter().flat_map(Message::calls)
    }
}

impl Message {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::User(content) | Self::Tool { output: content, .. } => content.text(),
            Self::Assistant { text, .. } => text.into(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &InlineFile> {
        let content = match self {
            Self::User(content) | Self::Tool { output: content, .. } => Some(content),
            Self::Assistant { .. } => None,
        };
        content.into_iter().flat_map(Content::files)
    }

    pub fn calls(&self) -> &[ToolCall] {
        match self {
            Self::Assistant { calls, .. } => calls,
            Self::User(_) | Self::Tool { .. } => &[],
        }
    }

    /// The role and the whole message as prose, for a model that takes no tool calls.
    pub(crate) fn as_prose(&self) -> (&'static str, Cow<'_, str>) {
        match self {
            Self::User(content) => ("user", content.text()),
            Self::Assistant { text, calls } => {
                let mut text = Cow::from(text);
                for call in calls {
                    text.to_mut().push_str(&format!("\n[Called {} with {}]", call.name, call.arguments));
                }
                ("assistant", text)
            }
            Self::Tool { output, .. } => ("user", format!("[Tool result]\n{}", output.text()).into()),
        }
    }
}
