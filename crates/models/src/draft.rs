//! A reply while it arrives, and the limits on its size.

use std::collections::HashSet;

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use skillwire_protocol::{ToolCall, Usage, to_json};

use crate::{ChatRequest, Message, Reply, chat::OnText, http::Fault};

/// The most that one reply may hold, counting text, reasoning and tool calls.
pub const MAX_REPLY_BYTES: usize = 2 << 20;
pub(crate) const MAX_CALLS: usize = 128;
const BYTES_PER_TOKEN: usize = 4;

pub(crate) struct Draft<'a> {
    on_text: OnText<'a>,
    text: String,
    bytes: usize,
    pub calls: Vec<DraftCall>,
    /// What the provider wants back with this turn, such as signed reasoning.
    pub turn_echo: Map<String, Value>,
    pub usage: Option<Usage>,
    pub truncated: bool,
    /// Why the model or its provider would not answer. The stream is still read to its end, for its token counts.
    pub declined: Option<String>,
    /// The model has said why it stopped, so nothing of the answer is missing.
    pub finished: bool,
    /// The stream's closing event has arrived.
    pub closed: bool,
}

#[derive(Default)]
pub(crate) struct DraftCall {
    /// Its position as the stream gives it.
    pub index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// What the provider wants back with this call.
    pub echo: Map<String, Value>,
}

impl<'a> Draft<'a> {
    pub fn new(on_text: OnText<'a>) -> Self {
        Self {
            on_text,
            text: String::new(),
            bytes: 0,
            calls: Vec::new(),
            turn_echo: Map::new(),
            usage: None,
            truncated: false,
            declined: None,
            finished: false,
            closed: false,
        }
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    /// The model has produced something, if only reasoning.
    pub fn has_begun(&self) -> bool {
        self.bytes > 0
    }

    /// Counts bytes against the limit.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        if self.bytes > MAX_REPLY_BYTES { Err(Fault::too_many_bytes(MAX_REPLY_BYTES)) } else { Ok(()) }
    }

    pub fn push_text(&mut self, text: &str) -> Result<(), Fault> {
        if !text.is_empty() {
            self.spend(text.len())?;
            self.text.push_str(text);
            (self.on_text)(text);
        }
        Ok(())
    }

    pub fn open_call(&mut self, index: Option<u64>) -> Result<&mut DraftCall, Fault> {
        if self.calls.len() == MAX_CALLS {
            return Err(Fault::TooLong(format!("{MAX_CALLS} tool calls")));
        }
        Ok(self.calls.push_mut(DraftCall { index, ..DraftCall::default() }))
    }

    /// `model` marks the echoes, so that they go back to no other model.
    pub fn into_reply(mut self, model: &str, request: &ChatRequest) -> Result<Reply, Fault> {
        let usage = self.usage.unwrap_or_else(|| {
            let prompt = request.system.len()
                + request.tools.iter().map(|tool| to_json(&**tool).len()).sum::<usize>()
                + request.earlier_calls().map(|call| call.name.len() + call.arguments.len()).sum::<usize>()
                + request.messages.iter().map(|message| message.text().len()).sum::<usize>();
            let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
            let files: usize = request.messages.iter().flat_map(Message::files).map(|file| file.tokens).sum();
            Usage::unpriced(tokens(prompt) + files as u64, tokens(self.bytes))
        });
        if let Some(reason) = self.declined {
            return Err(Fault::Declined(reason, usage));
        }
        let mut taken = HashSet::new();
        if !self.calls.is_empty() {
            taken.extend(request.earlier_calls().map(|call| call.id.clone()));
        }
        let mut calls = Vec::with_capacity(self.calls.len());
        for DraftCall { mut id, name, mut arguments, echo, .. } in self.calls {
            if name.is_empty() {
                return Err(Fault::Malformed("a tool call has no name".into()));
            }
            while id.is_empty() || !taken.insert(id.clone()) {
                id = new_call_id();
            }
            // A call that was stopped before its arguments must not look like one that takes none.
            if arguments.trim().is_empty() && !self.truncated {
                arguments = "{}".into();
            }
            let turn = std::mem::take(&mut self.turn_echo);
            let has_echo = !(echo.is_empty() && turn.is_empty());
            let echo = has_echo.then(|| json!({ "model": model, "call": echo, "turn": turn }));
            calls.push(ToolCall { id, name, arguments, echo });
        }
        Ok(Reply { text: self.text, calls, usage, truncated: self.truncated, unmade_call: None })
    }
}

pub(crate) fn new_call_id() -> String {
    format!("call_{:016x}", rand::random::<u64>())
}

/// The `call` or `turn` part of what `model` wanted back with a call.
pub(crate) fn echo<'a>(call: &'a ToolCall, model: &str, part: &str) -> Option<&'a Map<String, Value>> {
    call.echo.as_ref().filter(|echo| echo["model"] == model)?[part].as_object()
}

pub(crate) fn is_json_object(text: &str) -> bool {
    text.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Servers parse the arguments of earlier calls, and fail the whole request on broken ones.
pub(crate) fn replayed_arguments(call: &ToolCall) -> &str {
    if is_json_object(&call.arguments) { &call.arguments } else { "{}" }
}

/// Adds a streamed piece to a text field.
pub(crate) fn append(object: &mut Map<String, Value>, field: &str, piece: &str) {
    match object.get_mut(field) {
        Some(Value::String(text)) => text.push_str(piece),
        _ => drop(object.insert(field.to_owned(), piece.into())),
    }
}

/// The list in a field, which is made when it is absent.
pub(crate) fn list<'a>(object: &'a mut Map<String, Value>, field: &str) -> Option<&'a mut Vec<Value>> {
    object.entry(field).or_insert_with(|| Value::Array(Vec::new())).as_array_mut()
}
