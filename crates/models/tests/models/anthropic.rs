use serde_json::{Value, json};
use skillwire_models::{ChatRequest, Model, ModelError, ReplyFormat};
use skillwire_protocol::Usage;
use skillwire_testkit::{Answer, ScriptedModel};

use crate::support::*;

async fn claude(answers: impl Into<Vec<Answer>>) -> (ScriptedModel, Model) {
    scripted(json!({ "kind": "anthropic", "api_key": "sk-test" }), answers).await
}

fn thinking_then_calling() -> Answer {
    let start = |index: u8, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let delta =
        |index: u8, delta: Value| json!({ "type": "content_block_delta", "index": index, "delta": delta });
    let usage = json!({ "input_tokens": 4, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20, "output_tokens": 1 });
    events(&[
        json!({ "type": "message_start", "message": { "usage": usage } }),
        start(0, json!({ "type": "thinking", "thinking": "", "signature": "" })),
        delta(0, json!({ "type": "thinking_delta", "thinking": "hmm" })),
        delta(0, json!({ "type": "signature_delta", "signature": "sig" })),
        json!({ "type": "ping" }),
        json!({ "type": "something_new" }),
        start(1, json!({ "type": "text", "text": "" })),
        delta(1, json!({ "type": "text_delta", "text": "Looking." })),
        start(2, json!({ "type": "tool_use", "id": "a", "name": "get_weather", "input": {} })),
        delta(2, json!({ "type": "input_json_delta", "partial_json": "{\"city\":" })),
        delta(2, json!({ "type": "input_json_delta", "partial_json": "\"Oslo\"}" })),
        start(3, json!({ "type": "tool_use", "id": "b", "name": "get_weather", "input": {} })),
        json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" }, "usage": { "output_tokens": 9 } }),
        json!({ "type": "message_stop" }),
    ])
}

#[tokio::test]
async fn a_tool_round_keeps_its_thinking_and_marks_the_cache() {
    let (server, model) = claude([thinking_then_calling()]).await;
    let reply = ask(&model).await.unwrap();
    assert_eq!(
        reply.usage,
        Usage { cached_input_tokens: 100, cache_write_tokens: 20, ..Usage::unpriced(124, 9) }
    );
    let (messages, tools) = (after(reply), weather_tool());
    let request = ChatRequest {
        system: "Be brief.",
        messages: &messages,
        tools: &tools,
        temperature: Some(1.5),
        ..Default::default()
    };
    send(&model, request).await.unwrap();

    let cached = json!({ "type": "ephemeral" });
    let tool = &tools[0];
    let expected = json!({
        "model": "m", "max_tokens": 16384, "stream": true, "temperature": 1.0,
        "tools": [{ "name": tool.name, "description": tool.description, "input_schema": tool.parameters, "cache_control": cached }],
        "system": [{ "type": "text", "text": "Be brief.", "cache_control": cached }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "hi" }] },
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "hmm", "signature": "sig" },
                { "type": "text", "text": "Looking." },
                { "type": "tool_use", "id": "a", "name": "get_weather", "input": { "city": "Oslo" } },
                { "type": "tool_use", "id": "b", "name": "get_weather", "input": {} },
            ] },
            { "role": "user", "content": [
                { "type": "tool_result", "tool_use_id": "a", "content": "sunny", "is_error": false },
                { "type": "tool_result", "tool_use_id": "b", "content": "sunny", "is_error": false, "cache_control": cached },
            ] },
        ],
    });
    let sent = &server.requests()[1];
    assert_eq!(sent.body, expected);
    assert_eq!(sent.path, "/v1/messages");
    assert_eq!(["x-api-key", "anthropic-version"].map(|name| &sent.headers[name]), ["sk-test", "2023-06-01"]);
    assert!(!sent.headers.contains_key("authorization"));
}

#[tokio::test]
async fn thinking_that_is_no_longer_accepted_is_left_out() {
    let refusal = error(400, "messages.1.content.0: Invalid `signature` in `thinking` block");
    let (server, model) = claude([thinking_then_calling(), refusal, Answer::text("done")]).await;
    let (messages, tools) = (after(ask(&model).await.unwrap()), weather_tool());
    send(&model, ChatRequest { messages: &messages, tools: &tools, ..Default::default() }).await.unwrap();
    assert_eq!(server.requests()[2].body["messages"][1]["content"][0]["type"], "text");
}

#[tokio::test]
async fn without_tools_earlier_calls_become_text() {
    let (server, model) = claude([Answer::call("get_weather", json!({}))]).await;
    let messages = after(ask(&model).await.unwrap());
    send(&model, ChatRequest { messages: &messages, ..Default::default() }).await.unwrap();
    let sent = &server.requests()[1];
    assert!(!sent.body.to_string().contains("tool_use"));
    assert_eq!(sent.last_user(), "[Tool result]\nsunny");
}

#[tokio::test]
async fn a_schema_is_enforced_as_far_as_the_api_can() {
    let (server, model) = claude([Answer::text("{}")]).await;
    let bounded = json!({ "type": "object", "properties": { "n": { "type": "integer", "minimum": 1 } }, "required": ["n"] });
    let free = json!({ "type": "object", "properties": { "extra": { "type": "object" } } });
    for schema in [&bounded, &free] {
        send(&model, ChatRequest { format: ReplyFormat::Schema(schema), ..Default::default() })
            .await
            .unwrap();
    }
    let closed = json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"], "additionalProperties": false });
    let [first, second] = &server.requests()[..] else { panic!("two requests") };
    assert_eq!(first.body["output_config"], json!({ "format": { "type": "json_schema", "schema": closed } }));
    assert!(first.system().contains("minimum"));
    assert_eq!(second.body.get("output_config"), None);
}

#[tokio::test]
async fn an_overload_inside_the_stream_is_retried_and_a_refusal_is_not() {
    let overload = events(&[
        json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }),
    ]);
    let refusal = events(&[json!({ "type": "message_delta", "delta": { "stop_reason": "refusal" } })]);
    let (server, model) = claude([overload, refusal]).await;
    assert!(matches!(ask(&model).await, Err(ModelError::Declined { .. })));
    assert_eq!(server.count(), 2);
}
