//! Tiers and approvals.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, ScriptedModel, events};

use crate::support::*;

/// The model writes the message into `note.txt`.
async fn writer(config: &str) -> (Home, ScriptedModel) {
    scripted(config, |request| {
        call_then_report(request, "write_file", json!({ "path": "note.txt", "content": request.last_user() }))
    })
    .await
}

fn approve(scope: &str) -> Value {
    json!({ "decision": "approve", "scope": scope })
}

#[tokio::test]
async fn a_write_waits_through_a_restart_and_is_approved_once() {
    let (home, model) = writer("").await;
    home.write("workspace/note.txt", "old\n");
    let app = home.start().await;
    let run = app.chat("/code new").await;
    assert_eq!(run["status"], "waiting");
    app.kill().await;
    skill(&home, "coder", "tools: [filesystem]\nrules: [An edit made while the run waited]");

    let app = home.start().await;
    let approval = app.approval().await;
    assert_eq!((&approval["run"], text(&approval["tool"])), (&run["id"], "write_file"));
    assert_mentions(&approval["preview"]["text"], "-old\n+new");
    assert_eq!(home.read("workspace/note.txt"), "old\n");
    let path = format!("/api/approvals/{}", text(&approval["id"]));
    let (first, second) =
        tokio::join!(app.send("POST", &path, approve("once")), app.send("POST", &path, approve("once")));
    assert_eq!(first.0 + second.0, 200 + 404);
    let run = app.stopped(&run).await;
    assert_eq!((text(&run["status"]), events(&run, "tool.called").len()), ("done", 1));
    assert_eq!(home.read("workspace/note.txt"), "new");
    assert_eq!(model.count(), 2);
    assert_eq!(
        model.requests()[0].system(),
        model.requests()[1].system(),
        "a run keeps the skill that it began with"
    );
}

#[tokio::test]
async fn a_denial_tells_the_model_why() {
    let (home, _model) = writer("").await;
    let app = home.start().await;
    app.chat("/code new").await;
    let run = app.decide(json!({ "decision": "deny", "reason": "Use docs/ instead" })).await;
    assert_mentions(&run["output"], "Use docs/ instead");
    assert!(!home.path("workspace/note.txt").exists());
}

#[tokio::test]
async fn an_approval_covers_only_the_diff_that_was_shown() {
    let (home, _model) = writer("").await;
    let app = home.start().await;
    app.chat("/code new").await;
    home.write("workspace/note.txt", "precious\n");
    assert_eq!(app.decide(approve("once")).await["status"], "waiting");
    assert_mentions(&app.approval().await["preview"]["text"], "-precious");
}

#[tokio::test]
async fn standing_approvals_keep_to_their_scope_and_can_be_revoked() {
    let (home, _model) = writer("").await;
    skill(&home, "other", "tools: [write_file]");
    let app = home.start().await;
    let status = async |message: &str, conversation: &str| {
        let run = app.run(json!({ "message": message, "conversation": conversation })).await;
        text(&run["status"]).to_owned()
    };
    status("/code 1", "a").await;
    app.decide(approve("conversation")).await;
    assert_eq!((&*status("/other 2", "a").await, &*status("/code 3", "b").await), ("done", "waiting"));
    app.decide(approve("always")).await;
    assert_eq!((&*status("/code 4", "c").await, &*status("/other 5", "c").await), ("done", "waiting"));

    let standing = app.get("/api/standing-approvals").await["standing"].clone();
    assert_eq!((&standing[0]["conversation"], &standing[1]["skill"]), (&json!("a"), &json!("coder")));
    app.ok("DELETE", &format!("/api/standing-approvals/{}", text(&standing[1]["id"])), Value::Null).await;
    assert_eq!(status("/code 6", "d").await, "waiting");
}

