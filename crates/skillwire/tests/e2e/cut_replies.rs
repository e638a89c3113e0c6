//! Replies that stop at the model's limit of tokens.

use serde_json::json;
use skillwire_testkit::{Answer, FakeTelegram, Recorded, events};

use crate::support::*;
use crate::telegram::{CHAT, OWNER, channel};

/// The skill `short` is cut for as long as it has a `max_tokens`.
fn script(request: &Recorded) -> Answer {
    let is_limited = request.body.as_object().unwrap().keys().any(|key| key.starts_with("max_"));
    match &*speaker(request) {
        "assistant" => Answer::call("activate_skill", json!({ "name": "short", "then": ["planner"] })),
        "boss" => call_then_report(request, "delegate", json!({ "skill": "short", "task": "x" })),
        "strict" => Answer::text(r#"{ "first": { "a": 1 }, "second": "#).truncated(),
        "short" if is_limited => Answer::text("Half").truncated(),
        _ => wrap(request),
    }
}

#[tokio::test]
async fn a_pipeline_builds_on_a_cut_reply_only_where_its_file_says_so() {
    let (home, model) = scripted("", script).await;
    skill(&home, "short", "max_tokens: 5");
    let next = |edge: &str| format!("{{ id: b, skill: planner, after: [{edge}] }}");
    for (name, stages) in [
        ("line", format!("{{ id: a, skill: short }}, {}", next("a"))),
        ("allowed", format!("{{ id: a, skill: short, allow_truncated: true }}, {}", next("a"))),
        ("caught", format!("{{ id: a, skill: short }}, {}", next("a.error"))),
        ("alone", "{ id: a, skill: short }".into()),
        ("nested", format!("{{ id: a, pipeline: alone }}, {}", next("a"))),
        ("each", "{ id: a, skill: short, for_each: {} }".into()),
    ] {
        home.write(&format!("pipelines/{name}.yaml"), format!("stages: [{stages}]"));
    }
    let app = home.start().await;
    let run = async |pipeline: &str| app.run(json!({ "message": "x", "pipeline": pipeline })).await;

    let failed = run("line").await;
    assert_mentions(&failed["error"], "Stage a: The reply stops short");
    assert_eq!((model.count(), &failed["usage"]["output_tokens"]), (1, &json!(5)));
    for pipeline in ["nested", "each"] {
        assert_mentions(&run(pipeline).await["error"], "allow_truncated");
    }
    assert_eq!(run("allowed").await["output"], "planner(Half)");
    assert_mentions(&run("caught").await["output"], "planner(The reply stops short");
    let alone = run("alone").await;
    assert_eq!(
        (text(&alone["output"]), &events(&alone, "step.finished")[0]["truncated"]),
        ("Half", &json!(true))
    );
    let mut socket = app.socket().await;
    home.write("pipelines/alone.yaml", format!("stages: [{{ id: a, skill: short }}, {}]", next("a")));
    socket.find(|frame| text(&frame["type"]).starts_with("pipeline.")).await;
    let rest =
        json!({ "message": "x", "pipeline": "alone", "editor": { "from": "b", "reuse": alone["id"] } });
    assert_mentions(&app.send("POST", "/api/runs", rest).await.1["error"], "output of a stops short");

    app.ok("PUT", "/api/skills/short", json!({ "content": "name: short\nprompt: Go on." })).await;
    assert_eq!(app.act(&failed, "resume", json!({ "latest": true })).await["output"], "planner(short(x))");
}

#[tokio::test]
async fn whoever_gets_a_cut_reply_is_told_and_cut_json_fails() {
    let telegram = FakeTelegram::start().await;
    let (home, _model) = scripted(&channel(&telegram, ""), script).await;
    skill(&home, "short", "max_tokens: 5");
    skill(&home, "boss", "delegates: [short]");
    skill(&home, "strict", "output_format: json");
    let app = home.start().await;
    for message in ["two things", "/boss x"] {
        assert_mentions(&app.chat(message).await["output"], "Half\n\n[This stops short");
    }
    assert_mentions(&app.chat("/strict x").await["error"], "max_tokens");
    telegram.say(CHAT, OWNER, "/short x");
    assert_mentions(&telegram.message(1).await["text"], "Half\n\n(Cut short");
}
