//! Memory strategies, and viewing and deleting what is remembered.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Home, ScriptedModel, events};

use crate::support::*;

/// `/do TOOL ARGUMENTS` makes that call. The skills named after the strategies answer with their prompt's memory.
async fn remembering(config: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(&format!("{AUTONOMOUS}\n{config}"), |request| match &*speaker(request) {
        "do" => {
            let message = request.last_user();
            let (tool, arguments) = message.split_once(' ').unwrap();
            call_then_report(request, tool, serde_json::from_str(arguments).unwrap())
        }
        "planner" => Answer::text(format!("A plan for {}", request.last_user())),
        _ => Answer::text(request.preface().split_once("# Memory: ").map_or("nothing", |(_, memory)| memory)),
    })
    .await;
    skill(&home, "do", "tools: [filesystem, code_execution, todo]");
    for strategy in ["HistoricalTasks", "RecentArtifacts", "RelatedArtifacts", "Combined"] {
        skill(&home, strategy, &format!("memory_strategy: {strategy}"));
    }
    (home, model)
}

async fn call(app: &App, tool: &str, arguments: Value) {
    let run = app.run(json!({ "message": format!("/do {tool} {arguments}"), "conversation": "work" })).await;
    assert_eq!(events(&run, "tool.finished").len(), 1, "{run:#}");
}

async fn write(app: &App, path: &str, content: &str) {
    call(app, "write_file", json!({ "path": path, "content": content })).await;
}

/// What would be recalled, with no run that would be remembered in turn.
async fn recall(app: &App, message: &str, agent: &str) -> String {
    let answer = app.post("/api/route", json!({ "message": message, "agent": agent, "prompt": true })).await;
    text(&answer["prompt"]["preface"]).split_once("# Memory: ").unwrap_or_default().1.to_owned()
}

#[track_caller]
fn assert_recalls(memory: &str, present: &[&str], absent: &[&str]) {
    assert!(present.iter().all(|part| memory.contains(part)), "not all of {present:?} are in {memory}");
    assert!(!absent.iter().any(|part| memory.contains(part)), "one of {absent:?} is in {memory}");
}

#[tokio::test]
async fn tasks_come_from_both_lists_and_from_earlier_runs() {
    let (home, _model) = remembering("").await;
    skill(&home, "blind", "memory_strategy: Combined\ntools: [web_fetch]");
    home.write("workspace/.toporic/tasks/todo.md", "- [ ] sand the door");
    home.write("workspace/.skillwire/tasks/todo.md", "- [ ] buy paint");
    let app = home.start().await;
    app.chat("/plan a shed").await;
    app.chat("/help").await;
    let run = app.chat("/historicaltasks now").await;
    assert_recalls(
        text(&run["output"]),
        &["sand the door", "buy paint", "/plan a shed => A plan for a shed"],
        &["/help", "now"],
    );
    assert_eq!(events(&run, "step.started")[0]["call"]["loaded"][0]["kind"], "memory");

    app.ok("DELETE", &format!("/api/memory/{}", text(&run["id"])), Value::Null).await;
    assert_recalls(&recall(&app, "/blind go", "default").await, &["a shed"], &["sand", "paint"]);
}

