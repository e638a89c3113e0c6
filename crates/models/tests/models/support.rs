use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use skillwire_models::{ChatRequest, Message, Model, ModelError, Models, ModelsConfig, Reply};
use skillwire_protocol::ToolSpec;
use skillwire_testkit::{Answer, ScriptedModel};

pub const KINDS: [&str; 2] = ["openai", "anthropic"];

pub fn lookup(variables: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> + Sync {
    move |name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| (*value).to_owned())
}

/// From the keys `model`, `providers` and `aliases`, with only these variables set.
pub fn models(config: Value, variables: &[(&str, &str)]) -> Result<Models, ModelError> {
    let part = |key: &str| config.get(key).cloned().unwrap_or(json!({}));
    let config = ModelsConfig {
        model: config["model"].as_str().map(str::to_owned),
        providers: serde_json::from_value(part("providers")).unwrap(),
        aliases: serde_json::from_value(part("aliases")).unwrap(),
        offline: false,
    };
    Models::with_env(config, Arc::new(|_| {}), &lookup(variables))
}

/// The model `m` of a provider with this name and these settings.
pub fn model_of(name: &str, url: &str, mut settings: Value, variables: &[(&str, &str)]) -> Model {
    settings["base_url"] = url.into();
    let config = json!({ "model": format!("{name}:m"), "providers": { name: settings } });
    models(config, variables).unwrap().resolve(None).unwrap()
}

/// A server that gives these answers in turn and then repeats the last.
pub async fn server(answers: impl Into<Vec<Answer>>) -> ScriptedModel {
    let (answers, next) = (answers.into(), AtomicUsize::new(0));
    ScriptedModel::start(move |_| answers[next.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone())
        .await
}

pub async fn scripted(settings: Value, answers: impl Into<Vec<Answer>>) -> (ScriptedModel, Model) {
    let server = server(answers).await;
    let model = model_of("local", &server.base_url(), settings, &[]);
    (server, model)
}

/// Sends "hi" unless the request has messages, and checks that the streamed text is the reply's.
pub async fn send(model: &Model, request: ChatRequest<'_>) -> Result<Reply, ModelError> {
    let greeting = [Message::User("hi".into())];
    let messages = if request.messages.is_empty() { &greeting } else { request.messages };
    let mut streamed = String::new();
    let reply = model.chat(&ChatRequest { messages, ..request }, &mut |text| streamed.push_str(text)).await?;
    assert_eq!(streamed, reply.text);
    Ok(reply)
}

pub async fn ask(model: &Model) -> Result<Reply, ModelError> {
    send(model, ChatRequest::default()).await
}

/// An event stream with these values as its data.
pub fn events(values: &[Value]) -> Answer {
    Answer::raw(values.iter().map(|value| format!("data: {value}\n\n")).collect::<String>())
}

pub fn error(status: u16, message: &str) -> Answer {
    Answer::status(status, &json!({ "error": { "message": message, "code": status } }).to_string())
}

pub fn weather_tool() -> [Arc<ToolSpec>; 1] {
    let parameters = json!({
        "type": "object",
        "properties": { "city": { "type": "string", "maxLength": 20 } },
        "required": ["city"],
        "additionalProperties": false,
    });
    [Arc::new(ToolSpec {
        name: "get_weather".into(),
        description: "Get the weather for a city".into(),
        parameters,
    })]
}

/// A conversation that goes on after this reply, with a result for each of its calls.
pub fn after(reply: Reply) -> Vec<Message> {
    let result = |id: &String| Message::Tool { call: id.clone(), output: "sunny".into(), ok: true };
    let results: Vec<_> = reply.calls.iter().map(|call| result(&call.id)).collect();
    [vec![Message::User("hi".into()), Message::Assistant { text: reply.text, calls: reply.calls }], results]
        .concat()
}

pub fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    reply.calls.iter().map(|call| (call.name.as_str(), call.arguments.as_str())).collect()
}

#[track_caller]
pub fn assert_says(error: &ModelError, phrases: &[&str]) {
    let message = error.to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?} in: {message}");
}
