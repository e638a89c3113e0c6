//! Splitting a task among workers.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Gate, Home, Recorded, ScriptedModel, events};

use crate::support::*;

/// `/lead TASKS` splits the work. Everyone else follows the script.
async fn team(
    config: &str,
    lead: &str,
    script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static,
) -> (Home, ScriptedModel) {
    let (home, model) = scripted(config, move |request| match &*speaker(request) {
        "lead" => {
            let tasks: Value = serde_json::from_str(&request.last_user()).unwrap();
            call_then_report(request, "run_workers", json!({ "tasks": tasks }))
        }
        _ => script(request),
    })
    .await;
    skill(&home, "lead", lead);
    (home, model)
}

fn split(tasks: Value) -> String {
    format!("/lead {tasks}")
}

/// The workers' first events, in the order of their tasks.
fn workers(run: &Value) -> Vec<&Value> {
    let mut steps = events(run, "step.started");
    steps.retain(|step| step["call"]["worker"].is_object());
    steps.sort_by_key(|step| step["call"]["worker"]["number"].as_u64());
    steps
}

#[tokio::test]
async fn each_picks_its_skill_by_mention_then_tags_then_role() {
    let (home, _model) = team("workers: { roles: { Review: sql } }", "tools: [run_workers]", wrap).await;
    skill(&home, "sql", "tags: [postgres, query plan]");
    skill(&home, "dba", "tags: [postgres]");
    skill(&home, "Release Notes", "");
    skill(&home, "research-agent", "");
    skill(&home, "deploy", "tags: [ship]\ndisable-model-invocation: true");
    let tasks = json!([
        { "task": "Use the `Release Notes` skill for Postgres.", "role": "coding" },
        { "task": "Do not use dba. Read the plans of the Postgres queries", "role": "coding" },
        { "task": "use care", "role": "Coding" },
        { "task": "look", "role": "research" },
        { "task": "look", "role": "review" },
        "use deploy and ship it",
    ]);
    let run = home.start().await.chat(&split(tasks)).await;
    let picks: Vec<Value> = workers(&run)
        .iter()
        .map(|step| json!([step["skill"], step["call"]["worker"]["picked_by"]]))
        .collect();
    assert_eq!(
        json!(picks),
        json!([
            ["release-notes", "mention"],
            ["sql", "tags"],
            ["coder", "role"],
            ["research-agent", "role"],
            ["sql", "role"],
            [null, "none"]
        ])
    );
    assert!(workers(&run).iter().all(|step| step["parent"] == "1" && step["call"]["worker"]["of"] == 6));
    assert_mentions(&run["output"], "## Worker 3 (coder)\n\ncoder(use care)\n\n## Worker 4");
}

#[tokio::test]
async fn they_overlap_up_to_the_limit() {
    let gate = Gate::default();
    let held = gate.clone();
    let config = "workers: { parallel: 3, tasks: 7 }";
    let (home, model) = team(config, "tools: [run_workers]", move |request| wrap(request).after(&held)).await;
    let (app, message) = (home.start().await, split(json!(vec!["work"; 7])));
    let (run, ()) = tokio::join!(app.chat(&message), async {
        model.received(1 + 3).await;
        gate.open();
    });
    let changes = run["events"].as_array().unwrap().iter().filter(|event| event["step"] != "1");
    let open = changes.scan(0, |open, event| {
        *open += i32::from(event["type"] == "step.started") - i32::from(event["type"] == "step.finished");
        Some(*open)
    });
    assert_eq!((open.max(), workers(&run).len()), (Some(3), 7));
    assert_eq!(app.chat(&split(json!(vec!["work"; 8]))).await["output"], "Give from 1 to 7 tasks, not 8.");
    assert_mentions(&app.chat(&split(json!([7]))).await["output"], "each task is an object");
}

#[tokio::test]
async fn none_exceeds_its_parent() {
    let lead = "tools: [run_workers, list_directory]\nmodel: test:private\ndelegates: [coder]";
    let (home, model) = team(AUTONOMOUS, lead, |request| {
        call_then_report(request, "write_file", json!({ "path": "escaped.txt", "content": "x" }))
    })
    .await;
    skill(
        &home,
        "wide",
        "tools: [filesystem, run_workers]\ndelegates: [coder]\ncontext_strategy: Documentation",
    );
    home.write("workspace/README.md", "heron");
    let run = home.start().await.chat(&split(json!(["use wide", "anything"]))).await;
    let requests: Vec<Recorded> =
        model.requests().into_iter().filter(|request| speaker(request) != "lead").collect();
    assert_eq!((requests.len(), events(&run, "tool.refused").len()), (4, 2));
    for request in requests {
        assert_eq!(
            (request.tools(), text(&request.body["model"])),
            (vec!["list_directory".to_owned()], "private")
        );
        assert!(!request.system().contains("heron"));
    }
    assert!(!home.path("workspace/escaped.txt").exists());
}

#[tokio::test]
async fn approvals_wait_through_a_restart_and_nothing_is_done_twice() {
    let (home, model) = team("", "tools: [run_workers, write_file]", |request| match &*request.last_user() {
        "fail" => Answer::status(400, "{}"),
        "talk" => Answer::text("talked"),
        path => call_then_report(request, "write_file", json!({ "path": path, "content": "x" })),
    })
    .await;
    let app = home.start().await;
    let run = app.chat(&split(json!(["apple", "fail", "talk", "berry"]))).await;
    assert_eq!((text(&run["status"]), events(&run, "approval.requested").len()), ("waiting", 2));
    app.kill().await;
    skill(&home, "newcomer", "tags: [apple, berry]");

    let app = home.start().await;
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "waiting");
    let run = app.decide(json!({ "decision": "deny" })).await;
    for part in ["Worker 2 (no skill) failed", "talked", "denied", "Worker 4 (no skill)\n"] {
        assert_mentions(&run["output"], part);
    }
    assert_ne!(home.path("workspace/apple").exists(), home.path("workspace/berry").exists());
    assert_eq!((model.count(), workers(&run).len()), (2 + 2 + 1 + 1 + 2, 4));
}

#[tokio::test]
async fn an_approved_worker_goes_on_while_another_is_still_busy() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) =
        team("", "tools: [run_workers, write_file]", move |request| match &*request.last_user() {
            "slow" => Answer::text("at last").after(&held),
            path => call_then_report(request, "write_file", json!({ "path": path, "content": "x" })),
        })
        .await;
    let app = home.start().await;
    let run = app.post("/api/runs", json!({ "message": split(json!(["slow", "quick"])) })).await;
    app.post(
        &format!("/api/approvals/{}", text(&app.approval().await["id"])),
        json!({ "decision": "approve" }),
    )
    .await;
    model.received(4).await;
    assert_eq!(home.read("workspace/quick"), "x");
    gate.open();
    assert_mentions(&app.stopped(&run).await["output"], "at last");
}

#[tokio::test]
async fn the_tool_goes_only_to_chat_skills_that_list_it_or_set_no_limit() {
    let (home, model) = scripted("", wrap).await;
    skill(&home, "lead", "tools: [run_workers, read_file]");
    home.write("skills/open/SKILL.md", "Do anything.");
    home.write("pipelines/one.yaml", "stages: [{ id: a, skill: lead }]");
    let app = home.start().await;
    for message in ["/lead go", "/open go", "/code go"] {
        app.chat(message).await;
    }
    app.run(json!({ "message": "go", "pipeline": "one" })).await;
    let offered: Vec<bool> =
        model.requests().iter().map(|request| request.tools().contains(&"run_workers".into())).collect();
    assert_eq!(offered, [true, true, false, false]);
}