#[tokio::test]
async fn artifacts_are_recalled_by_age_or_by_likeness() {
    let (home, model) = remembering("").await;
    let app = home.start().await;
    write(&app, "billing.py", "invoice, first draft").await;
    write(&app, "./billing.py", "invoice, rounded").await;
    call(
        &app,
        "edit_file",
        json!({ "path": "billing.py", "old_text": "rounded", "new_text": "to the cent" }),
    )
    .await;
    write(&app, "poem.txt", "roses").await;
    write(&app, "billing.py/impossible", "failed").await;
    app.kill().await;

    let app = home.start().await;
    let recent = recall(&app, "/recentartifacts go", "default").await;
    assert_recalls(
        &recent,
        &["Written to poem.txt", "invoice, rounded", "to the cent"],
        &["first draft", "failed", "/do"],
    );
    assert!(recent.find("roses") < recent.find("invoice"));
    assert_recalls(
        &recall(&app, "/relatedartifacts fix invoices", "default").await,
        &["rounded"],
        &["roses"],
    );
    let combined = recall(&app, "/combined fix invoices", "default").await;
    assert_recalls(&combined, &["Earlier runs", "Written to poem.txt"], &[]);
    assert!(
        combined.find("Written to ./billing.py").unwrap() < combined.find("Written to poem.txt").unwrap()
    );
    app.kill().await;

    home.configure(&model.base_url(), "filesystem: { deny_patterns: ['*.py'] }");
    assert_recalls(
        &recall(&home.start().await, "/recentartifacts go", "default").await,
        &["roses"],
        &["billing"],
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_output_of_tests_is_recalled_and_that_of_other_commands_is_not() {
    let (home, _model) = remembering("").await;
    home.write("workspace/run_tests.sh", "echo '2 passed, 1 failed'; exit 1");
    let app = home.start().await;
    call(&app, "run_command", json!({ "command": "sh run_tests.sh" })).await;
    call(&app, "run_command", json!({ "command": "echo chatter" })).await;
    let memory = recall(&app, "/recentartifacts go", "default").await;
    assert_recalls(&memory, &["Output of sh run_tests.sh", "2 passed, 1 failed"], &["chatter"]);
}

#[tokio::test]
async fn memory_stays_within_its_agent_and_its_workspace() {
    let (home, _model) = remembering("agents: { other: {} }").await;
    let app = home.start().await;
    write(&app, "a.txt", "heron").await;
    assert_recalls(&recall(&app, "/combined heron", "default").await, &["Written to a.txt"], &[]);
    assert_eq!(recall(&app, "/combined heron", "other").await, "");
    assert_eq!(app.get("/api/memory?agent=other").await["memories"], json!([]));
    app.ok("DELETE", "/api/memory?agent=other", Value::Null).await;
    app.kill().await;

    let elsewhere = home.user().join("elsewhere");
    std::fs::create_dir(&elsewhere).unwrap();
    let app = home.start_with(&["--workspace", elsewhere.to_str().unwrap()]).await;
    assert_eq!(recall(&app, "/combined heron", "default").await, "");
    app.ok("DELETE", "/api/memory", Value::Null).await;
    app.kill().await;
    assert_eq!(home.start().await.get("/api/memory").await["memories"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn memory_can_be_searched_paged_and_deleted() {
    let (home, _model) = remembering("").await;
    let app = home.start().await;
    for n in 0..26 {
        write(&app, &format!("{n}.txt"), &format!("note {n}.")).await;
    }
    let page = app.get("/api/memory").await;
    assert_eq!((&page["more"], text(&page["memories"][0]["title"])), (&json!(true), "25.txt"));
    let rest = app.get(&format!("/api/memory?before={}", text(&page["memories"][49]["id"]))).await;
    assert_eq!((&rest["more"], text(&rest["memories"][1]["kind"])), (&json!(false), "task"));

    let found = app.get("/api/memory?q=NOTE%2025").await;
    let path = format!("/api/memory/{}", text(&found["memories"][0]["id"]));
    app.ok("DELETE", &path, Value::Null).await;
    assert_eq!(app.send("DELETE", &path, Value::Null).await.0, 404);
    assert_eq!(app.send("DELETE", "/api/memory?q=note", Value::Null).await.0, 400);
    assert_recalls(&recall(&app, "/recentartifacts go", "default").await, &["note 24."], &["note 25."]);

    app.ok("DELETE", "/api/memory", Value::Null).await;
    assert_eq!(recall(&app, "/combined note", "default").await, "");
    assert_eq!(app.get("/api/conversations/work").await["runs"].as_array().unwrap().len(), 26);
}

#[tokio::test]
async fn deleting_a_conversation_deletes_its_memories_and_its_loaded_prompts() {
    let (home, _model) = remembering("").await;
    let app = home.start().await;
    write(&app, "a.txt", "heron").await;
    let run = app.run(json!({ "message": "/recentartifacts go", "conversation": "work" })).await;
    let hash = text(&events(&run, "step.started")[0]["call"]["preface"]);
    assert_mentions(
        &app.get(&format!("/api/runs/{}/export", text(&run["id"]))).await["texts"][hash],
        "heron",
    );
    app.chat("/plan a shed").await;
    app.ok("DELETE", "/api/conversations/work", Value::Null).await;
    assert_recalls(&recall(&app, "/combined heron", "default").await, &["a shed"], &["heron"]);
    app.stop().await;
    let store = skillwire_store::Store::open(&home.path("db"), None).await.unwrap();
    assert_eq!(store.text(hash).await.unwrap(), None);
}

#[tokio::test]
async fn a_clients_system_message_and_a_ranked_shortlist_go_with_their_conversation() {
    let (home, _model) = scripted("routing: { shortlist_count: 2 }", wrap).await;
    let app = home.start().await;
    let messages = json!([{ "role": "system", "content": "The heron" }, { "role": "user", "content": "x" }]);
    app.post("/v1/chat/completions", json!({ "model": "skill/planner", "messages": messages })).await;
    let given = app.stopped(&app.get("/api/runs").await["runs"][0]).await;
    let mut hashes = Vec::new();
    let ranked = app.chat("summarize this text").await;
    for (run, field, part) in [(given, "prompt", "The heron"), (ranked, "preface", "- summarizer:")] {
        let hash = text(&events(&run, "step.started")[0]["call"][field]).to_owned();
        assert_mentions(
            &app.get(&format!("/api/runs/{}/export", text(&run["id"]))).await["texts"][&hash],
            part,
        );
        app.ok("DELETE", &format!("/api/conversations/{}", text(&run["conversation"])), Value::Null).await;
        hashes.push(hash);
    }
    app.stop().await;
    let store = skillwire_store::Store::open(&home.path("db"), None).await.unwrap();
    for hash in hashes {
        assert_eq!(store.text(&hash).await.unwrap(), None);
    }
}
