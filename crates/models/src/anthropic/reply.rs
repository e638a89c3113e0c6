//! The events of a streamed message. Unknown kinds are skipped, as the API's versioning asks.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::THINKING;
use skillwire_protocol::Usage;

use crate::{
    draft::{Draft, append, list},
    http::{Fault, Refusal},
};

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    index: Option<u64>,
    message: Option<Start>,
    content_block: Option<Value>,
    #[serde(borrow, default)]
    delta: Delta<'a>,
    usage: Option<Counts>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Start {
    usage: Option<Counts>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Delta<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
    partial_json: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

pub(crate) fn decode(data: &str, draft: &mut Draft) -> Result<(), Fault> {
    let event: Event = serde_json::from_str(data)?;
    if let Some(counts) = event.usage.or(event.message.and_then(|start| start.usage)) {
        count(&counts, draft);
    }
    match (&*event.kind, event.content_block) {
        ("content_block_start", Some(block)) => start_block(event.index, block, data.len(), draft),
        ("content_block_delta", _) => add_delta(event.index, event.delta, draft),
        ("message_delta", _) => {
            event.delta.stop_reason.into_iter().for_each(|reason| stop(reason, draft));
            Ok(())
        }
        ("message_stop", _) => {
            draft.closed = true;
            Ok(())
        }
        ("error", _) => Err(Refusal::from_error(&event.error.unwrap_or_default()).into()),
        _ => Ok(()),
    }
}

/// Counts are running totals, and `input_tokens` leaves out what went through the cache.
fn count(counts: &Counts, draft: &mut Draft) {
    let usage = draft.usage.get_or_insert(Usage::unpriced(0, 0));
    let input = [counts.input_tokens, counts.cache_creation_input_tokens, counts.cache_read_input_tokens];
    usage.input_tokens = usage.input_tokens.max(input.into_iter().flatten().fold(0, u64::saturating_add));
    usage.cached_input_tokens = counts.cache_read_input_tokens.unwrap_or(usage.cached_input_tokens);
    usage.cache_write_tokens = counts.cache_creation_input_tokens.unwrap_or(usage.cache_write_tokens);
    usage.output_tokens = counts.output_tokens.unwrap_or(usage.output_tokens);
}

fn start_block(index: Option<u64>, block: Value, bytes: usize, draft: &mut Draft) -> Result<(), Fault> {
    let field = |name: &str| block[name].as_str().unwrap_or_default();
    match field("type") {
        "text" => return draft.push_text(field("text")),
        "tool_use" => {
            let call = draft.open_call(index)?;
            (call.id, call.name) = (field("id").to_owned(), field("name").to_owned());
        }
        "thinking" | "redacted_thinking" => {
            if let Some(blocks) = list(&mut draft.turn_echo, THINKING) {
                blocks.push(block);
            }
        }
        _ => {}
    }
    draft.spend(bytes)
}

fn add_delta(index: Option<u64>, delta: Delta, draft: &mut Draft) -> Result<(), Fault> {
    if let Some(piece) = delta.partial_json {
        draft.spend(piece.len())?;
        if let Some(call) = draft.calls.iter_mut().rfind(|call| call.index == index) {
            call.arguments.push_str(&piece);
        }
    }
    for (field, piece) in [("thinking", delta.thinking), ("signature", delta.signature)] {
        let Some(piece) = piece else { continue };
        draft.spend(piece.len())?;
        if let Some(Value::Object(block)) =
            list(&mut draft.turn_echo, THINKING).and_then(|blocks| blocks.last_mut())
        {
            append(block, field, &piece);
        }
    }
    draft.push_text(&delta.text)
}

fn stop(reason: String, draft: &mut Draft) {
    match reason.as_str() {
        "refusal" => draft.declined = Some(reason),
        "max_tokens" | "model_context_window_exceeded" => draft.truncated = true,
        _ => {}
    }
    draft.finished = true;
}
