//! A model that misbehaves fails its own run with a clear error, and harms nothing else.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use skillwire_testkit::{Answer, Gate, ScriptedModel};

use crate::support::*;

fn error(status: u16, message: &str) -> Answer {
    Answer::status(status, &json!({ "error": { "message": message } }).to_string())
}

#[tokio::test]
async fn each_fault_fails_one_run_and_the_server_carries_on() {
    let faults = [
        ("limited", error(429, "slow down").header("retry-after", "600"), "in 600 s"),
        ("broken", error(500, "boom"), "(500): boom"),
        ("stalled", Answer::text("so far").stall(), "timeouts.idle"),
        ("cut", Answer::text("half an").cut(), "cut off"),
        ("malformed", Answer::raw("data: {oops}\n\n"), "malformed"),
        ("failing", Answer::raw("data: {\"error\":{\"message\":\"out of memory\"}}\n\n"), "out of memory"),
        ("endless", Answer::text("x".repeat(100_000)).endless(), "limit of 2 MiB"),
        ("overflowing", error(400, "prompt is too long"), "context window"),
    ];
    let (gate, script) = (Gate::default(), faults.clone());
    let held = Answer::text("unharmed").after(&gate);
    let (home, model) = scripted("", move |request| {
        let fault = script.iter().find(|(name, ..)| request.last_user() == *name);
        fault.map_or_else(|| held.clone(), |(_, answer, _)| answer.clone())
    })
    .await;
    let url = model.base_url();
    home.configure(&url, &format!("  hasty: {{ base_url: \"{url}\", timeouts: {{ idle: 0.2 }} }}"));
    skill(&home, "hasty", "trigger: /hasty\nmodel: hasty:m");
    let app = home.start().await;
    let bystander = app.post("/api/runs", json!({ "message": "/plan bystander" })).await;
    model.received(1).await;

    for (name, _, phrase) in faults {
        let command = if name == "stalled" { "hasty" } else { "plan" };
        let run = app.chat(&format!("/{command} {name}")).await;
        assert_eq!((&run["status"], &run["output"]), (&json!("failed"), &json!(null)), "{name}");
        assert_mentions(&run["error"], phrase);
    }
    gate.open();
    assert_eq!(app.stopped(&bystander).await["output"], "unharmed");
    assert_eq!(app.chat("/plan again").await["output"], "unharmed");
}

#[tokio::test]
async fn a_passing_failure_does_not_show() {
    let failed = AtomicBool::new(false);
    let model = ScriptedModel::start(move |_| match failed.swap(true, Ordering::SeqCst) {
        false => error(429, "slow down").header("retry-after", "0"),
        true => Answer::text("ok"),
    })
    .await;
    let home = home();
    home.configure(&model.base_url(), &format!("  patient: {{ base_url: \"{}\" }}", model.base_url()));
    assert_eq!(home.cli(&["run", "/plan x", "--model", "patient:m"]).await.stdout, "ok\n");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn a_model_that_refuses_tools_still_answers() {
    let (home, model) = scripted("", |request| match request.tools().is_empty() {
        true => Answer::text("no tools needed"),
        false => error(400, "library/model does not support tools"),
    })
    .await;
    let app = home.start().await;
    for _ in 0..2 {
        assert_eq!(app.chat("hello there").await["output"], "no tools needed");
    }
    assert_eq!(model.count(), 3);
}

#[tokio::test]
async fn a_call_in_a_cut_stream_has_no_effect() {
    let write = || Answer::call("write_file", json!({ "path": "a", "content": "b" })).cut();
    let (home, _model) = scripted(AUTONOMOUS, move |_| write()).await;
    assert_mentions(&home.start().await.chat("/code x").await["error"], "cut off");
    assert!(!home.path("workspace/a").exists());
}
