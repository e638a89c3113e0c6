use std::collections::HashSet;

use serde_json::{Value, json};
use skillwire_models::{ChatRequest, Reply, ReplyFormat};
use skillwire_protocol::Usage;
use skillwire_testkit::Answer;

use crate::support::*;

fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta }] })
}

fn pieces(pieces: &[Value]) -> Answer {
    let deltas = pieces.iter().map(|piece| delta(json!({ "tool_calls": [piece] })));
    events(&deltas.chain([json!({ "choices": [{ "finish_reason": "stop" }] })]).collect::<Vec<_>>())
}

async fn reply_to(answer: Answer) -> Reply {
    let (_server, model) = scripted(json!({}), [answer]).await;
    ask(&model).await.unwrap()
}

#[tokio::test]
async fn recorded_streams_give_their_call_and_counts() {
    for (stream, input_tokens, output_tokens, cached_input_tokens) in [
        (include_str!("streams/llama-server.sse"), 245, 31, 139),
        (include_str!("streams/ollama.sse"), 175, 30, 0),
    ] {
        let reply = reply_to(Answer::raw(stream)).await;
        let [(name, arguments)] = calls(&reply)[..] else { panic!("{reply:?}") };
        assert_eq!(name, "get_weather");
        assert_eq!(serde_json::from_str::<Value>(arguments).unwrap(), json!({ "city": "Paris" }));
        assert_eq!(
            reply.usage,
            Usage { cached_input_tokens, ..Usage::unpriced(input_tokens, output_tokens) }
        );
    }
}

#[tokio::test]
async fn the_request_holds_the_conversation_and_its_settings() {
    let (server, model) = scripted(json!({}), [Answer::call("get_weather", json!({ "city": "Oslo" }))]).await;
    let messages = after(ask(&model).await.unwrap());
    let tools = weather_tool();
    let (temperature, max_tokens) = (Some(0.5), Some(7));
    let request = ChatRequest {
        system: "Be brief.",
        messages: &messages,
        tools: &tools,
        temperature,
        max_tokens,
        ..Default::default()
    };
    send(&model, request).await.unwrap();

    let call = json!({ "type": "function", "id": "call_1_0", "function": { "name": "get_weather", "arguments": "{\"city\":\"Oslo\"}" } });
    let expected = json!({
        "model": "m",
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "hi" },
            { "role": "assistant", "content": "", "tool_calls": [call] },
            { "role": "tool", "content": "sunny", "tool_call_id": "call_1_0" },
        ],
        "tools": [{ "type": "function", "function": *tools[0] }],
        "stream": true,
        "stream_options": { "include_usage": true },
        "temperature": 0.5,
        "max_tokens": 7,
    });
    assert_eq!(server.requests()[1].body, expected);
    assert_eq!(server.requests()[1].path, "/v1/chat/completions");
}

