//! A request's body, borrowed from the conversation.

use serde::Serialize;
use serde_json::{Map, Value, json};
use skillwire_protocol::{ToolCall, ToolSpec};

use super::parts::{Part, Parts};
use crate::{
    Message, ReplyFormat,
    draft::{echo, replayed_arguments},
    remote::Call,
};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    /// OpenAI rejects an empty list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<&'a ToolSpec>>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'static str>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize, Default)]
struct Turn<'a> {
    role: &'static str,
    content: Parts<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<EarlierCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(flatten)]
    echo: Option<&'a Map<String, Value>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<T> {
    function: T,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct EarlierCall<'a> {
    id: &'a str,
    function: Invocation<'a>,
    #[serde(flatten)]
    echo: Option<&'a Map<String, Value>>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> Body<'a> {
    pub fn new(call: Call<'a>) -> Self {
        let request = call.request;
        let quirks = call.quirks.lasting;
        let system = Some(request.instructions()).filter(|text| !text.is_empty());
        let system =
            system.map(|text| Turn { role: "system", content: Parts::Text(text), ..Turn::default() });
        Self {
            model: call.id,
            messages: system.into_iter().chain(turns(call)).collect(),
            tools: request.tools.iter().map(|tool| Function { function: &**tool }).collect(),
            stream: true,
            stream_options: (!quirks.no_stream_options).then_some(StreamOptions { include_usage: true }),
            temperature: request.temperature.filter(|_| !quirks.no_temperature),
            max_tokens: request.max_tokens.filter(|_| !quirks.completion_tokens),
            max_completion_tokens: request.max_tokens.filter(|_| quirks.completion_tokens),
            response_format: response_format(call),
            reasoning_effort: (quirks.tools_without_reasoning && !request.tools.is_empty()).then_some("none"),
        }
    }
}

/// A tool's message takes only text, and nothing may come between the results of one round. So their files follow
/// the last of them.
fn turns(call: Call<'_>) -> Vec<Turn<'_>> {
    let messages = call.request.messages;
    let (mut turns, mut files) = (Vec::<Turn>::with_capacity(messages.len()), Vec::new());
    for (at, message) in messages.iter().enumerate() {
        let turn = turn(call, message);
        match (turns.last_mut(), turn) {
            // The templates of models with no tools want the roles to take turns.
            (
                Some(Turn { role: "user", content: Parts::Text(earlier), .. }),
                Turn { role: "user", content: Parts::Text(text), .. },
            ) => earlier.to_mut().extend(["\n\n", &text]),
            (_, turn) => turns.push(turn),
        }
        if let Message::Tool { call: id, output, .. } = message {
            files.extend(output.files().flat_map(|file| Part::from_tool(id, file, call.provider)));
        }
        if !files.is_empty() && !matches!(messages.get(at + 1), Some(Message::Tool { .. })) {
            turns.push(Turn {
                role: "user",
                content: Parts::Mixed(std::mem::take(&mut files)),
                ..Turn::default()
            });
        }
    }
    turns
}

fn turn<'a>(call: Call<'a>, message: &'a Message) -> Turn<'a> {
    let plain = |role| Turn { role, content: Parts::Text(message.text()), ..Turn::default() };
    let earlier = |made: &'a ToolCall| EarlierCall {
        id: &made.id,
        function: Invocation { name: &made.name, arguments: replayed_arguments(made) },
        echo: echo(made, call.name, "call"),
    };
    match message {
        Message::User(content) => {
            Turn { role: "user", content: Parts::of(content, call.provider), ..Turn::default() }
        }
        _ if !call.calls_tools => {
            let (role, prose) = message.as_prose();
            Turn { role, content: Parts::Text(prose), ..Turn::default() }
        }
        Message::Tool { call, .. } => Turn { tool_call_id: Some(call), ..plain("tool") },
        Message::Assistant { calls, .. } => Turn {
            tool_calls: calls.iter().map(earlier).collect(),
            echo: calls
                .first()
                .and_then(|first| echo(first, call.name, "turn"))
                .filter(|_| !call.quirks.no_echo),
            ..plain("assistant")
        },
    }
}

fn response_format(Call { provider, request, quirks, .. }: Call) -> Option<Value> {
    let blocks_tools =
        !request.tools.is_empty() && provider.preset.is_some_and(|preset| !preset.format_with_tools);
    match request.format {
        _ if quirks.no_format || blocks_tools => None,
        ReplyFormat::Text => None,
        ReplyFormat::Schema(schema) if !quirks.no_schema => {
            let mut format = json!({ "name": "reply", "schema": schema });
            if is_choice(schema) {
                format["strict"] = true.into();
            }
            Some(json!({ "type": "json_schema", "json_schema": format }))
        }
        // JSON mode forces an object.
        ReplyFormat::Schema(schema) if schema["type"] != "object" => None,
        ReplyFormat::Schema(_) | ReplyFormat::Json => Some(json!({ "type": "json_object" })),
    }
}

/// OpenAI enforces a schema only with `strict`, which takes a subset of JSON Schema. A choice among words is in it.
fn is_choice(schema: &Value) -> bool {
    let Some((name, field)) = schema["properties"].as_object().and_then(|fields| fields.iter().next()) else {
        return false;
    };
    let choice = json!({ "type": "string", "enum": field["enum"] });
    *schema
        == json!({ "type": "object", "properties": { name: choice }, "required": [name], "additionalProperties": false })
}
