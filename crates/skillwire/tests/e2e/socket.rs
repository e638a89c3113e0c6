//! Following runs over the WebSocket and as server-sent events.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Socket, events};

use crate::support::*;

#[tokio::test]
async fn a_run_is_told_in_order_and_its_tokens_are_not_stored() {
    let (home, _model) = scripted("", |_| Answer::text("One, two, three.")).await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    let run = app.chat("/plan a shed").await;
    socket.until("run.finished").await;
    assert!(socket.seen.iter().map(|frame| frame["seq"].as_u64().unwrap()).is_sorted_by(|a, b| a < b));
    let (tokens, mut others): (Vec<Value>, Vec<Value>) = socket
        .seen
        .into_iter()
        .filter(|frame| frame["run"] == run["id"])
        .partition(|frame| frame["type"] == "token");
    assert_eq!(tokens.iter().map(|frame| text(&frame["text"])).collect::<String>(), "One, two, three.");
    others.iter_mut().for_each(|frame| drop(frame.as_object_mut().unwrap().shift_remove("seq")));
    assert_eq!(json!(others), run["events"]);
}

#[tokio::test]
async fn a_client_that_comes_back_gets_the_text_so_far_and_what_ended_meanwhile() {
    let (home, _model) = scripted("", |request| {
        if request.last_user() == "slow" { Answer::text("Part").stall() } else { wrap(request) }
    })
    .await;
    let app = home.start().await;
    let mut first = app.socket().await;
    let left_at = first.snapshot["seq"].as_u64();
    let ended = app.chat("/plan quick").await;
    app.post("/api/runs", json!({ "message": "/plan slow" })).await;
    first.find(|frame| frame["text"].as_str().is_some_and(|text| text.ends_with('t'))).await;

    let runs = Socket::connect(&app, left_at).await.snapshot["runs"].clone();
    assert_eq!(events(&runs[0], "token")[0]["text"], "Part");
    assert_eq!(runs[1], ended);
    app.kill().await;
    let restarted = Socket::connect(&home.start().await, left_at).await.snapshot;
    assert!(restarted["seq"].as_u64() > first.seen.last().unwrap()["seq"].as_u64());
    assert!(restarted["runs"].as_array().unwrap().contains(&ended));
}

#[tokio::test]
async fn a_client_that_never_reads_holds_up_no_run_and_can_catch_up() {
    let (home, _model) = scripted("", wrap).await;
    let skipped: String = (0..4000).map(|number| format!("  - {{ id: s{number}, from: web }}\n")).collect();
    home.write("pipelines/p.yaml", format!("stages:\n  - {{ id: taken, from: api }}\n{skipped}"));
    let app = home.start().await;
    let mut idle = app.socket().await;
    // More bytes than the system's buffers hold, and then more events than the server's backlog does.
    for round in 0..14 {
        let message = "x".repeat(if round < 4 { 1_000_000 } else { 1 });
        let run = app.post("/api/runs", json!({ "message": message, "pipeline": "p", "wait": true })).await;
        assert_eq!(run["status"], "done", "{}", run["error"]);
    }
    let caught_up = idle.until("snapshot").await;
    assert!(caught_up["runs"].as_array().unwrap().iter().any(|run| run["status"] == "done"));
}

#[tokio::test]
async fn a_run_can_be_streamed_over_http() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    let request = app
        .request(reqwest::Method::POST, "/api/runs")
        .json(&json!({ "message": "/plan a shed", "stream": true }));
    let body = request.send().await.unwrap().text().await.unwrap();
    let sent: Vec<Value> =
        body.lines().filter_map(|line| line.strip_prefix("data: ")?.parse().ok()).collect();
    assert!(sent[0]["type"] == "run.started" && sent.iter().any(|event| event["type"] == "token"));
    assert_eq!(sent.last().unwrap()["output"], "planner(a shed)");
}