#[tokio::test]
async fn cancelling_a_waiting_run_withdraws_its_approval() {
    let (home, _model) = writer("").await;
    let app = home.start().await;
    let run = app.chat("/code new").await;
    assert_eq!(app.act(&run, "cancel", Value::Null).await["status"], "cancelled");
    assert_eq!(app.get("/api/approvals").await["approvals"], json!([]));
}

#[tokio::test]
async fn the_tier_decides_whether_a_write_is_offered() {
    let (home, model) =
        writer("permissions: restricted\nagents: { bold: { permissions: autonomous } }").await;
    let app = home.start().await;
    let run = app.chat("/code new").await;
    assert!(!model.requests()[0].tools().contains(&"write_file".into()));
    assert_eq!(events(&run, "tool.refused").len(), 1);
    assert!(events(&run, "step.started")[0]["call"]["withheld"].to_string().contains("restricted"));
    assert!(!home.path("workspace/note.txt").exists());
    app.run(json!({ "message": "/code new", "agent": "bold" })).await;
    assert_eq!(home.read("workspace/note.txt"), "new");
}

#[tokio::test]
async fn a_question_waits_for_its_answer_even_inside_a_hand_off() {
    let (home, model) = scripted(AUTONOMOUS, |request| match &*speaker(request) {
        "boss" => call_then_report(request, "delegate", json!({ "skill": "curious", "task": "find out" })),
        _ if request.tool_results().is_empty() => {
            Answer::call("ask_user", json!({ "question": "Which colour?" }))
        }
        _ => Answer::text(format!("It is {}", request.tool_results()[0])),
    })
    .await;
    skill(&home, "boss", "delegates: [curious]");
    skill(&home, "curious", "tools: [ask_user]");
    let app = home.start().await;
    app.chat("/boss go").await;
    assert_eq!(app.approval().await["preview"]["text"], "Which colour?");
    let run = app.decide(json!({ "decision": "approve", "text": "green" })).await;
    assert_eq!((text(&run["output"]), model.count()), ("It is green", 4));
    assert_eq!(events(&run, "tool.called").len(), 2, "each call is announced once");
}

#[tokio::test]
async fn a_new_session_ends_the_conversations_approvals() {
    let (home, _model) = writer("").await;
    let app = home.start().await;
    let say = async |message: &str| app.run(json!({ "message": message, "conversation": "c" })).await;
    say("/code 1").await;
    app.decide(approve("conversation")).await;
    say("/session --new").await;
    assert_eq!(say("/code 2").await["status"], "waiting");
}

#[tokio::test]
async fn a_run_goes_on_only_in_its_own_workspace_and_with_its_own_model() {
    let (home, model) = writer("").await;
    home.write("../project/.keep", "");
    home.cli(&["run", "/code new", "--workspace", "project"]).await;
    let app = home.start().await;
    let run = app.decide(approve("once")).await;
    assert_mentions(&run["error"], "began in the workspace");
    assert!(!home.path("workspace/note.txt").exists());
    home.start_with(&["--workspace", "project"]).await.act(&run, "resume", Value::Null).await;
    assert_eq!(home.read("../project/note.txt"), "new");

    home.cli(&["run", "/code new", "--model", "test:private"]).await;
    app.decide(approve("once")).await;
    assert_eq!(model.requests().last().unwrap().body["model"], "private");
}

#[tokio::test]
async fn retries_run_out_across_waits_and_never_repeat_a_denial() {
    let home = home();
    let stage = "{ id: a, tool: run_command, args: { command: 'false' }, retries: 1 }";
    home.write("pipelines/p.yaml", format!("stages: [{stage}]"));
    let app = home.start().await;
    let start = async || app.run(json!({ "message": "x", "pipeline": "p" })).await;
    start().await;
    assert_eq!(app.decide(json!({ "decision": "deny" })).await["status"], "failed");
    start().await;
    assert_eq!(app.decide(approve("once")).await["status"], "waiting");
    assert_eq!(app.decide(approve("once")).await["status"], "failed");
}
