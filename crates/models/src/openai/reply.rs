//! Streamed chunks, read leniently: servers differ in what they leave out, repeat and add.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value};
use skillwire_protocol::Usage;

use crate::{
    draft::{Draft, DraftCall, append, is_json_object, list},
    http::{Fault, Refusal},
};

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Box<Counts>>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    /// In place of `delta` from a server that does not stream.
    #[serde(borrow)]
    message: Option<Box<Delta<'a>>>,
    finish_reason: Option<String>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    refusal: Option<String>,
    tool_calls: Option<Vec<CallPiece>>,
    /// Only counted.
    #[serde(borrow)]
    reasoning: Option<Text<'a>>,
    /// DeepSeek wants this back with a turn that calls tools.
    #[serde(borrow)]
    reasoning_content: Option<Text<'a>>,
    /// OpenRouter wants these back with such a turn.
    reasoning_details: Option<Vec<Map<String, Value>>>,
}

/// Serde borrows a `Cow` only when it is a field by itself.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct CallPiece {
    index: Option<u64>,
    id: Option<String>,
    function: Option<FunctionPiece>,
    /// Gemini's thought signature is among these.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize, Default)]
struct FunctionPiece {
    name: Option<String>,
    /// Text, or from some servers the object itself, which is kept as written so that no number is rounded.
    arguments: Option<Box<serde_json::value::RawValue>>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<PromptDetails>,
    /// In dollars, from OpenRouter and some gateways. Others put something else under this name.
    #[serde(default)]
    cost: Value,
    #[serde(default)]
    cost_details: Value,
    /// With the user's own key at OpenRouter, `cost` is only its fee.
    #[serde(default)]
    is_byok: Value,
}

#[derive(Deserialize, Default)]
struct PromptDetails {
    cached_tokens: Option<u64>,
    /// From some servers.
    cache_write_tokens: Option<u64>,
}

pub(crate) fn decode(data: &str, draft: &mut Draft) -> Result<(), Fault> {
    if data == "[DONE]" {
        draft.closed = true;
        let answered = draft.finished || draft.has_begun();
        return answered.then_some(()).ok_or_else(|| Fault::Cut("the stream ended with no answer".into()));
    }
    let chunk: Chunk = serde_json::from_str(data)?;
    if let Some(error) = chunk.error {
        return Err(Refusal::from_error(&error).into());
    }
    if let Some(Counts {
        prompt_tokens: Some(input_tokens @ 1..),
        completion_tokens,
        total_tokens,
        prompt_tokens_details,
        cost,
        cost_details,
        is_byok,
    }) = chunk.usage.map(|counts| *counts)
    {
        // Gemini counts reasoning in the total only.
        let beyond_prompt = total_tokens.unwrap_or(0).saturating_sub(input_tokens);
        let details = prompt_tokens_details.unwrap_or_default();
        let upstream =
            if is_byok == true { cost_details["upstream_inference_cost"].as_f64() } else { Some(0.0) };
        draft.usage = Some(Usage {
            input_tokens,
            output_tokens: completion_tokens.unwrap_or(0).max(beyond_prompt),
            cached_input_tokens: details.cached_tokens.unwrap_or(0),
            cache_write_tokens: details.cache_write_tokens.unwrap_or(0),
            cost_usd: cost
                .as_f64()
                .zip(upstream)
                .map(|(own, upstream)| own + upstream)
                .filter(|usd| *usd >= 0.0),
        });
    }
    let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
    if let Some(error) = choice.error {
        return Err(Refusal::from_error(&error).into());
    }
    if let Some(delta) = choice.delta.or(choice.message.map(|message| *message)) {
        add_delta(delta, draft)?;
    }
    match choice.finish_reason.as_deref() {
        None | Some("") => return Ok(()),
        Some("length" | "max_tokens" | "model_length") => draft.truncated = true,
        Some("error" | "abort") => return Err(Fault::Cut("the provider stopped it with an error".into())),
        Some(reason) if reason.starts_with("content_filter") => {
            _ = draft.declined.get_or_insert(reason.into())
        }
        Some(reason) if reason.contains("MALFORMED") => return Err(Fault::Malformed(reason.into())),
        Some(_) => {}
    }
    draft.finished = true;
    Ok(())
}