#[tokio::test]
async fn two_calls_are_two_however_they_are_streamed() {
    let piece = |row: &Value| json!({ "index": row[0], "id": row[1], "function": { "name": row[2], "arguments": row[3] } });
    let (one, two) = (r#"{"a":1}"#, r#"{"a":2}"#);
    let styles = [
        (
            "interleaved",
            json!([[0, "x", "get", ""], [1, "y", "get", ""], [0, null, null, one], [1, null, null, two]]),
        ),
        (
            "no index",
            json!([[null, "x", "get", "{\"a\""], [null, null, null, ":1}"], [null, "y", "get", two]]),
        ),
        ("one index", json!([[0, "x", "get", one], [0, "y", "get", two]])),
        ("no index and no id", json!([[null, "", "get", one], [null, "", "get", two]])),
        ("one id", json!([[0, "x", "get", one], [1, "x", "get", two]])),
        (
            "name repeated",
            json!([
                [0, "x", "get", "{\"a\":"],
                [0, "x", "get", "1}"],
                [0, "x", "get", ""],
                [1, "y", "get", two]
            ]),
        ),
        ("name in pieces", json!([[0, "x", "ge", null], [0, null, "t", one], [1, "y", "get", two]])),
        ("an id for each piece", json!([[0, "x", "get", ""], [0, "z", "", one], [1, "y", "get", two]])),
        ("objects", json!([[0, "x", "get", { "a": 1 }], [1, "y", "get", { "a": 2 }], [2, null, null, null]])),
    ];
    for (style, rows) in styles {
        let rows: Vec<_> = rows.as_array().unwrap().iter().map(piece).collect();
        let reply = reply_to(pieces(&rows)).await;
        assert_eq!(calls(&reply), [("get", one), ("get", two)], "{style}");
        let ids: HashSet<_> = reply.calls.iter().map(|call| &call.id).filter(|id| !id.is_empty()).collect();
        assert_eq!(ids.len(), 2, "{style}");
    }
}

#[tokio::test]
async fn a_reused_id_is_replaced_and_broken_arguments_are_not_sent_back() {
    let answer = pieces(&[json!({ "id": "call_0", "function": { "name": "get", "arguments": "{\"a\":" } })]);
    let (server, model) = scripted(json!({}), [answer]).await;
    let messages = after(ask(&model).await.unwrap());
    let second = send(&model, ChatRequest { messages: &messages, ..Default::default() }).await.unwrap();
    assert_eq!(calls(&second), [("get", "{\"a\":")]);
    assert_ne!(second.calls[0].id, "call_0");
    assert_eq!(server.requests()[1].body["messages"][1]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[tokio::test]
async fn signatures_and_reasoning_go_back_to_their_own_model_only() {
    let signature = json!({ "google": { "thought_signature": "abc" } });
    let thought = |text: &str, signature: Value| json!([{ "type": "reasoning.text", "index": 0, "text": text, "signature": signature }]);
    let answer = events(&[
        delta(
            json!({ "reasoning_content": "let me ", "reasoning_details": thought("let me ", Value::Null) }),
        ),
        delta(json!({ "reasoning_content": "see", "reasoning_details": thought("see", "s".into()) })),
        delta(
            json!({ "tool_calls": [{ "id": "x", "function": { "name": "get" }, "extra_content": signature }] }),
        ),
        json!({ "choices": [{ "finish_reason": "something new" }] }),
    ]);
    let (server, model) = scripted(json!({}), [answer]).await;
    let reply = ask(&model).await.unwrap();
    assert_eq!((reply.text.as_str(), calls(&reply)), ("", vec![("get", "{}")]));
    let messages = after(reply);
    for model in [model, model_of("other", &server.base_url(), json!({}), &[])] {
        send(&model, ChatRequest { messages: &messages, ..Default::default() }).await.unwrap();
    }
    let [_, own, other] = &server.requests()[..] else { panic!("three requests") };
    let turn = &own.body["messages"][1];
    assert_eq!(turn["tool_calls"][0]["extra_content"], signature);
    assert_eq!(turn["reasoning_content"], "let me see");
    assert_eq!(turn["reasoning_details"], thought("let me see", "s".into()));
    assert!(!other.body.to_string().contains("signature"));
}

#[tokio::test]
async fn a_server_that_neither_streams_nor_counts_still_works() {
    let whole =
        json!({ "choices": [{ "message": { "content": "twelve bytes" }, "finish_reason": "length" }] });
    let reply = reply_to(Answer::status(200, &whole.to_string())).await;
    assert_eq!((reply.text.as_str(), reply.truncated), ("twelve bytes", true));
    assert_eq!(reply.usage, Usage::unpriced(1, 3));
}

#[tokio::test]
async fn json_is_asked_for_in_the_best_way_that_the_server_accepts() {
    let refusal = error(400, "This response_format type is unavailable now");
    let (server, model) = scripted(json!({}), [refusal.clone(), refusal, Answer::text("{}")]).await;
    let schema = json!({ "type": "object" });
    send(&model, ChatRequest { format: ReplyFormat::Schema(&schema), ..Default::default() }).await.unwrap();
    let formats: Vec<_> =
        server.requests().iter().map(|request| request.body["response_format"].clone()).collect();
    let with_schema = json!({ "type": "json_schema", "json_schema": { "name": "reply", "schema": schema } });
    assert_eq!(formats, [with_schema, json!({ "type": "json_object" }), Value::Null]);
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.system().contains(r#"JSON Schema: {"type":"object"}"#))
    );
}

#[tokio::test]
async fn presets_get_their_own_dialect() {
    let server = server([Answer::text("{}")]).await;
    let tools = weather_tool();
    for name in ["openai", "ollama"] {
        let request = ChatRequest {
            max_tokens: Some(9),
            format: ReplyFormat::Json,
            tools: &tools,
            ..Default::default()
        };
        send(&model_of(name, &server.base_url(), json!({}), &[]), request).await.unwrap();
    }
    let sent = |at: usize| {
        ["max_tokens", "max_completion_tokens", "response_format"]
            .map(|key| server.requests()[at].body.get(key).is_some())
    };
    assert_eq!(sent(0), [false, true, true]);
    assert_eq!(sent(1), [true, false, false]);
}

#[tokio::test]
async fn rejected_settings_are_given_up_once_and_for_all() {
    let answers = [
        error(
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        ),
        error(400, "Unsupported value: 'temperature' does not support 0.2 with this model."),
        error(422, "stream_options: Extra inputs are not permitted"),
        Answer::text("fine"),
    ];
    let (server, model) = scripted(json!({}), answers).await;
    for _ in 0..2 {
        send(&model, ChatRequest { temperature: Some(0.2), max_tokens: Some(9), ..Default::default() })
            .await
            .unwrap();
    }
    assert_eq!(server.count(), 5);
    let messages = json!([{ "role": "user", "content": "hi" }]);
    assert_eq!(
        server.requests()[4].body,
        json!({ "model": "m", "messages": messages, "stream": true, "max_completion_tokens": 9 })
    );
}

#[tokio::test]
async fn reasoning_is_turned_off_only_where_it_rules_out_tools() {
    let message = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions.";
    let (server, model) = scripted(json!({}), [error(400, message), Answer::text("fine")]).await;
    send(&model, ChatRequest { tools: &weather_tool(), ..Default::default() }).await.unwrap();
    ask(&model).await.unwrap();
    let efforts: Vec<_> =
        server.requests().iter().map(|request| request.body["reasoning_effort"].clone()).collect();
    assert_eq!(efforts, [Value::Null, "none".into(), Value::Null]);
}
