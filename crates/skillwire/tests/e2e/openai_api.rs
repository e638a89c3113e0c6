//! The OpenAI-compatible routes.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home};

use crate::support::*;

const PATH: &str = "/v1/chat/completions";
const TWO_STAGES: &str = "stages: [{ id: a, skill: planner }, { id: b, skill: summarizer, after: [a] }]";

fn asking(model: &str, message: &str) -> Value {
    json!({ "model": model, "messages": [{ "role": "user", "content": message }] })
}

async fn streamed(app: &App, mut request: Value) -> String {
    request["stream"] = true.into();
    let body =
        app.request(reqwest::Method::POST, PATH).json(&request).send().await.unwrap().text().await.unwrap();
    assert!(body.ends_with("data: [DONE]\n\n"));
    let chunks = body.lines().filter_map(|line| line.strip_prefix("data: ")?.parse::<Value>().ok());
    chunks.filter_map(|chunk| chunk["choices"][0]["delta"]["content"].as_str().map(str::to_owned)).collect()
}

#[tokio::test]
async fn a_stream_holds_the_same_answer_as_a_whole_reply() {
    let (home, _model) = scripted("", |request| match &*speaker(request) {
        "assistant" => Answer::call("activate_skill", json!({ "name": "planner", "then": ["summarizer"] })),
        "strict" => Answer::text("```json\n{ \"a\": 1 }\n```"),
        name => Answer::text(format!("From {name}.")),
    })
    .await;
    skill(&home, "strict", "output_format: json");
    home.write("pipelines/p.yaml", TWO_STAGES);
    let app = home.start().await;
    for (model, message, answer) in [
        ("constellation", "plan and shorten", "From summarizer."),
        ("constellation", "/plan x", "From planner."),
        ("skill/strict", "x", r#"{"a":1}"#),
        ("pipeline/p", "x", "From summarizer."),
    ] {
        assert_eq!(app.post(PATH, asking(model, message)).await["choices"][0]["message"]["content"], answer);
        assert_eq!(streamed(&app, asking(model, message)).await, answer);
    }
}

#[tokio::test]
async fn the_clients_own_history_and_instructions_reach_the_model() {
    let (home, model) = scripted("", wrap).await;
    let messages = json!([
        { "role": "system", "content": "Answer in Welsh." },
        { "role": "user", "content": "first" },
        { "role": "assistant", "content": "noted" },
        { "role": "user", "content": [{ "type": "text", "text": "/plan second" }] },
    ]);
    home.start().await.post(PATH, json!({ "model": "constellation", "messages": messages })).await;
    let request = &model.requests()[0];
    assert!(request.system().contains("Answer in Welsh."));
    let said: Vec<&str> =
        request.body["messages"].as_array().unwrap()[1..].iter().map(|m| text(&m["content"])).collect();
    assert_eq!(said, ["first", "noted", "second"]);
}

#[tokio::test]
async fn hanging_up_cancels_the_run() {
    let (home, model) = scripted("", |_| Answer::text("Half").stall()).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    tokio::select! {
        _ = app.post(PATH, asking("skill/planner", "x")) => panic!("the model never finishes"),
        () = model.received(1) => {}
    }
    assert_eq!(socket.until("run.finished").await["status"], "cancelled");
}

#[tokio::test]
#[ignore = "needs a Python with the openai package at SKILLWIRE_TEST_PYTHON"]
async fn the_official_python_client() {
    let (home, model) =
        scripted(
            "",
            |request| if request.last_user() == "fail" { Answer::status(400, "no") } else { wrap(request) },
        )
        .await;
    home.write("pipelines/p.yaml", TWO_STAGES);
    let app = home.start().await;
    let mut python = tokio::process::Command::new(std::env::var("SKILLWIRE_TEST_PYTHON").unwrap());
    python.env_clear().args(["-c", include_str!("openai_client.py"), &format!("{}/v1", app.url), &app.token]);
    let printed = Home::finish(python).await;
    assert_eq!(printed.code, Some(0), "{}", printed.stderr);
    assert_eq!(model.count(), 6, "the client must not repeat a failed run");
}

#[tokio::test]
async fn a_reply_that_was_cut_at_its_limit_says_so() {
    let (home, _model) = scripted("", |_| Answer::text("Half").truncated()).await;
    let answer = home.start().await.post(PATH, asking("skill/planner", "x")).await;
    assert_eq!(answer["choices"][0]["finish_reason"], "length");
}

#[tokio::test]
async fn a_pin_holds_for_as_long_as_the_clients_history_has_it() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let mut messages = Vec::new();
    let mut say = async |message: &str| {
        messages.push(json!({ "role": "user", "content": message }));
        let answer = app.post(PATH, json!({ "model": "constellation", "messages": messages })).await;
        messages.push(answer["choices"][0]["message"].clone());
        answer["choices"][0]["message"]["content"].clone()
    };
    let turns_shown = || model.requests().last().unwrap().body["messages"].as_array().unwrap().len() / 2 - 1;
    assert_mentions(&say("/skill Planner").await, "planner is pinned");
    assert_eq!((say("a shed").await, turns_shown()), (json!("planner(a shed)"), 0));
    assert_eq!(say("!skill summarizer that").await, "summarizer(that)");
    assert_eq!((say("shorter").await, turns_shown()), (json!("summarizer(shorter)"), 2));
    say("/session --new").await;
    assert_eq!((say("hello").await, turns_shown()), (json!("assistant(hello)"), 0));

    // A mistyped name pinned nothing. A skill that has gone since stays pinned, so that the grant does not widen.
    assert_eq!(app.send("DELETE", "/api/skills/planner", Value::Null).await.0 / 100, 2);
    for (pin, answer, status) in [("/skill mistyped", "", 200), ("/skill Planner", "Any words.", 502)] {
        let said = [("user", pin), ("assistant", answer), ("user", "hello")];
        let messages = said.map(|(role, content)| json!({ "role": role, "content": content }));
        assert_eq!(
            app.send("POST", PATH, json!({ "model": "constellation", "messages": messages })).await.0,
            status
        );
    }
}
