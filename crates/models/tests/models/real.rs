//! Real models. These check that they can be called, not the quality of the answers.

use serde_json::{Value, json};
use skillwire_models::{ChatRequest, Message, Model, ModelError, ReplyFormat};
use skillwire_protocol::ToolCall;

use crate::support::*;

async fn answers_and_respects_limits(model: &Model) {
    let question = [Message::User("What is the capital of France?".into())];
    let request = ChatRequest {
        messages: &question,
        temperature: Some(0.0),
        max_tokens: Some(20),
        ..Default::default()
    };
    let reply = send(model, request).await.unwrap();
    assert!(reply.text.contains("Paris") && reply.usage.input_tokens > 10, "{reply:?}");

    let reply = send(model, ChatRequest { max_tokens: Some(2), ..request }).await.unwrap();
    assert_eq!((reply.truncated, reply.usage.output_tokens), (true, 2));

    let long = [Message::User("word ".repeat(10_000).into())];
    let outcome = send(model, ChatRequest { messages: &long, ..request }).await;
    assert!(matches!(outcome, Err(ModelError::ContextOverflow { .. })), "{outcome:?}");
    assert_eq!(model.context_window(), 4096);
}

#[cfg(feature = "local-models")]
#[tokio::test]
#[ignore = "downloads the starter model"]
async fn the_starter_model() {
    answers_and_respects_limits(&models(json!({}), &[]).unwrap().resolve(None).unwrap()).await;
}

#[tokio::test]
#[ignore = "needs llama-server with SmolLM2, a context of 4096 and a template for tools, at SKILLWIRE_TEST_LLAMA_URL"]
async fn llama_server() {
    let url = std::env::var("SKILLWIRE_TEST_LLAMA_URL").expect("SKILLWIRE_TEST_LLAMA_URL");
    for kind in KINDS {
        let config = json!({ "providers": { "llama.cpp": { "kind": kind, "base_url": url } } });
        let model = models(config, &[]).unwrap().resolve(None).unwrap();
        answers_and_respects_limits(&model).await;

        // A model this small calls a tool only after two examples.
        let question = |city: &str| Message::User(format!("What is the weather in {city}?").into());
        let example = |city: &str| {
            let arguments = format!("{{\"city\": \"{city}\"}}");
            let call = ToolCall { id: city.into(), name: "get_weather".into(), arguments, echo: None };
            Message::Assistant { text: String::new(), calls: vec![call] }
        };
        let messages =
            [question("Oslo"), example("Oslo"), question("Lima"), example("Lima"), question("Paris")];
        let base = ChatRequest { temperature: Some(0.0), max_tokens: Some(60), ..Default::default() };
        let reply =
            send(&model, ChatRequest { messages: &messages, tools: &weather_tool(), ..base }).await.unwrap();
        assert_eq!(reply.calls[0].name, "get_weather");
        assert_eq!(
            serde_json::from_str::<Value>(&reply.calls[0].arguments).unwrap(),
            json!({ "city": "Paris" })
        );

        if kind == "openai" {
            let schema = json!({ "type": "object", "properties": { "ok": { "type": "boolean" } }, "required": ["ok"], "additionalProperties": false });
            let reply =
                send(&model, ChatRequest { format: ReplyFormat::Schema(&schema), ..base }).await.unwrap();
            assert!(reply.text.contains("\"ok\""), "{reply:?}");
        }
    }
}
