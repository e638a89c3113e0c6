//! Images and PDFs on their way to each provider.

use serde_json::{Value, json};
use skillwire_models::{ChatRequest, Message, Model, ModelError, Reply};
use skillwire_protocol::{Content, ContentPart, InlineFile, ToolCall, ToolSpec};
use skillwire_testkit::{Answer, ScriptedModel};

use crate::support::*;

const PNG: &str = "image/png";
const PDF: &str = "application/pdf";

fn with(text: &str, media_types: &[&str]) -> Content {
    let file = |media_type: &&str| {
        let media_type = (*media_type).to_owned();
        ContentPart::File(InlineFile { name: "f".into(), media_type, bytes: b"abc"[..].into(), tokens: 1 })
    };
    Content([ContentPart::Text(text.into())].into_iter().chain(media_types.iter().map(file)).collect())
}

async fn show(model: &Model, media_types: &[&str]) -> Result<Reply, ModelError> {
    send(
        model,
        ChatRequest { messages: &[Message::User(with("see", media_types))], ..ChatRequest::default() },
    )
    .await
}

/// The messages that are sent of a round with a result that has an image, and one that failed and has another.
async fn round(kind: &str) -> Value {
    let (server, model) = scripted(json!({ "kind": kind }), [Answer::text("ok")]).await;
    let call = |id: &str| ToolCall { id: id.into(), name: "look".into(), arguments: "{}".into(), echo: None };
    let messages = [
        Message::User(with("see", &[PDF])),
        Message::Assistant { text: String::new(), calls: vec![call("a"), call("b")] },
        Message::Tool { call: "a".into(), output: with("failed", &[PNG]), ok: false },
        Message::Tool { call: "b".into(), output: with("shot", &[PNG]), ok: true },
    ];
    let tools = [ToolSpec { name: "look".into(), description: String::new(), parameters: json!({}) }.into()];
    send(&model, ChatRequest { messages: &messages, tools: &tools, ..ChatRequest::default() }).await.unwrap();
    server.requests()[0].body["messages"].clone()
}

#[tokio::test]
async fn openai_gets_the_files_of_results_after_the_whole_round() {
    let messages = round("openai").await;
    let pdf = json!({ "type": "file", "file": { "filename": "f", "file_data": "data:application/pdf;base64,YWJj" } });
    assert_eq!(messages[0]["content"], json!([{ "type": "text", "text": "see" }, pdf]));
    assert_eq!(messages[2], json!({ "role": "tool", "content": "failed", "tool_call_id": "a" }));
    assert_eq!(messages[3], json!({ "role": "tool", "content": "shot", "tool_call_id": "b" }));
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,YWJj" } });
    let label =
        |id| json!({ "type": "text", "text": format!("[\"f\", from the result of the tool call {id}]") });
    assert_eq!(messages[4], json!({ "role": "user", "content": [label("a"), image, label("b"), image] }));
}

#[tokio::test]
async fn anthropic_gets_them_inside_a_result_unless_it_is_an_error() {
    let messages = round("anthropic").await;
    let block = |kind, media_type| json!({ "type": kind, "source": { "type": "base64", "media_type": media_type, "data": "YWJj" } });
    assert_eq!(messages[0]["content"][1], block("document", PDF));
    let results = &messages[2]["content"];
    assert_eq!(results[0]["content"], "failed");
    assert_eq!(results[1]["content"], json!([{ "type": "text", "text": "shot" }, block("image", PNG)]));
    assert_eq!(results[2]["source"], block("image", PNG)["source"]);
}

#[tokio::test]
async fn a_refusal_rules_out_only_what_it_names() {
    for (status, message, sees_and_reads) in [
        (400, "Invalid content type. image_url is only supported by certain models.", (false, true)),
        (500, "image input is not supported - hint: you may need to provide the mmproj", (false, true)),
        (404, "No endpoints found that support image input", (false, true)),
        (400, "qwen3 is not a multimodal model", (false, true)),
        (400, "Invalid content part type: file", (true, false)),
        (400, "Invalid value: file. Supported values are: 'text','image_url'", (true, false)),
        (400, "You uploaded an unsupported image. Please make sure your image is valid.", (true, true)),
    ] {
        let refusal = Answer::status(status, &json!({ "error": { "message": message } }).to_string());
        let (server, model) = scripted(json!({ "pdfs": true }), [refusal]).await;
        let error = show(&model, &[PNG, PDF]).await.unwrap_err();
        assert_eq!((model.sees_images(), model.reads_pdfs()), sees_and_reads, "{message}");
        assert_eq!(
            matches!(error, ModelError::FilesUnsupported { .. }),
            sees_and_reads != (true, true),
            "{error}"
        );
        assert_eq!(server.count(), 1);
    }
}

#[test]
fn settings_and_presets_say_what_is_assumed() {
    for (name, settings, expected) in [
        ("local", json!({}), (true, false)),
        ("openai", json!({}), (true, true)),
        ("openrouter", json!({ "images": false }), (false, false)),
    ] {
        let model = model_of(name, "http://127.0.0.1:9/v1", settings, &[]);
        assert_eq!((model.sees_images(), model.reads_pdfs()), expected, "{name}");
    }
}

#[tokio::test]
async fn ollama_is_asked_once_whether_a_model_has_vision() {
    for (capability, paths) in [("tools", 1), ("vision", 3)] {
        let server = ScriptedModel::start(move |request| match request.path.as_str() {
            "/api/show" => {
                Answer::status(200, &json!({ "capabilities": ["completion", capability] }).to_string())
            }
            _ => Answer::text("ok"),
        })
        .await;
        let model = model_of("ollama", &server.base_url(), json!({}), &[]);
        match show(&model, &[PNG]).await {
            Ok(_) => drop(show(&model, &[PNG]).await.unwrap()),
            Err(error) => assert!(matches!(error, ModelError::FilesUnsupported { .. }), "{error}"),
        }
        assert_eq!((model.sees_images(), server.count()), (capability == "vision", paths));
    }
}
