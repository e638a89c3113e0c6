//! Servers that start, stop and die beside each other.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, ScriptedModel, eventually};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

/// A server looks for unfinished runs only once its MCP servers have started, which this one never does.
const SILENT_MCP: &str = "mcp_servers: { silent: { command: sleep, args: ['60'] } }";

/// Its model never answers the first request.
async fn hanging_once(config: &str) -> (Home, ScriptedModel) {
    let was_asked = AtomicBool::new(false);
    scripted(config, move |request| match was_asked.swap(true, Ordering::Relaxed) {
        true => wrap(request),
        false => Answer::text("Half").stall(),
    })
    .await
}

fn port_of(app: &App) -> String {
    app.url.rsplit_once(':').unwrap().1.to_owned()
}

async fn start_on(home: &Home, port: &str) -> App {
    App::launch(home.command(&["serve", "--no-open", "--port", port]), || home.read("token")).await
}

/// Waits until commands on the home reach this server.
async fn is_found(home: &Home, url: &str) {
    eventually("`login` to find it", async || home.cli(&["login"]).await.stdout.contains(url).then_some(()))
        .await;
}

#[tokio::test]
async fn a_server_takes_over_from_a_process_that_is_killed_beside_it() {
    let (home, model) = hanging_once("").await;
    let first = home.start().await;
    let second = home.start().await;
    let run = first.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    model.received(1).await;
    second.chat("/plan meanwhile").await;
    first.kill().await;
    assert_eq!(second.stopped(&run).await["output"], "planner(a shed)");
    is_found(&home, &second.url).await;
}

#[tokio::test]
async fn the_run_of_a_killed_process_can_be_resumed_at_once() {
    let (home, model) = hanging_once(SILENT_MCP).await;
    let first = home.start().await;
    let second = home.start().await;
    let run = first.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    model.received(1).await;
    let resume = format!("/api/runs/{}/resume", text(&run["id"]));
    assert_eq!(second.send("POST", &resume, Value::Null).await.0, 409, "its process is alive");
    first.kill().await;
    assert_eq!(second.post(&resume, json!({ "wait": true })).await["output"], "planner(a shed)");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn a_start_right_after_a_kill_gets_the_port() {
    let home = home();
    let mut app = home.start().await;
    for _ in 0..10 {
        app.signal(Signal::KILL);
        app = start_on(&home, &port_of(&app)).await;
        assert_eq!(app.get("/api/health").await["status"], "ok");
    }
    is_found(&home, &app.url).await;
}

#[tokio::test]
async fn a_start_waits_for_the_server_that_is_finishing_its_runs() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted("", move |request| wrap(request).after(&held)).await;
    let old = home.start().await;
    let run = old.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    old.signal(Signal::TERM);
    let stopping = (503, json!({ "status": "stopping" }));
    eventually("the stop", async || {
        (old.send("GET", "/api/health", Value::Null).await == stopping).then_some(())
    })
    .await;

    let mut command = home.command(&["serve", "--no-open", "--port", &port_of(&old)]);
    let mut new = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut errors = BufReader::new(new.stderr.take().unwrap()).lines();
    assert_mentions(&errors.next_line().await.unwrap().into(), "Waiting for the server that is stopping");
    gate.open();
    is_found(&home, &old.url).await;
    // The address and the token are the same, so this asks the new server.
    assert_eq!((old.stopped(&run).await["output"].as_str(), model.count()), (Some("planner(a shed)"), 1));
}

#[tokio::test]
async fn a_server_that_is_stopped_as_it_starts_reports_no_fault() {
    let (home, _model) = scripted("retention: { days: 1 }", wrap).await;
    for _ in 0..12 {
        let mut server =
            home.command(&["serve", "--no-open", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = BufReader::new(server.stdout.take().unwrap()).lines();
        printed.next_line().await.unwrap();
        kill_process(Pid::from_raw(server.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
        assert!(server.wait().await.unwrap().success());
    }
    let log = home.read("logs/server.log");
    assert!(log.matches("Shutting down").count() == 12 && !log.contains("Cannot"), "{log}");
}
