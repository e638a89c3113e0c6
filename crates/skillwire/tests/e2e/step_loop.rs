//! The loop inside a step: bad calls, repeats, limits, the context, and secrets.

use serde_json::json;
use skillwire_testkit::{Answer, events};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[tokio::test]
async fn faulty_calls_become_results_that_the_model_can_act_on() {
    let (home, model) = scripted("", |request| {
        if !request.tool_results().is_empty() {
            return Answer::text("recovered");
        }
        Answer::call("read_file", json!({ "file": 3 }))
            .and_call("teleport", json!({}))
            .and_call("read_file", json!({ "path": "missing.txt" }))
            .and_call("read_file", json!({ "path": "a.txt" }))
    })
    .await;
    home.write("workspace/a.txt", "alpha");
    assert_eq!(home.start().await.chat("/code go").await["output"], "recovered");
    let results = model.requests()[1].tool_results();
    for (result, part) in results.iter().zip(["path", "teleport", "missing.txt", "alpha"]) {
        assert!(result.contains(part), "{results:#?}");
    }
    assert_eq!(results.len(), 4);
}

#[tokio::test]
async fn reading_calls_run_side_by_side() {
    let site = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = site.local_addr().unwrap();
    let (home, _model) = scripted("web: { allow_private: true }", move |request| {
        let page = |name: &str| json!({ "url": format!("http://{address}/{name}") });
        let both = Answer::call("web_fetch", page("a")).and_call("web_fetch", page("b"));
        if request.tool_results().is_empty() { both } else { Answer::text(request.tool_results().concat()) }
    })
    .await;
    // The site answers neither request until it has both.
    tokio::spawn(async move {
        for (mut connection, _) in [site.accept().await.unwrap(), site.accept().await.unwrap()] {
            assert!(connection.read(&mut [0; 4096]).await.unwrap() > 0);
            let page = b"HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: 6\r\n\r\nserved";
            connection.write_all(page).await.unwrap();
        }
    });
    let run = home.start().await.chat("/research both").await;
    assert_eq!(text(&run["output"]).matches("served").count(), 2, "{run:#}");
}

#[tokio::test]
async fn a_repeated_call_is_stopped() {
    let (home, model) = scripted("", |request| {
        if request.tools().is_empty() {
            Answer::text("I give up")
        } else {
            Answer::call("list_directory", json!({ "path": "." }))
        }
    })
    .await;
    let run = home.start().await.chat("/code go").await;
    assert_eq!(run["output"], "I give up");
    assert_eq!(
        (events(&run, "tool.finished").len(), events(&run, "tool.refused").len(), model.count()),
        (2, 2, 5)
    );
}

#[tokio::test]
async fn max_tool_rounds_only_lowers_the_limit() {
    let (home, model) = scripted("limits: { tool_rounds: 3 }", |request| {
        Answer::call("file_info", json!({ "path": request.tool_results().len().to_string() }))
    })
    .await;
    skill(&home, "low", "tools: [file_info]\nmax_tool_rounds: 1");
    skill(&home, "high", "tools: [file_info]\nmax_tool_rounds: 50");
    let app = home.start().await;
    assert_mentions(&app.chat("/low go").await["error"], "limit of rounds");
    app.chat("/high go").await;
    let offered: Vec<usize> = model.requests().iter().map(|request| request.tools().len()).collect();
    assert_eq!(offered, [1, 0, 1, 1, 1, 0]);
}

