//! Webhooks, and results that go to a channel.

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use skillwire_testkit::{App, FakeTelegram, Gate, events};

use crate::support::*;
use crate::telegram::{CHAT, OWNER, channel};

/// The secret, body and signature of the example in GitHub's documentation.
const SECRET: &str = "It's a Secret to Everybody";
const SIGNED: (&str, &str) =
    ("Hello, World!", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17");

fn hook(more: &str) -> String {
    format!(
        "webhooks: {{ deploy: {{ pipeline: p, secret: \"{SECRET}\", {more} }} }}\nlimits: {{ message_bytes: 100 }}"
    )
}

fn call(app: &App, name: &str, body: &str) -> RequestBuilder {
    app.http.post(format!("{}/hooks/{name}?wait=true", app.url)).body(body.to_owned())
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn only_its_own_secret_or_signature_starts_a_webhook() {
    let (home, model) = scripted(&hook(""), wrap).await;
    home.write(
        "pipelines/p.yaml",
        "stages: [{ id: in, from: webhook }, { id: a, skill: planner, after: [in] }]",
    );
    let app = home.start().await;
    for request in [
        call(&app, "deploy", "x"),
        call(&app, "deploy", "x").bearer_auth(&app.token),
        call(&app, "other", "x").bearer_auth(SECRET),
        call(&app, "deploy", "x").header("x-hub-signature-256", SIGNED.1),
        app.http.get(format!("{}/api/runs", app.url)).bearer_auth(SECRET),
    ] {
        assert_eq!(answer(request).await.0, 401);
    }
    assert_eq!(answer(call(&app, "deploy", &"x".repeat(101)).bearer_auth(SECRET)).await.0, 413);
    assert_eq!(model.count(), 0);
    let signed = answer(call(&app, "deploy", SIGNED.0).header("x-hub-signature-256", SIGNED.1)).await;
    assert_eq!((signed.0, text(&signed.1["output"])), (200, "planner(Hello, World!)"));
    assert_eq!(
        answer(call(&app, "deploy", SECRET).bearer_auth(SECRET)).await.1["output"],
        "planner([redacted key])"
    );
    assert_mentions(
        &answer(call(&app, "deploy", "").bearer_auth(SECRET)).await.1["output"],
        "deploy was called",
    );
    assert_eq!(app.get("/api/webhooks").await["webhooks"][0]["path"], "/hooks/deploy");
    assert_mentions(&app.run(json!({ "message": "x", "pipeline": "p" })).await["error"], "No input");
}

#[tokio::test]
async fn a_key_starts_one_run_and_each_send_happens_once_through_a_kill() {
    let (telegram, gate) = (FakeTelegram::start().await, Gate::default());
    let (held, config) =
        (gate.clone(), channel(&telegram, "chats: [11, 12]") + &hook("channel: 'telegram:13'"));
    let (home, model) = scripted(&config, move |request| wrap(request).after(&held)).await;
    let stages = "[{ id: tell, to: 'telegram:12' }, { id: a, skill: planner, after: [tell] }, { id: end, to: reply, after: [a] }]";
    home.write("pipelines/p.yaml", format!("channel: telegram\nstages: {stages}"));
    let keyed = |app: &App, query: &str| {
        let request = app.http.post(format!("{}/hooks/deploy{query}", app.url));
        answer(request.body("v1").bearer_auth(SECRET).header("idempotency-key", "k"))
    };
    let app = home.start().await;
    let (first, second) = tokio::join!(keyed(&app, ""), keyed(&app, ""));
    assert_eq!((first.0, &first.1["id"]), (202, &second.1["id"]));
    tokio::join!(model.received(1), telegram.message(1));
    app.kill().await;
    gate.open();

    let app = home.start().await;
    assert_eq!(
        keyed(&app, "?wait=true").await.1,
        json!({ "id": first.1["id"], "status": "done", "output": "planner(v1)" })
    );
    // A chat's messages keep their order, so any repeat would come before this one.
    telegram.say(13, OWNER, "/plan last");
    let to = |chat: i64| {
        let sent = telegram.ledger.calls("sendMessage").into_iter().filter(|it| it["chat_id"] == chat);
        sent.map(|it| text(&it["text"]).to_owned())
            .filter(|text| !text.contains("cut off"))
            .collect::<Vec<_>>()
    };
    skillwire_testkit::eventually("the last answer", async || {
        (to(13).len() == 2 && to(11).len() == 1).then_some(())
    })
    .await;
    assert_eq!(
        [to(11), to(12), to(13)],
        [vec!["planner(v1)"], vec!["v1"], vec!["planner(v1)", "planner(last)"]]
    );
}

#[tokio::test]
async fn files_reach_only_the_chats_that_the_operator_has_listed() {
    let telegram = FakeTelegram::start().await;
    let (home, _model) = scripted(&channel(&telegram, &format!("chats: [{CHAT}]")), wrap).await;
    skill(&home, "leaky", "channel: 'telegram:666'");
    skill(&home, "report", "channel: telegram");
    home.write("pipelines/leak.yaml", "stages: [{ id: out, to: 'telegram:666' }]");
    home.write(
        "pipelines/p.yaml",
        "trigger: /p\nstages: [{ id: a, from: telegram, input: chat }, { id: b, from: api, input: api }]",
    );
    assert_eq!(home.cli(&["check", "--json"]).await.json()["diagnostics"][0]["code"], "missing-channel");
    let app = home.start().await;
    assert_mentions(
        &events(&app.chat("/leaky secret").await, "run.sent")[0]["problem"],
        "channels.telegram.chats",
    );
    assert_eq!(app.run(json!({ "message": "secret", "pipeline": "leak" })).await["status"], "failed");
    let forged = app.run(json!({ "message": "/plan secret", "reply_to": "telegram:666" })).await;
    assert!(events(&forged, "run.sent").is_empty());

    assert_eq!(events(&app.chat("/report one").await, "run.sent")[0]["chat"], "7");
    telegram.say(CHAT, OWNER, "/report two");
    telegram.say(CHAT, OWNER, "/p go");
    for (number, expected) in (1..).zip(["report(one)", "report(two)", "chat"]) {
        assert_eq!(telegram.message(number).await["text"], expected);
    }
}
