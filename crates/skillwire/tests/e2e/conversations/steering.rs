//! A message that is sent during a turn.

use super::*;

/// The first request is answered once the gate is open: with a call if the message is `work`.
async fn held(config: &str) -> (Home, ScriptedModel, Gate) {
    let gate = Gate::default();
    let first = gate.clone();
    let (home, model) = scripted(config, move |request| match &*request.last_user() {
        "work" if request.tool_results().is_empty() => {
            Answer::call("list_directory", json!({ "path": "." })).after(&first)
        }
        "think" => wrap(request).after(&first),
        _ => wrap(request),
    })
    .await;
    (home, model, gate)
}

#[tokio::test]
async fn it_joins_the_turn_at_the_next_round() {
    let (home, model, gate) = held("").await;
    let app = home.start().await;
    let turn = begin(&app, "work").await;
    model.received(1).await;
    let later = [begin(&app, "use tabs").await, begin(&app, "and be brief").await];
    assert_eq!(say(&app, "/help").await["status"], "done");
    gate.open();

    let turn = app.stopped(&turn).await;
    assert_eq!((text(&turn["output"]), model.count()), ("assistant(use tabs\n\nand be brief)", 2));
    let request = last(&model);
    let roles: Vec<&str> =
        request.body["messages"].as_array().unwrap().iter().map(|it| text(&it["role"])).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "assistant", "user"]);
    for run in &later {
        let run = app.stopped(run).await;
        assert_eq!((&events(&run, "run.joined")[0]["into"], &run["output"]), (&turn["id"], &turn["output"]));
    }
    say(&app, "thanks").await;
    assert_eq!(last(&model).prompt().matches("\"use tabs").count(), 1);
}

#[tokio::test]
async fn one_that_cannot_join_gets_the_next_turn() {
    let (home, model, gate) = held("").await;
    let app = home.start().await;
    begin(&app, "think").await;
    model.received(1).await;
    let (late, command) = (begin(&app, "too late").await, begin(&app, "/plan a shed").await);
    assert_eq!(app.chat("elsewhere").await["status"], "done");
    assert_eq!(model.count(), 2);
    gate.open();

    assert_eq!(app.stopped(&late).await["output"], "assistant(too late)");
    assert_eq!(app.stopped(&command).await["output"], "planner(a shed)");
    assert!(last(&model).has("assistant(think)") && last(&model).has("assistant(too late)"));
}

#[tokio::test]
async fn it_survives_a_crash_and_is_read_once() {
    let (home, model, gate) = held("").await;
    let app = home.start().await;
    let turn = begin(&app, "work").await;
    model.received(1).await;
    let later = begin(&app, "use tabs").await;
    app.kill().await;
    gate.open();

    let app = home.start().await;
    for run in [&turn, &later] {
        assert_eq!(app.stopped(run).await["status"], "done");
    }
    // It joins before the call that is made again, or after it.
    assert!(last(&model).last_user().ends_with("use tabs") && last(&model).has("work"));
    assert_eq!(last(&model).prompt().matches("use tabs").count(), 1);
}

#[tokio::test]
async fn it_answers_the_turns_question() {
    let script =
        |request: &Recorded| call_then_report(request, "ask_user", json!({ "question": "Which colour?" }));
    let (home, model) = scripted("", script).await;
    skill(&home, "curious", "tools: [ask_user]");
    let app = home.start().await;
    let turn = say(&app, "/curious go").await;
    assert_eq!(say(&app, "green").await["output"], "green");
    assert_eq!((&app.stopped(&turn).await["output"], model.count()), (&json!("green"), 2));
    assert_eq!(app.get("/api/approvals").await["approvals"], json!([]));
}

#[tokio::test]
async fn it_never_answers_an_approval_and_is_read_after_it() {
    let (home, model) = scripted("", obey).await;
    let app = home.start().await;
    say(&app, json!([["write_file", { "path": "a", "content": "b" }]])).await;
    assert_mentions(&say(&app, "yes").await["output"], "waits for an approval");
    assert!(!home.path("workspace/a").exists());

    assert_eq!(app.decide(json!({ "decision": "deny" })).await["status"], "done");
    assert_eq!((last(&model).last_user().as_str(), model.count()), ("yes", 2));
}

#[tokio::test]
async fn another_senders_message_waits_for_a_turn_of_its_own() {
    let (home, model, gate) = held("").await;
    let app = home.start().await;
    let token = app.post("/api/tokens", json!({ "name": "other", "scopes": ["chat"] })).await;
    let request = app.http.post(format!("{}/api/runs", app.url)).bearer_auth(text(&token["token"]));
    let turn: Value = request.json(&message("work")).send().await.unwrap().json().await.unwrap();
    model.received(1).await;
    let other = begin(&app, "from another").await;
    gate.open();
    assert_eq!(events(&app.stopped(&turn).await, "step.steered").len(), 0);
    let other = app.stopped(&other).await;
    assert_eq!((text(&other["output"]), events(&other, "run.joined").len()), ("assistant(from another)", 0));
}

#[tokio::test]
async fn one_that_follows_a_pin_goes_to_that_skill() {
    let (home, model) = scripted("", obey).await;
    let app = home.start().await;
    say(&app, json!([["write_file", { "path": "a", "content": "b" }]])).await;
    say(&app, "/skill planner").await;
    assert_eq!(say(&app, "for the planner").await["output"], "planner has answered.");
    app.decide(json!({ "decision": "approve" })).await;
    assert!(!last(&model).has("for the planner"));
}

#[tokio::test]
async fn one_that_is_stopped_in_the_line_reaches_no_model_and_blocks_no_answer() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = scripted("", move |request| obey(request).after(&held)).await;
    skill(&home, "curious", "tools: [ask_user]");
    let app = home.start().await;
    let turn = begin(&app, format!("/curious {}", json!([["ask_user", { "question": "Where?" }]]))).await;
    model.received(1).await;
    app.act(&begin(&app, "/plan a secret").await, "cancel", Value::Null).await;
    gate.open();
    app.approval().await;
    say(&app, "Lisbon").await;
    assert_eq!(app.stopped(&turn).await["status"], "done");
    say(&app, "thanks").await;
    assert!(!model.requests().iter().any(|request| request.has("a secret")));
}

#[tokio::test]
async fn one_that_is_too_long_fails_by_itself() {
    let gate = Gate::default();
    let held = gate.clone();
    let (home, model) = with_window(8000, move |request| obey(request).after(&held)).await;
    let app = home.start().await;
    let turn = begin(&app, format!("/worker {}", json!([read("a")]))).await;
    model.received(1).await;
    let paste = begin(&app, lines("pasted", 45_000)).await;
    gate.open();
    assert_eq!(app.stopped(&turn).await["status"], "done");
    assert_mentions(&app.stopped(&paste).await["error"], "does not fit");
    assert_eq!(say(&app, "thanks").await["status"], "done");
}

#[tokio::test]
async fn one_that_has_joined_is_replaced_and_resumed_only_with_its_turn() {
    let (home, model, gate) = held("").await;
    let app = home.start().await;
    let turn = begin(&app, "work").await;
    model.received(1).await;
    let later = begin(&app, "use tabs").await;
    gate.open();
    app.stopped(&later).await;
    let edit = json!({ "message": "use spaces", "conversation": "c", "replaces": later["id"] });
    for (path, body) in
        [("/api/runs".into(), edit), (format!("/api/runs/{}/resume", text(&later["id"])), Value::Null)]
    {
        let (status, refusal) = app.send("POST", &path, body).await;
        assert_eq!(status, 409);
        assert_mentions(&refusal["error"], text(&turn["id"]));
    }
}
