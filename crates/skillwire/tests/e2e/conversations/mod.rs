//! What a model is sent of a conversation.

mod compaction;
mod prefix;
mod real_model;
mod records;
mod staying;
mod steering;
mod transcript;

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, Recorded, ScriptedModel, events, eventually};

use crate::support::*;

/// Makes the calls that the message lists as `[[tool, arguments], …]`, one in each round, and then answers.
fn obey(request: &Recorded) -> Answer {
    if request.is_for_summary() {
        return Answer::text("A summary by the model.");
    }
    let calls: Vec<(String, Value)> = serde_json::from_str(&request.last_user()).unwrap_or_default();
    match calls.into_iter().nth(request.new_results().len()) {
        Some((tool, arguments)) => Answer::call(&tool, arguments),
        None => Answer::text(format!("{} has answered.", speaker(request))),
    }
}

/// A home whose model has a window of so many tokens.
async fn with_window(
    tokens: u32,
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (Home, ScriptedModel) {
    let (home, model) = (home(), ScriptedModel::start(script).await);
    let provider = json!({ "base_url": model.base_url(), "retries": 0, "context_window": tokens });
    home.configure(&model.base_url(), &format!("  small: {provider}\n{AUTONOMOUS}"));
    home.write("config.yaml", home.read("config.yaml").replace("test:model", "small:model"));
    skill(&home, "worker", "tools: [read_file, write_file]");
    (home, model)
}

fn message(text: impl ToString) -> Value {
    json!({ "message": text.to_string(), "conversation": "c" })
}

/// The turn, once it has ended or waits.
async fn say(app: &App, text: impl ToString) -> Value {
    app.run(message(text)).await
}

async fn begin(app: &App, text: impl ToString) -> Value {
    app.post("/api/runs", message(text)).await
}

fn last(model: &ScriptedModel) -> Recorded {
    model.requests().pop().unwrap()
}

fn read(path: &str) -> Value {
    json!(["read_file", { "path": path }])
}

fn lines(name: &str, bytes: usize) -> String {
    (0..bytes / 25).map(|number| format!("{name:>8} line {number:>10}\n")).collect()
}
