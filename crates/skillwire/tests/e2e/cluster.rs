//! Several servers on one PostgreSQL database and one skills folder.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use skillwire_testkit::{Answer, Gate, Home, Recorded, ScriptedModel, events, eventually};

use crate::support::*;

async fn shared(
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (Home, ScriptedModel, String) {
    let (model, database) = (ScriptedModel::start(script).await, new_database());
    (home().with_database(&database).with_model(&model, ""), model, database)
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn any_server_shows_and_cancels_any_run() {
    let long = "語\u{1}".repeat(5000);
    let reply = long.clone();
    let (home, _model, _) =
        shared(
            move |request| {
                if request.last_user() == "slow" { Answer::text(&reply).stall() } else { wrap(request) }
            },
        )
        .await;
    let (first, second) = tokio::join!(home.start(), home.start());
    let mut socket = second.socket().await;
    let run = first.chat("/plan quick").await;
    socket.until("run.finished").await;
    let shown = socket.seen.iter().filter(|frame| frame["run"] == run["id"] && frame["type"] != "token");
    assert_eq!(shown.count(), run["events"].as_array().unwrap().len());

    let slow = first.post("/api/runs", json!({ "message": "/plan slow" })).await;
    let mut streamed = String::new();
    while streamed.len() < long.len() {
        streamed.push_str(text(&socket.until("token").await["text"]));
    }
    assert_eq!(streamed, long);
    assert_eq!(second.act(&slow, "cancel", Value::Null).await["status"], "cancelled");
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn any_server_takes_an_answer_and_a_key_starts_one_run() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model, _) =
        shared(
            move |request| {
                if speaker(request) == "coder" { wrap(request).after(&held) } else { wrap(request) }
            },
        )
        .await;
    let stages =
        "[{ id: ok, approval: Go? }, { id: a, skill: planner, after: [ok] }, { id: slow, skill: coder }]";
    home.write("pipelines/p.yaml", format!("stages: {stages}"));
    let (first, second) = tokio::join!(home.start(), home.start());
    let request = json!({ "message": "x", "pipeline": "p", "idempotency_key": "once" });
    let (run, same) =
        tokio::join!(first.post("/api/runs", request.clone()), second.post("/api/runs", request));
    assert_eq!(run["id"], same["id"]);

    let path = format!("/api/approvals/{}", text(&second.approval().await["id"]));
    let approve = json!({ "decision": "approve" });
    let (one, other) =
        tokio::join!(first.send("POST", &path, approve.clone()), second.send("POST", &path, approve.clone()));
    assert_eq!(one.0 + other.0, 200 + 404);
    model.received(2).await;
    gate.open();
    assert_eq!(second.stopped(&run).await["status"], "done");

    first.run(json!({ "message": "y", "pipeline": "p" })).await;
    assert_mentions(&second.decide(approve).await["output"], "planner(y)");
    assert_eq!(model.count(), 4);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn the_runs_of_a_killed_and_a_paused_server_are_taken_over() {
    const RUNS: usize = 60;
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model, _) = shared(move |request| match &*speaker(request) {
        "b" => wrap(request).after(&held),
        _ => wrap(request).delay(Duration::from_millis(20)),
    })
    .await;
    ["a", "b", "c"].iter().for_each(|name| skill(&home, name, ""));
    home.write(
        "pipelines/p.yaml",
        "stages: [{ id: a, skill: a }, { id: b, skill: b, after: [a] }, { id: c, skill: c, after: [b] }]",
    );
    let (killed, paused, survivor) = tokio::join!(home.start(), home.start(), home.start());
    let start = |number: usize| {
        [&killed, &paused, &survivor][number % 3]
            .post("/api/runs", json!({ "message": format!("m{number}"), "pipeline": "p" }))
    };
    let runs = join_all((0..RUNS).map(start)).await;
    model.received(2 * RUNS).await;
    killed.kill().await;
    paused.signal(Signal::STOP);
    gate.open();
    for (number, run) in runs.iter().enumerate() {
        assert_eq!(survivor.stopped(run).await["output"], format!("c(b(a(m{number})))"));
    }

    // The paused server wakes with replies in hand, and must find that its runs are no longer its own.
    paused.signal(Signal::CONT);
    let left = || home.read("logs/server.log").matches("Leaving run").count();
    eventually("the paused server to let go", async || (left() >= RUNS / 3).then_some(())).await;
    for run in &runs {
        assert_eq!(events(&paused.stopped(run).await, "step.finished").len(), 3);
    }
    let mut asked: HashMap<String, usize> = HashMap::new();
    model.requests().iter().for_each(|request| *asked.entry(speaker(request)).or_default() += 1);
    assert_eq!(
        (asked["a"], asked["b"], asked["c"]),
        (RUNS, RUNS + 2 * RUNS / 3, RUNS),
        "only the cut stage is repeated"
    );
    assert_eq!(paused.chat("/a again").await["output"], "a(again)");
}

#[tokio::test]
#[ignore = "needs PostgreSQL at SKILLWIRE_TEST_POSTGRES"]
async fn a_run_outlasts_a_database_that_is_gone_for_a_while() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model, database) = shared(move |request| wrap(request).after(&held)).await;
    let app = home.start().await;
    let run = app.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    model.received(1).await;

    let (server, name) =
        (std::env::var("SKILLWIRE_TEST_POSTGRES").unwrap(), database.rsplit('/').next().unwrap());
    psql(&server, &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
    psql(
        &server,
        &format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"),
    );
    gate.open();
    eventually("the outage", async || home.read("logs/server.log").contains("Cannot write").then_some(()))
        .await;
    let (status, refusal) = app.send("POST", "/api/runs", json!({ "message": "/plan more" })).await;
    assert_eq!(status, 503);
    assert_mentions(&refusal["error"], "database");
    assert_eq!(
        app.send("GET", "/api/health", Value::Null).await,
        (503, json!({ "status": "database-down" }))
    );

    psql(&server, &format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"));
    assert_eq!(app.stopped(&run).await["output"], "planner(a shed)");
    assert_eq!((app.chat("/plan more").await["status"].clone(), model.count()), (json!("done"), 2));
}
