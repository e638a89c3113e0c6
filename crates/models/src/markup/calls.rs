//! Reading the tool calls that a model wrote as text, because its server did not recognise them.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use skillwire_protocol::{ToolCall, ToolSpec};

use crate::draft::{MAX_CALLS, is_json_object, new_call_id};

const TOOL_CALL: (&str, &str) = ("<tool_call>", "</tool_call>");
const FUNCTION: (&str, &str) = ("<function=", "</function>");
const PARAMETER: (&str, &str) = ("<parameter=", "</parameter>");

/// How calls begin in the common chat templates. Only the first two are read. The others are no answer either.
pub(super) const OPENINGS: [&str; 9] = [
    TOOL_CALL.0,
    FUNCTION.0,
    "<tool_calls>",
    "<function_calls>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<｜tool▁call",
    "<minimax:tool_call>",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonCall {
    name: String,
    #[serde(alias = "parameters")]
    arguments: Option<Box<RawValue>>,
}

impl JsonCall {
    fn into_call(self) -> ToolCall {
        let written = self.arguments.as_ref().map_or("{}", |arguments| arguments.get());
        // Some models put the arguments in a string, as OpenAI's format does.
        call(&self.name, serde_json::from_str(written).unwrap_or_else(|_| written.to_owned()))
    }
}

fn call(name: &str, arguments: String) -> ToolCall {
    ToolCall { id: new_call_id(), name: name.trim().to_owned(), arguments, echo: None }
}

/// The calls, if the text consists of nothing else and each is whole.
pub(super) fn read(text: &str, tools: &[Arc<ToolSpec>]) -> Option<Vec<ToolCall>> {
    let mut calls = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        // Models often leave out one of the two outer tags.
        let body = rest.strip_prefix(TOOL_CALL.0).unwrap_or(rest).trim_start();
        let (call, after) = match body.strip_prefix(FUNCTION.0) {
            Some(body) => function(body, tools)?,
            None => leading_json::<JsonCall>(body).map(|(call, after)| (call.into_call(), after))?,
        };
        calls.push(call);
        let after = after.trim_start();
        rest = after.strip_prefix(TOOL_CALL.1).unwrap_or(after).trim_start();
    }
    (calls.len() <= MAX_CALLS).then_some(calls)
}

/// A reply that is just the JSON of a call to a tool on offer.
pub(super) fn bare(text: &str, tools: &[Arc<ToolSpec>]) -> Option<ToolCall> {
    if tools.is_empty() || !is_json_object(text) {
        return None;
    }
    let call: JsonCall = serde_json::from_str(text).ok()?;
    (call.arguments.is_some() && tools.iter().any(|tool| tool.name == call.name)).then(|| call.into_call())
}

fn leading_json<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, &'a str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next()?.ok()?;
    Some((value, &text[values.byte_offset()..]))
}

/// `NAME>`, then one JSON object or a `<parameter=KEY>` for each argument, then the closing tag.
fn function<'a>(text: &'a str, tools: &[Arc<ToolSpec>]) -> Option<(ToolCall, &'a str)> {
    let (name, mut rest) = text.split_once('>')?;
    if let Some((arguments, after)) = leading_json::<&RawValue>(rest) {
        return Some((call(name, arguments.get().to_owned()), after.trim_start().strip_prefix(FUNCTION.1)?));
    }
    let schema =
        tools.iter().find(|tool| tool.name == name.trim()).map_or(&Value::Null, |tool| &tool.parameters);
    let mut fields = Vec::new();
    while let Some(parameter) = rest.trim_start().strip_prefix(PARAMETER.0) {
        let (key, body) = parameter.split_once('>')?;
        let (value, after) = body.split_once(PARAMETER.1)?;
        fields.push(format!(
            "{}:{}",
            Value::from(key.trim()),
            argument(value, &schema["properties"][key.trim()])
        ));
        rest = after;
    }
    Some((call(name, format!("{{{}}}", fields.join(","))), rest.trim_start().strip_prefix(FUNCTION.1)?))
}

/// An argument as JSON. This form has no quotes, so the tool's schema says whether `7` is a number or text.
fn argument(written: &str, schema: &Value) -> String {
    // The template puts each tag on a line of its own.
    let text = written.strip_prefix('\n').unwrap_or(written);
    let text = text.strip_suffix('\n').unwrap_or(text);
    let forms = ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten().chain([schema]);
    let mut types =
        forms.map(|form| &form["type"]).flat_map(|kind| kind.as_array().into_iter().flatten().chain([kind]));
    let is_text = schema.is_null() || types.any(|kind| kind == "string");
    match text.trim() {
        _ if is_text => Value::from(text).to_string(),
        // Python's spelling, which the templates themselves use.
        word @ ("True" | "False") => word.to_lowercase(),
        json if serde_json::from_str::<&RawValue>(json).is_ok() => json.to_owned(),
        _ => Value::from(text).to_string(),
    }
}
