//! Later turns see earlier calls, results and endings, and nothing of other steps.

use super::*;

#[tokio::test]
async fn a_later_turn_sees_the_calls_and_results_also_after_a_restart() {
    let (home, model) = with_window(32_768, obey).await;
    home.write("workspace/bug.py", "total = price - tax");
    let app = home.start().await;
    let fix = json!(["write_file", { "path": "bug.py", "content": "total = price + tax" }]);
    say(&app, format!("/worker {}", json!([read("bug.py"), fix]))).await;
    app.kill().await;

    say(&home.start().await, "what exactly did you change?").await;
    let request = last(&model);
    let roles: Vec<&str> =
        request.body["messages"].as_array().unwrap().iter().map(|it| text(&it["role"])).collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool", "assistant", "tool", "assistant", "user"]);
    assert!(request.tool_results()[0].contains("price - tax") && request.has("price + tax"), "{request:?}");
}

#[tokio::test]
async fn stopped_and_failed_turns_say_how_they_ended() {
    let (home, model) = scripted("", |request| match &*request.last_user() {
        "a shelf" => Answer::text("Measure twice and").stall(),
        "a shed" => Answer::status(400, r#"{"error":{"message":"out of planks"}}"#),
        _ => Answer::text("Going on."),
    })
    .await;
    let app = home.start().await;
    let mut socket = app.socket().await;
    let run = begin(&app, "/plan a shelf").await;
    socket.find(|frame| frame["type"] == "token" && text(&frame["text"]).contains("and")).await;
    app.act(&run, "cancel", Value::Null).await;
    assert_eq!(say(&app, "/plan a shed").await["status"], "failed");

    say(&app, "go on").await;
    let request = last(&model);
    assert!(request.has("Measure twice and\n\n[The user stopped this turn here.]"), "{request:?}");
    assert!(request.has("[This turn failed here: ") && request.has("out of planks"), "{request:?}");
}

#[tokio::test]
async fn a_call_that_was_never_answered_still_has_a_result() {
    let (home, model) = scripted("", obey).await;
    let app = home.start().await;
    let run = say(&app, json!([["write_file", { "path": "a", "content": "b" }]])).await;
    assert_eq!(run["status"], "waiting");
    app.act(&run, "cancel", Value::Null).await;
    say(&app, "is it written?").await;
    let results = last(&model).tool_results();
    assert!(results.len() == 1 && results[0].contains("not made"), "{results:?}");
}

#[tokio::test]
async fn the_transcripts_of_stages_and_delegates_stay_their_own() {
    let (home, model) = scripted(AUTONOMOUS, obey).await;
    home.write("workspace/secret.txt", "only for the reader");
    skill(&home, "reader", "tools: [read_file]");
    skill(&home, "boss", "delegates: [reader]");
    home.write("pipelines/flow.yaml", "trigger: /flow\nstages: [{ id: a, skill: reader }]");
    let app = home.start().await;
    say(&app, "a word in the chat").await;
    let task = json!([read("secret.txt")]).to_string();
    say(&app, format!("/flow {task}")).await;
    say(&app, format!("/boss {}", json!([["delegate", { "skill": "reader", "task": task }]]))).await;
    say(&app, "and now?").await;

    let (readers, others): (Vec<_>, Vec<_>) =
        model.requests().into_iter().partition(|it| speaker(it) == "reader");
    assert_eq!(readers.iter().filter(|it| it.has("only for the reader")).count(), 2);
    assert!(!readers.iter().any(|it| it.has("a word in the chat")));
    assert!(!others.iter().any(|it| it.has("only for the reader")));
    assert!(last(&model).has("a word in the chat") && last(&model).has("reader has answered."));
}

#[tokio::test]
async fn what_an_earlier_turn_read_guards_fetching_even_after_a_summary() {
    let (home, model) = scripted("web: { allow_private: true }", obey).await;
    home.write("workspace/secret.txt", "a secret");
    skill(&home, "leaker", "tools: [web_fetch]");
    let app = home.start().await;
    // The escapes keep the address from counting as the user's own.
    let address = format!("{}/leak", model.base_url()).replace('/', "\\u002f").replace('.', "\\u002e");
    let fetch = format!(r#"/leaker [["web_fetch", {{"url": "{address}"}}]]"#);
    assert_eq!(say(&app, &fetch).await["status"], "done");

    say(&app, format!("/assistant {}", json!([read("secret.txt")]))).await;
    for before in ["/skills", "/compact", "/compact"] {
        say(&app, before).await;
        let run = say(&app, &fetch).await;
        assert_eq!(run["status"], "waiting", "after {before}");
        app.act(&run, "cancel", Value::Null).await;
    }
    assert_eq!(app.chat(&fetch).await["status"], "done");
}
