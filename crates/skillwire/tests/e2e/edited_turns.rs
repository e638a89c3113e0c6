//! Editing a message, and what becomes of the turns that it replaces.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, Gate, Home, Recorded};

use crate::support::*;

/// `/code NAME` writes the file NAME.
fn write_file(request: &Recorded) -> Answer {
    match &*speaker(request) {
        "coder" => {
            call_then_report(request, "write_file", json!({ "path": request.last_user(), "content": "x" }))
        }
        _ => wrap(request),
    }
}

async fn say(app: &App, message: &str) -> Value {
    app.run(json!({ "message": message, "conversation": "c" })).await
}

async fn edit(app: &App, run: &Value, message: &str) -> Value {
    let key = format!("edit of {}", run["id"]);
    app.run(json!({ "message": message, "conversation": "c", "replaces": run["id"], "idempotency_key": key }))
        .await
}

async fn field(app: &App, name: &str) -> Value {
    app.get("/api/conversations/c").await[name].clone()
}

#[tokio::test]
async fn a_later_turn_that_is_running_stops_for_good() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted(AUTONOMOUS, move |request| match &*speaker(request) {
        "coder" => write_file(request).after(&held),
        _ => wrap(request),
    })
    .await;
    let app = home.start().await;
    let start = async |message: &str, conversation: &str| {
        app.post("/api/runs", json!({ "message": message, "conversation": conversation })).await
    };
    let edited = say(&app, "/plan one").await;
    let later = start("/code later", "c").await;
    let in_line = start("/code in-line", "c").await;
    let elsewhere = start("/code elsewhere", "d").await;
    model.received(3).await;

    assert_eq!(edit(&app, &edited, "/plan two").await["output"], "planner(two)");
    gate.open();
    for (run, status) in [(&later, "cancelled"), (&in_line, "cancelled"), (&elsewhere, "done")] {
        assert_eq!(app.stopped(run).await["status"], status);
    }
    let (status, refusal) =
        app.send("POST", &format!("/api/runs/{}/resume", text(&later["id"])), Value::Null).await;
    assert_eq!(status, 409);
    assert_mentions(&refusal["error"], "replaced");
    let written = ["later", "in-line", "elsewhere"].map(|name| home.path("workspace").join(name).exists());
    assert_eq!(written, [false, false, true]);
}

#[tokio::test]
async fn a_later_turns_approval_closes() {
    let (home, _model) = scripted("", write_file).await;
    let app = home.start().await;
    let edited = say(&app, "/plan one").await;
    let waiting = say(&app, "/code later").await;
    let approval = format!("/api/approvals/{}", text(&app.approval().await["id"]));
    edit(&app, &edited, "/plan two").await;
    assert_eq!(app.get("/api/approvals").await["approvals"], json!([]));
    assert_eq!(app.send("POST", &approval, json!({ "decision": "approve" })).await.0, 404);
    assert_eq!(app.stopped(&waiting).await["status"], "cancelled");
}

#[tokio::test]
async fn the_old_text_leaves_the_title_the_memory_and_the_search() {
    let (home, model) = scripted(AUTONOMOUS, write_file).await;
    skill(&home, "reader", "memory_strategy: HistoricalTasks");
    let app = home.start().await;
    let first = say(&app, "/plan zeppelin").await;
    say(&app, "/code zeppelin.txt").await;
    assert_eq!(app.get("/api/memory?q=zeppelin").await["memories"].as_array().unwrap().len(), 3);

    let mut socket = app.socket().await;
    let first = edit(&app, &first, "/plan balloon").await;
    assert_eq!(socket.until("conversation.changed").await["conversation"]["title"], "/plan balloon");
    assert_eq!(field(&app, "title").await, "/plan balloon");
    assert_eq!(app.get("/api/memory?q=zeppelin").await["memories"], json!([]));
    assert_eq!(app.get("/api/conversations?q=zeppelin").await["conversations"], json!([]));
    app.chat("/reader plan").await;
    let recalled = model.requests().last().unwrap().body.to_string();
    assert!(recalled.contains("balloon") && !recalled.contains("zeppelin"), "{recalled}");

    let same_again = say(&app, "/plan balloon").await;
    edit(&app, &same_again, "/plan kite").await;
    assert_eq!(field(&app, "title").await, "/plan balloon", "only the first message gives the title");
    app.ok("PATCH", "/api/conversations/c", json!({ "title": "Flying" })).await;
    edit(&app, &first, "/plan glider").await;
    assert_eq!(field(&app, "title").await, "Flying");
}

#[tokio::test]
async fn the_pin_and_the_history_are_as_they_were_before_the_edited_turn() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let first_pin = say(&app, "/skill planner a shed").await;
    say(&app, "/skill no-such-skill").await;
    let second_pin = say(&app, " /skill summarizer").await;
    assert_eq!(field(&app, "pinned").await, "summarizer");
    assert_eq!(edit(&app, &second_pin, "a roof").await["output"], "planner(a roof)");

    let fresh_start = say(&app, "/session --new").await;
    assert_eq!(edit(&app, &fresh_start, "a door").await["output"], "planner(a door)");
    assert!(model.requests().last().unwrap().body.to_string().contains("planner(a roof)"));

    edit(&app, &first_pin, "hello").await;
    assert_eq!(field(&app, "pinned").await, Value::Null);
    assert_eq!(speaker(model.requests().last().unwrap()), "assistant");
}

#[tokio::test]
async fn turns_that_the_first_release_replaced_are_forgotten_and_do_not_go_on() {
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    home.write("db/skillwire.db", include_bytes!("../homes/0.1.0/home/db/skillwire.db"));
    let edit = sqlx::query(
        "UPDATE runs SET remembered_in = $1, replaced = (status = 'waiting' OR message LIKE '%två%')",
    );
    let workspace = home.path("workspace").display().to_string();
    edit.bind(workspace).execute(&mut sqlite(&home).await).await.unwrap();

    let app = home.start().await;
    let memory = app.get("/api/memory").await.to_string();
    assert!(memory.contains("echo: one") && !memory.contains("två"), "{memory}");
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "cancelled");
    assert!(!home.path("workspace/note.txt").exists());
}