#[tokio::test]
async fn keys_appear_in_no_event_answer_log_or_file() {
    const KEY: &str = "sk-very secret key";
    let (home, model) = scripted("", |request| match request.tool_results().last() {
        None => Answer::call("read_file", json!({ "path": "notes.txt" })),
        Some(read) => Answer::text(format!("{read} and I also know {KEY} by heart")),
    })
    .await;
    home.configure(
        &model.base_url(),
        &format!("  other: {{ base_url: \"{}\", api_key: {KEY} }}", model.base_url()),
    );
    home.write("workspace/notes.txt", format!("the key is {KEY}"));
    let app = home.start().await;
    let mut socket = app.socket().await;
    let run = app.chat(&format!("/code use {KEY} and {}", app.token)).await;
    socket.until("run.finished").await;
    assert_mentions(&run["output"], "also know [redacted key] by heart");
    let tokens: String = socket
        .seen
        .iter()
        .filter(|frame| frame["type"] == "token")
        .map(|frame| text(&frame["text"]))
        .collect();
    let export = app.get(&format!("/api/runs/{}/export", text(&run["id"]))).await;
    let token = app.token.clone();
    app.stop().await;
    let stored = String::from_utf8_lossy(&std::fs::read(home.path("db/skillwire.db")).unwrap()).into_owned();
    assert!(stored.contains("by heart"));
    let sent = model.requests()[1].body.to_string();
    for place in [
        json!(socket.seen).to_string(),
        tokens,
        export.to_string(),
        stored,
        sent,
        home.read("logs/server.log"),
    ] {
        assert!(!place.contains(KEY) && !place.contains(&token));
    }
}

#[tokio::test]
async fn tokens_are_limited_for_a_run_and_for_a_day() {
    let (home, model) = scripted("limits: { tokens_per_run: 1, tokens_per_day: 1000000 }", wrap).await;
    home.write(
        "pipelines/p.yaml",
        "stages: [{ id: a, skill: planner }, { id: b, skill: planner, after: [a] }]",
    );
    let app = home.start().await;
    assert_mentions(&app.run(json!({ "message": "x", "pipeline": "p" })).await["error"], "tokens_per_run");
    app.kill().await;
    home.configure(&model.base_url(), "limits: { tokens_per_day: 1 }");
    let (status, answer) =
        home.start().await.send("POST", "/api/runs", json!({ "message": "/plan x" })).await;
    assert_eq!((status, model.count()), (429, 1));
    assert_mentions(&answer["error"], "tokens_per_day");
}

#[tokio::test]
async fn hiding_a_key_never_changes_a_file() {
    let (home, model) = scripted("", |request| match &request.tool_results()[..] {
        [] => Answer::call("read_file", json!({ "path": request.last_user() })),
        [read] => Answer::call("write_file", json!({ "path": request.last_user(), "content": read })),
        [.., last] => Answer::text(last),
    })
    .await;
    let provider = |name: &str, key: &str| {
        format!("  {name}: {{ base_url: \"{}\", api_key: {key} }}\n", model.base_url())
    };
    home.configure(
        &model.base_url(),
        &[&provider("a", "sk-real-key-1"), &provider("b", "not-needed"), AUTONOMOUS].concat(),
    );
    let app = home.start().await;
    for (text, refusals) in [("key=sk-real-key-1\n", 1), ("This is not-needed.\n", 0)] {
        home.write("workspace/file", text);
        assert_eq!(events(&app.chat("/code file").await, "tool.refused").len(), refusals);
        assert!(home.read("workspace/file").contains(text));
    }
}

#[tokio::test]
async fn a_reply_that_hits_the_token_limit_is_marked_and_an_empty_one_fails() {
    let (home, _model) =
        scripted("", |request| Answer::text(request.last_user().replace("nothing", "")).truncated()).await;
    let printed = home.cli(&["run", "/plan half"]).await;
    assert!(printed.stdout == "half\n" && printed.stderr.contains("stops short"), "{printed:?}");
    assert_mentions(&home.start().await.chat("/plan nothing").await["error"], "max_tokens");
}

#[tokio::test]
async fn a_delegate_that_names_no_model_stays_on_its_parents() {
    let (home, model) = scripted("", |request| match &*speaker(request) {
        "lead" => call_then_report(request, "delegate", json!({ "skill": "helper", "task": "help" })),
        _ => wrap(request),
    })
    .await;
    skill(&home, "lead", "delegates: [helper]\nmodel: test:private");
    skill(&home, "helper", "");
    assert_eq!(home.start().await.chat("/lead go").await["output"], "helper(help)");
    assert_eq!(model.requests()[1].body["model"], "private");
}
