//! One turn as the events of each wire format: its content, and the events that finish it.

use serde_json::{Value, json};

#[derive(Debug, Clone, Default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<(String, Value)>,
    pub truncated: bool,
    pub usage: Option<Value>,
}

impl Turn {
    fn reason<'a>(&self, [ended, called, truncated]: [&'a str; 3]) -> &'a str {
        match (self.truncated, self.calls.is_empty()) {
            (true, _) => truncated,
            (false, true) => ended,
            (false, false) => called,
        }
    }
}

/// Arguments arrive in pieces, as they do from a real model.
fn pieces(arguments: &Value) -> Vec<String> {
    arguments.to_string().split_inclusive(':').map(str::to_owned).collect()
}

pub fn openai(turn: &Turn, number: usize) -> (Vec<String>, Vec<String>) {
    let event = |data: Value| format!("data: {data}\n\n");
    let delta =
        |delta: Value| event(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] }));
    let mut content = vec![delta(json!({ "role": "assistant", "content": "" }))];
    content.extend(turn.text.split_inclusive(' ').map(|word| delta(json!({ "content": word }))));
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let id = format!("call_{number}_{index}");
        let opening = json!({ "index": index, "id": id, "type": "function", "function": { "name": name } });
        let rest = pieces(arguments)
            .into_iter()
            .map(|piece| json!({ "index": index, "function": { "arguments": piece } }));
        content.extend([opening].into_iter().chain(rest).map(|call| delta(json!({ "tool_calls": [call] }))));
    }
    let usage = turn.usage.clone().unwrap_or_else(|| json!({ "prompt_tokens": 10, "completion_tokens": 5 }));
    let reason = turn.reason(["stop", "tool_calls", "length"]);
    let finish = vec![
        event(json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })),
        event(json!({ "choices": [], "usage": usage })),
        "data: [DONE]\n\n".to_owned(),
    ];
    (content, finish)
}

pub fn anthropic(turn: &Turn, number: usize) -> (Vec<String>, Vec<String>) {
    let event = |kind: &str, mut data: Value| {
        data["type"] = kind.into();
        format!("event: {kind}\ndata: {data}\n\n")
    };
    let mut blocks: Vec<(Value, Vec<Value>)> = Vec::new();
    if !turn.text.is_empty() {
        let words = turn.text.split_inclusive(' ').map(|word| json!({ "type": "text_delta", "text": word }));
        blocks.push((json!({ "type": "text", "text": "" }), words.collect()));
    }
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let block =
            json!({ "type": "tool_use", "id": format!("toolu_{number}_{index}"), "name": name, "input": {} });
        let deltas = pieces(arguments)
            .into_iter()
            .map(|piece| json!({ "type": "input_json_delta", "partial_json": piece }));
        blocks.push((block, deltas.collect()));
    }
    let usage = json!({ "input_tokens": 10, "output_tokens": 1 });
    let mut content =
        vec![event("message_start", json!({ "message": { "role": "assistant", "usage": usage } }))];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        content.push(event("content_block_start", json!({ "index": index, "content_block": block })));
        content.extend(
            deltas
                .iter()
                .map(|delta| event("content_block_delta", json!({ "index": index, "delta": delta }))),
        );
        content.push(event("content_block_stop", json!({ "index": index })));
    }
    let reason = turn.reason(["end_turn", "tool_use", "max_tokens"]);
    let finish = vec![
        event(
            "message_delta",
            json!({ "delta": { "stop_reason": reason }, "usage": { "output_tokens": 5 } }),
        ),
        event("message_stop", json!({})),
    ];
    (content, finish)
}
