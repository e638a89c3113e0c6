//! `kill -9`, and what a restart makes of it.

use std::collections::HashMap;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, events};

use crate::support::*;

const BRANCHING: &str = "stages:
  - { id: a, skill: a }
  - { id: fork, after: [a], branch: { cases: [{ label: go, when: { contains: 'a(' } }] } }
  - { id: b, skill: b, after: [fork.go] }
  - { id: c, skill: c, after: [fork.go] }
  - { id: never, skill: a, after: [fork.otherwise] }
  - { id: mark, after: [b], tool: edit_file, args: { path: '{{message}}', old_text: end, new_text: 'mark end' } }
  - { id: d, skill: d, after: [mark, c], input: '{{b}} {{c}}' }
";
/// About as many events as one run has.
const EVENTS: usize = 24;

/// How often each stage had finished, as far as clients were told before the kill.
async fn kill_at(app: App, message: &str, event: usize, pause: Duration) -> (Value, Vec<String>) {
    let mut socket = app.socket().await;
    let run = app.post("/api/runs", json!({ "message": message, "pipeline": "p" })).await;
    while socket.seen.len() < event && socket.next().await["type"] != "run.finished" {}
    std::thread::sleep(pause);
    app.kill().await;
    let finished = socket.seen.iter().filter(|frame| frame["type"] == "step.finished");
    (run, finished.map(|frame| text(&frame["step"]).to_owned()).collect())
}

#[tokio::test(flavor = "multi_thread")]
async fn killed_at_200_points_no_finished_stage_or_effect_is_repeated() {
    let (home, model) = scripted(AUTONOMOUS, |request| {
        // The lines after the first show the file that `mark` has changed.
        let input = request.last_user().lines().next().unwrap().to_owned();
        Answer::text(format!("{}({input})", speaker(request))).delay(Duration::from_millis(2))
    })
    .await;
    ["a", "b", "c", "d"].iter().for_each(|name| skill(&home, name, ""));
    home.write("pipelines/p.yaml", BRANCHING);
    let mut random = StdRng::seed_from_u64(7);
    let (mut app, mut resumed) = (home.start().await, 0);
    for point in 0..200 {
        let (message, asked_before) = (format!("m{point}"), model.count());
        let file = format!("workspace/{message}");
        home.write(&file, "end");
        let pause = Duration::from_micros(random.random_range(0..1500));
        let (run, announced) = kill_at(app, &message, random.random_range(0..EVENTS), pause).await;
        app = home.start().await;
        let mut run = app.stopped(&run).await;
        let marks = || home.read(&file).matches("mark").count();
        let mut expected_marks = 1;
        if run["status"] == "interrupted" {
            assert!(marks() <= 1, "an effect was repeated unasked");
            expected_marks += marks();
            run = app.act(&run, "resume", Value::Null).await;
        }
        assert_eq!(run["output"], format!("d(b(a({message})) c(a({message})))"), "point {point}: {run:#}");
        assert_eq!(marks(), expected_marks, "point {point}");

        let mut asked: HashMap<String, usize> = HashMap::new();
        let own = |request: &&skillwire_testkit::Recorded| {
            request.last_user().replace(')', " ").split([' ', '(']).any(|word| word == message)
        };
        model.requests()[asked_before..]
            .iter()
            .filter(own)
            .for_each(|request| *asked.entry(speaker(request)).or_default() += 1);
        let restart = events(&run, "run.resumed").first().and_then(|event| event["n"].as_u64());
        resumed += usize::from(restart.is_some());
        for step in events(&run, "step.finished") {
            let (id, stored_before) =
                (text(&step["step"]), restart.is_none() || step["n"].as_u64() < restart);
            assert!(
                stored_before || !announced.iter().any(|told| told == id),
                "point {point}: {id} was announced and lost"
            );
            assert!(asked.get(id) <= Some(if stored_before { &1 } else { &2 }), "point {point}: {asked:?}");
        }
        assert_eq!(events(&run, "step.finished").len(), 7, "point {point}: each stage finishes once");
    }
    assert!(resumed >= 20, "only {resumed} kills fell inside a run");
}

#[tokio::test]
async fn a_cut_call_with_effects_waits_for_a_person() {
    let command = "echo once >> effects; while [ ! -e go ]; do sleep 0.05; done";
    let (home, _model) = scripted(AUTONOMOUS, move |request| {
        call_then_report(request, "run_command", json!({ "command": command }))
    })
    .await;
    let app = home.start().await;
    let run = app.post("/api/runs", json!({ "message": "/code go" })).await;
    let effects =
        || std::fs::read_to_string(home.path("workspace/effects")).unwrap_or_default().lines().count();
    skillwire_testkit::eventually("the effect", async || (effects() == 1).then_some(())).await;
    app.kill().await;
    home.write("workspace/go", "");

    let app = home.start().await;
    let cut = app.stopped(&run).await;
    assert_eq!((text(&cut["status"]), effects()), ("interrupted", 1));
    assert_mentions(&cut["error"], "run_command");
    assert_eq!(app.act(&run, "resume", Value::Null).await["status"], "done");
    assert_eq!(effects(), 2);
}

#[tokio::test]
async fn a_second_server_leaves_the_first_ones_runs_alone() {
    let gate = skillwire_testkit::Gate::default();
    let held = gate.clone();
    let (home, model) = scripted("", move |request| {
        if request.last_user() == "slow" { wrap(request).after(&held) } else { Answer::text("quick") }
    })
    .await;
    let first = home.start().await;
    let run = first.post("/api/runs", json!({ "message": "/plan slow" })).await;
    let second = home.start().await;
    second.chat("/plan fast").await;
    gate.open();
    assert_eq!(second.stopped(&run).await["output"], "planner(slow)");
    assert_eq!(model.count(), 2);
}

#[tokio::test]
async fn sigterm_lets_a_run_finish() {
    let (home, model) = scripted("", |request| wrap(request).delay(Duration::from_millis(300))).await;
    let app = home.start().await;
    let run = app.post("/api/runs", json!({ "message": "/plan a shed" })).await;
    assert!(app.stop().await.success());
    assert_eq!(home.start().await.stopped(&run).await["output"], "planner(a shed)");
    assert_eq!(model.count(), 1);
}

/// The binary tells SQLite's threads by this name, to give them `fdatasync`.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn sqlite_runs_on_the_threads_that_get_the_quicker_sync() {
    let (home, _model) = scripted("", wrap).await;
    let app = home.start().await;
    let threads = std::fs::read_dir(format!("/proc/{}/task", app.pid())).unwrap();
    let names: Vec<_> =
        threads.flatten().flat_map(|thread| std::fs::read_to_string(thread.path().join("comm"))).collect();
    assert!(names.iter().any(|name| name == "sqlx-sqlite-wor\n"), "{names:?}");
}
