//! Who started a run, what a named token can reach of others' work, and whose memory is recalled.

use serde_json::{Value, json};
use skillwire_testkit::{Answer, App, FakeTelegram, Home, McpClient, Recorded, events};

use crate::support::*;
use crate::telegram::{CHAT, OWNER, channel, write_note};

async fn token(app: &App, name: &str, scopes: &[&str]) -> String {
    text(&app.post("/api/tokens", json!({ "name": name, "scopes": scopes })).await["token"]).to_owned()
}

async fn post_as(app: &App, token: &str, path: &str, body: Value) -> (u16, Value) {
    let response =
        app.http.post(format!("{}{path}", app.url)).bearer_auth(token).json(&body).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn run_as(app: &App, token: &str, mut request: Value) -> (u16, Value) {
    request["wait"] = true.into();
    post_as(app, token, "/api/runs", request).await
}

fn reviewed_pipeline(home: &Home) {
    let stages = "stages: [{ id: review, approval: Check }, { id: send, skill: planner, after: [review] }]";
    home.write("pipelines/p.yaml", stages);
}

#[tokio::test]
async fn only_a_token_that_could_edit_a_pipeline_can_skip_its_stages() {
    let (home, model) = scripted("", wrap).await;
    reviewed_pipeline(&home);
    let app = home.start().await;
    app.run(json!({ "message": "private", "pipeline": "p" })).await;
    let owners = app.decide(json!({ "decision": "approve" })).await;
    let (chat, editor) =
        (token(&app, "chat", &["read", "chat"]).await, token(&app, "editor", &["chat", "manage"]).await);
    let request = |editor: Value| json!({ "message": "x", "pipeline": "p", "editor": editor });
    let pinned = request(json!({ "pins": { "review": "text" } }));
    let reusing = request(json!({ "from": "send", "reuse": owners["id"] }));
    let disguised = json!({ "message": "x", "pipeline": "p", "channel": "web" });
    for request in [&pinned, &reusing, &disguised] {
        assert_eq!(run_as(&app, &chat, request.clone()).await.0, 403, "{request}");
    }
    assert_eq!(run_as(&app, &editor, reusing).await.0, 404);
    assert_eq!(model.count(), 1);
    assert_eq!(run_as(&app, &editor, pinned).await.1["output"], "planner(text)");
}

#[tokio::test]
async fn a_token_that_may_not_read_reaches_only_its_own_runs() {
    let (home, model) = scripted("", wrap).await;
    let app = home.start().await;
    let owners =
        app.run(json!({ "message": "/plan private", "conversation": "mine", "idempotency_key": "k" })).await;
    let (kiosk, till) = (token(&app, "kiosk", &["chat"]).await, token(&app, "till", &["chat"]).await);
    let request = json!({ "message": "/plan kiosk", "conversation": "kiosks", "idempotency_key": "k" });
    let (_, kiosks) = run_as(&app, &kiosk, request.clone()).await;
    assert_eq!((text(&kiosks["started_by"]), text(&kiosks["output"])), ("token:kiosk", "planner(kiosk)"));
    assert_eq!(run_as(&app, &kiosk, request).await.1["id"], kiosks["id"]);
    assert_eq!(owners["started_by"], "owner");

    let path = |run: &Value, action: &str| format!("/api/runs/{}/{action}", text(&run["id"]));
    assert_eq!(post_as(&app, &kiosk, &path(&kiosks, "cancel"), json!({})).await.0, 200);
    for run in [&owners, &kiosks] {
        for action in ["cancel", "resume"] {
            assert_eq!(post_as(&app, &till, &path(run, action), json!({})).await.0, 404, "{action}");
        }
        let joining = json!({ "message": "/plan what was said?", "conversation": run["conversation"] });
        assert_eq!(run_as(&app, &till, joining).await.0, 403);
    }
    assert_eq!(
        run_as(&app, &kiosk, json!({ "message": "/plan more", "conversation": "kiosks" })).await.0,
        200
    );

    let task = json!({ "name": "planner", "message": "by mcp", "conversation": "c" });
    let started = McpClient::over_http(&app, &kiosk).await.call("run_skill", task.clone()).await;
    let lookup = json!({ "id": started["structuredContent"]["id"] });
    assert_eq!(
        McpClient::over_http(&app, &kiosk).await.text("get_run", lookup.clone()).await.unwrap(),
        "planner(by mcp)"
    );
    let mut tills = McpClient::over_http(&app, &till).await;
    assert!(!tills.text("get_run", lookup).await.unwrap_err().contains("by mcp"));
    assert!(tills.text("run_skill", task).await.unwrap_err().contains("someone else's"));
    assert_eq!(model.count(), 4);
}

#[tokio::test]
async fn a_reader_gets_neither_the_standing_approvals_nor_the_edits_of_anothers_conversation() {
    let (home, _model) = scripted("", write_note).await;
    let app = home.start().await;
    let reader = token(&app, "reader", &["read", "chat"]).await;
    let first = app.run(json!({ "message": "/help", "conversation": "c" })).await;
    let request = json!({ "message": "/help", "conversation": "c" });
    assert_eq!(run_as(&app, &reader, request.clone()).await.0, 200);
    let editing = json!({ "message": "/help", "conversation": "c", "replaces": first["id"] });
    assert_mentions(&run_as(&app, &reader, editing).await.1["error"], "`manage`");

    app.run(json!({ "message": "/code a note", "conversation": "c" })).await;
    app.decide(json!({ "decision": "approve", "scope": "conversation" })).await;
    assert_mentions(&run_as(&app, &reader, request).await.1["error"], "`approve`");
}

#[tokio::test]
async fn runs_and_approvals_record_who_acted() {
    let telegram = FakeTelegram::start().await;
    let (home, _model) = scripted(&channel(&telegram, ""), write_note).await;
    let app = home.start().await;
    let judge = token(&app, "judge", &["approve"]).await;
    let run = app.chat("/code private").await;
    let path = format!("/api/approvals/{}", text(&app.approval().await["id"]));
    let (status, answer) = post_as(&app, &judge, &path, json!({ "decision": "approve" })).await;
    assert_eq!((status, text(&answer["message"])), (200, ""));
    assert_eq!(events(&app.stopped(&run).await, "approval.resolved")[0]["answered_by"], "token:judge");

    let mut socket = app.socket().await;
    telegram.say(CHAT, OWNER, "/code by chat");
    assert_eq!(socket.until("run.started").await["started_by"], "person:telegram:7");
    let question = telegram.message(1).await;
    telegram.press(CHAT, OWNER, &question["reply_markup"]["inline_keyboard"][0][0]["callback_data"]);
    assert_eq!(socket.until("approval.resolved").await["answered_by"], "person:telegram:7");
}

/// The skill `recall` answers with what it remembers, and `code` writes a note.
fn remember(request: &Recorded) -> Answer {
    match &*speaker(request) {
        "recall" => {
            Answer::text(request.preface().split_once("# Memory: ").map_or("nothing", |(_, memory)| memory))
        }
        _ => write_note(request),
    }
}

#[tokio::test]
async fn each_person_recalls_only_their_own_runs_and_a_group_only_the_groups() {
    const GROUP: i64 = -100;
    let telegram = FakeTelegram::start().await;
    let (home, _model) = scripted(&format!("{AUTONOMOUS}\n{}", channel(&telegram, "")), remember).await;
    skill(&home, "recall", "memory_strategy: Combined");
    let app = home.start().await;
    let kiosk = token(&app, "kiosk", &["chat"]).await;
    app.chat("/code of-owner").await;
    let asking = |message: &str| json!({ "model": "constellation", "messages": [{ "role": "user", "content": message }] });
    post_as(&app, &kiosk, "/v1/chat/completions", asking("/code of-kiosk")).await;
    telegram.say(CHAT, OWNER, "/code of-chat");
    telegram.message(1).await;
    telegram.say(GROUP, OWNER, "/code of-group");
    telegram.message(2).await;
    telegram.say(CHAT, OWNER, "/recall");
    let in_chat = telegram.message(3).await;
    telegram.say(GROUP, OWNER, "/recall");
    let recalled = [
        ("of-chat", in_chat["text"].clone()),
        ("of-group", telegram.message(4).await["text"].clone()),
        ("of-owner", app.chat("/recall").await["output"].clone()),
        ("of-kiosk", run_as(&app, &kiosk, json!({ "message": "/recall" })).await.1["output"].clone()),
    ];
    for (own, memory) in &recalled {
        for (note, _) in &recalled {
            assert_eq!(text(memory).contains(note), note == own, "{note} in {memory}");
        }
    }

    app.ok("DELETE", "/api/memory?person=token:kiosk", Value::Null).await;
    let left = app.get("/api/memory").await;
    let people: std::collections::BTreeSet<_> =
        left["memories"].as_array().unwrap().iter().map(|memory| text(&memory["person"])).collect();
    assert_eq!(Vec::from_iter(people), ["chat:telegram:-100", "chat:telegram:7", "owner"]);
}

#[tokio::test]
async fn memories_from_before_people_were_recorded_go_to_the_owner_or_to_their_chat() {
    // The fixture is a SQLite home.
    let home = Home::new(env!("CARGO_BIN_EXE_skillwire"));
    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes/0.1.0/home/db/skillwire.db");
    home.write("db/skillwire.db", std::fs::read(old).unwrap());
    let workspace = home.path("workspace").display().to_string();
    let mut database = sqlite(&home).await;
    for statement in [
        "UPDATE runs SET remembered_in = $1",
        "UPDATE runs SET channel = 'telegram', conversation = 'telegram:7' WHERE remembered_in = $1 AND message = 'start'",
        "INSERT INTO artifacts SELECT 'a' || id, $1, agent, conversation, id, 'file', message, 'text', 0 FROM runs \
         WHERE message IN ('start', '/parrot one')",
    ] {
        sqlx::query(statement).bind(&workspace).execute(&mut database).await.unwrap();
    }
    sqlx::Connection::close(database).await.unwrap();

    let app = home.start().await;
    for (person, titles) in [
        ("owner", vec!["/parrot one", "/parrot två 語", "/parrot one"]),
        ("chat:telegram:7", vec!["start", "start"]),
    ] {
        let list = app.get(&format!("/api/memory?person={person}")).await;
        let found: Vec<_> =
            list["memories"].as_array().unwrap().iter().map(|memory| text(&memory["title"])).collect();
        assert_eq!(found, titles);
    }
}

#[tokio::test]
async fn the_users_behind_one_openai_client_have_memories_of_their_own() {
    let (home, model) = scripted("", wrap).await;
    skill(&home, "recaller", "memory_strategy: HistoricalTasks");
    let app = home.start().await;
    for (user, message) in [("first", "a private plan"), ("second", "hello"), ("first", "again")] {
        let messages = json!([{ "role": "user", "content": message }]);
        app.post(
            "/v1/chat/completions",
            json!({ "model": "skill/recaller", "user": user, "messages": messages }),
        )
        .await;
    }
    let recalls = |request: &Recorded| request.preface().contains("a private plan");
    assert_eq!(model.requests().iter().map(recalls).collect::<Vec<_>>(), [false, false, true]);
}
