//! A request's body, borrowed from the conversation.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use skillwire_protocol::{Content, ContentPart, InlineFile};

use super::{THINKING, schema};
use crate::{
    Message, ReplyFormat,
    draft::{echo, replayed_arguments},
    remote::Call,
    sight::{Medium, base64},
};

/// The API requires a limit, and thinking counts against it.
const DEFAULT_MAX_TOKENS: u32 = 16_384;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    max_tokens: u32,
    stream: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Cacheable<Tool<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Cacheable<Block<'a>>>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
}

/// A part of the prompt at which a cached prefix can end.
#[derive(Serialize)]
struct Cacheable<T> {
    #[serde(flatten)]
    part: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct CacheControl {}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Cacheable<Block<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: Cow<'a, str>,
    },
    Image {
        source: Source<'a>,
    },
    Document {
        source: Source<'a>,
    },
    ToolUse {
        id: String,
        name: &'a str,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: String,
        content: Output<'a>,
        is_error: bool,
    },
    #[serde(untagged)]
    Thinking(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Text(Cow<'a, str>),
    Mixed(Vec<Block<'a>>),
}

impl<'a> Body<'a> {
    pub fn new(call: Call<'a>) -> serde_json::Result<Self> {
        let Call { request, quirks, .. } = call;
        let tools = request.tools.iter().map(|tool| Tool {
            name: &tool.name,
            description: &tool.description,
            input_schema: &tool.parameters,
        });
        let mut tools: Vec<_> = tools.map(Cacheable::from).collect();
        let mut system: Vec<_> = text(request.instructions()).map(Cacheable::from).into_iter().collect();
        let mut messages = turns(call)?;

        // The cache holds prefixes, in the order tools, system, messages, and a request may mark four. Writing to it
        // costs extra, so the last message is only marked when the conversation is likely to go on.
        if request.settled == [0, 0] {
            cache_up_to(&mut tools);
        }
        cache_up_to(&mut system);
        let goes_on = !tools.is_empty() || messages.len() > 1;
        if let Some(last) = messages.last_mut().filter(|_| goes_on) {
            cache_up_to(&mut last.content);
        }

        let schema = match request.format {
            ReplyFormat::Schema(schema) if !quirks.no_schema => schema::enforceable(schema),
            _ => None,
        };
        Ok(Self {
            model: call.id,
            max_tokens: request.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            stream: true,
            tools,
            system,
            messages,
            // Skills use OpenAI's range, which goes up to 2.
            temperature: request
                .temperature
                .filter(|_| !quirks.lasting.no_temperature)
                .map(|value| value.min(1.0)),
            output_config: schema
                .map(|schema| json!({ "format": { "type": "json_schema", "schema": schema } })),
        })
    }
}

impl<T> From<T> for Cacheable<T> {
    fn from(part: T) -> Self {
        Self { part, cache_control: None }
    }
}

fn cache_up_to<T>(parts: &mut [Cacheable<T>]) {
    if let Some(last) = parts.last_mut() {
        last.cache_control = Some(CacheControl {});
    }
}

/// Neighbours of one role are joined, since the results of parallel calls must share a message.
fn turns(call: Call<'_>) -> serde_json::Result<Vec<Turn<'_>>> {
    let mut turns: Vec<Turn> = Vec::new();
    for (at, message) in call.request.messages.iter().enumerate() {
        if let Some(last) = turns.last_mut().filter(|_| call.request.settled.contains(&at)) {
            cache_up_to(&mut last.content);
        }
        let (role, blocks) = blocks(call, message)?;
        let blocks = blocks.into_iter().map(Cacheable::from);
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(blocks),
            _ if blocks.len() == 0 => {}
            _ => turns.push(Turn { role, content: blocks.collect() }),
        }
    }
    // Results must come first in their message, also before the files of a call that failed.
    for turn in &mut turns {
        turn.content.sort_by_key(|block| !matches!(block.part, Block::ToolResult { .. }));
    }
    Ok(turns)
}

fn blocks<'a>(call: Call<'a>, message: &'a Message) -> serde_json::Result<(&'static str, Vec<Block<'a>>)> {
    // Tool blocks are only valid in a request that defines tools.
    let has_tools = !call.request.tools.is_empty();
    let has_files = message.files().next().is_some();
    Ok(match message {
        Message::User(content) if has_files => ("user", parts(content)),
        Message::Tool { call, output, ok } if has_tools => {
            let content = match output.text() {
                // The API takes only text in a result that is an error.
                _ if has_files && *ok => Output::Mixed(parts(output)),
                text if text.is_empty() => Output::Text("(no output)".into()),
                text => Output::Text(text),
            };
            let result = Block::ToolResult { tool_use_id: call_id(call), content, is_error: !ok };
            ("user", [result].into_iter().chain(output.files().filter(|_| !ok).map(file)).collect())
        }
        Message::Assistant { text: said, calls } if has_tools => {
            let turn = calls
                .first()
                .and_then(|first| echo(first, call.name, "turn"))
                .filter(|_| !call.quirks.no_echo);
            let thinking = turn.and_then(|turn| turn.get(THINKING)?.as_array()).into_iter().flatten();
            let mut blocks: Vec<_> = thinking.map(Block::Thinking).chain(text(said.into())).collect();
            for made in calls {
                let input = serde_json::from_str(replayed_arguments(made))?;
                blocks.push(Block::ToolUse { id: call_id(&made.id), name: &made.name, input });
            }
            ("assistant", blocks)
        }
        _ => {
            let (role, prose) = message.as_prose();
            (role, text(prose).into_iter().chain(message.files().map(file)).collect())
        }
    })
}

fn parts(content: &Content) -> Vec<Block<'_>> {
    let blocks = content.0.iter().filter_map(|part| match part {
        ContentPart::Text(words) => text(words.into()),
        ContentPart::File(inline) => Some(file(inline)),
    });
    blocks.collect()
}

fn file(file: &InlineFile) -> Block<'_> {
    let source = Source { media_type: &file.media_type, data: base64(file) };
    match Medium::of(file) {
        Medium::Images => Block::Image { source },
        Medium::Pdfs => Block::Document { source },
    }
}

/// The API rejects a blank text block.
fn text(text: Cow<'_, str>) -> Option<Block<'_>> {
    (!text.trim().is_empty()).then_some(Block::Text { text })
}

/// Another provider may have made the id, with characters that this one rejects.
fn call_id(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