fn add_delta(delta: Delta, draft: &mut Draft) -> Result<(), Fault> {
    if let Some(Text(text)) = delta.content {
        draft.push_text(&text)?;
    }
    // The first chunk of an ordinary answer may have an empty one.
    if let Some(piece) = delta.refusal.filter(|piece| !piece.is_empty()) {
        draft.spend(piece.len())?;
        draft.declined.get_or_insert_default().push_str(&piece);
    }
    if let Some(Text(text)) = delta.reasoning_content {
        draft.spend(text.len())?;
        append(&mut draft.turn_echo, "reasoning_content", &text);
    } else if let (Some(Text(text)), None) = (delta.reasoning, &delta.reasoning_details) {
        draft.spend(text.len())?;
    }
    delta.reasoning_details.into_iter().flatten().try_for_each(|detail| add_reasoning(detail, draft))?;
    delta.tool_calls.into_iter().flatten().try_for_each(|piece| add_call(piece, draft))
}

/// Joins the streamed pieces of a block of reasoning, since its signature covers the whole.
fn add_reasoning(detail: Map<String, Value>, draft: &mut Draft) -> Result<(), Fault> {
    let Some(details) = list(&mut draft.turn_echo, "reasoning_details") else { return Ok(()) };
    let continues = |last: &&mut Map<String, Value>| {
        !detail.contains_key("data")
            && ["type", "index"].iter().all(|field| last.get(*field) == detail.get(*field))
    };
    let Some(last) = details.last_mut().and_then(Value::as_object_mut).filter(continues) else {
        let size = size(&detail);
        details.push(detail.into());
        return draft.spend(size);
    };
    let mut bytes = 0;
    for (field, value) in detail {
        match (field.as_str(), &value) {
            ("text" | "summary", Value::String(piece)) => {
                bytes += piece.len();
                append(last, &field, piece);
            }
            _ if value.is_null() || value == "" || last.get(&field) == Some(&value) => {}
            _ => {
                bytes += field.len() + value.to_string().len();
                last.insert(field, value);
            }
        }
    }
    draft.spend(bytes)
}

fn size(object: &Map<String, Value>) -> usize {
    object.iter().map(|(field, value)| field.len() + value.to_string().len()).sum()
}

fn add_call(CallPiece { index, id, function, mut rest }: CallPiece, draft: &mut Draft) -> Result<(), Fault> {
    let FunctionPiece { name, arguments } = function.unwrap_or_default();
    let id = id.unwrap_or_default();
    let name = name.unwrap_or_default();
    let written = arguments.as_ref().map_or("", |arguments| arguments.get());
    let arguments = serde_json::from_str::<String>(written).unwrap_or_else(|_| written.to_owned());
    if id.is_empty() && name.is_empty() && arguments.is_empty() && rest.is_empty() {
        return Ok(());
    }
    draft.spend(id.len() + name.len() + arguments.len() + size(&rest))?;

    let open = draft.calls.iter().rposition(|call| match index {
        Some(_) => call.index == index,
        None => id.is_empty() || call.id == id,
    });
    let call = match open.filter(|&open| !starts_another(&draft.calls[open], &id, &name, &arguments)) {
        Some(open) => &mut draft.calls[open],
        None => draft.open_call(index)?,
    };
    if call.id.is_empty() {
        call.id = id;
    }
    // Some servers repeat the name with every piece, and others send it in pieces.
    if call.name != name {
        call.name.push_str(&name);
    }
    call.arguments.push_str(&arguments);
    call.echo.append(&mut rest);
    Ok(())
}

/// Some servers give all their calls the same index, or none, and some give no id either.
fn starts_another(open: &DraftCall, id: &str, name: &str, arguments: &str) -> bool {
    if name.is_empty() || open.name.is_empty() {
        return false;
    }
    let other_id = !id.is_empty() && !open.id.is_empty() && open.id != id;
    let opens = open.name != name || arguments.trim_start().starts_with('{');
    other_id || (opens && open.arguments.trim_end().ends_with('}') && is_json_object(&open.arguments))
}
