//! What a model's window has room for. All sizes here are estimates, in tokens.

use std::fmt::Display;

use skillwire_models::{ChatRequest, Model};
use skillwire_protocol::{FailureCode, WindowUse};

use crate::run::Halt;
use crate::tokens::{BYTES_PER_TOKEN, estimate};
use crate::transcript::Transcript;

const MOST_RESERVED_FOR_REPLY: u32 = 4096;
/// For an estimate on the low side.
const MOST_BYTES_PER_TOKEN: usize = 4;

pub fn reply_room(model: &Model, max_tokens: Option<u32>) -> usize {
    let window = model.context_window();
    max_tokens.unwrap_or(MOST_RESERVED_FOR_REPLY.min(window / 4)).min(window / 2) as usize
}

/// What is left for messages, beside the prompt, the tools and the reply.
pub fn room(model: &Model, request: &ChatRequest<'_>) -> usize {
    let fixed = estimate(request.system) + tools_size(request);
    (model.context_window() as usize - reply_room(model, request.max_tokens)).saturating_sub(fixed)
}

/// The most that the transcript may have. The estimates are high, so even where they leave no room there is a little.
pub fn budget(model: &Model, request: &ChatRequest<'_>, transcript: &Transcript) -> usize {
    room(model, request).max(transcript.pinned_size() + model.context_window() as usize / 8)
}

fn fixed_part(model: &Model, request: &ChatRequest<'_>, messages: WindowUse) -> WindowUse {
    WindowUse {
        size: model.context_window(),
        instructions: estimate(request.system) as u32,
        tools: tools_size(request) as u32,
        ..messages
    }
}

pub fn of_step(model: &Model, request: &ChatRequest<'_>, transcript: &Transcript) -> WindowUse {
    fixed_part(model, request, transcript.window_use())
}

pub fn of_summary(model: &Model, request: &ChatRequest<'_>) -> WindowUse {
    let messages = request.messages.iter().map(|message| estimate(&message.text())).sum::<usize>() as u32;
    fixed_part(model, request, WindowUse { messages, ..WindowUse::default() })
}

/// Fails if no compaction can make the request fit. A window that is only a guess is left to the provider to judge.
pub fn check_fit(model: &Model, request: &ChatRequest<'_>, transcript: &Transcript) -> Result<(), Halt> {
    let fixed = estimate(request.system) + tools_size(request) + transcript.pinned_size();
    if model.is_window_firm() && at_least(fixed) >= model.context_window() as usize {
        return Err(too_large(model, request, transcript, ""));
    }
    Ok(())
}

pub fn too_large(
    model: &Model,
    request: &ChatRequest<'_>,
    transcript: &Transcript,
    more: impl Display,
) -> Halt {
    Halt::failed(
        FailureCode::Limit,
        format!(
            "The request does not fit the context window of {}, which is {} tokens. The instructions have about {}, the \
             tools {} and the message {}. Shorten the skill or the message, list fewer tools, or use a model with a \
             larger window and give that as its provider's `context_window`.{more}",
            model.name(),
            model.context_window(),
            at_least(estimate(request.system)),
            at_least(tools_size(request)),
            at_least(transcript.pinned_size()),
        ),
    )
}

fn at_least(estimate: usize) -> usize {
    estimate * BYTES_PER_TOKEN / MOST_BYTES_PER_TOKEN
}

fn tools_size(request: &ChatRequest<'_>) -> usize {
    request.tools.iter().map(|tool| estimate(&tool.description) + schema_size(&tool.parameters)).sum()
}

fn schema_size(schema: &serde_json::Value) -> usize {
    match schema {
        serde_json::Value::Object(fields) => {
            fields.iter().map(|(key, value)| estimate(key) + schema_size(value)).sum()
        }
        serde_json::Value::Array(items) => items.iter().map(schema_size).sum(),
        other => other.as_str().map_or(1, estimate),
    }
}
