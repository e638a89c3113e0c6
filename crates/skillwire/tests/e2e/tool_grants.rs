//! Grants, file tools and web tools, from the model's side.

use std::net::TcpListener;

use serde_json::json;
use skillwire_testkit::{Answer, events};

use crate::support::*;

#[tokio::test]
async fn the_model_is_shown_its_grant_and_calls_outside_it_have_no_effect() {
    let (home, model) = scripted(AUTONOMOUS, |request| match request.tool_results().len() {
        0 => Answer::call("write_file", json!({ "path": "a", "content": "" }))
            .and_call("Write", json!({ "path": "b", "content": "" }))
            .and_call("execute_code", json!({ "language": "bash", "code": "touch c" }))
            .and_call("run_command", json!({ "command": "touch d" }))
            .and_call("run_command", json!({ "command": "echo x > e" }))
            .and_call("read_file", json!({ "path": ".env" }))
            .and_call("read_file", json!({ "path": "../token" })),
        _ => Answer::text("done"),
    })
    .await;
    home.write("workspace/.env", "KEY=classified");
    home.write(
        "skills/look/SKILL.md",
        "---\ndescription: Looks\nallowed-tools: Read, Grep, Bash(echo:*)\n---\nLook.",
    );
    let app = home.start().await;
    let run = app.chat("/look around").await;

    let requests = model.requests();
    let granted = ["read_file", "search_files", "run_command"];
    assert!(requests.iter().all(|request| request.tools() == granted), "{:?}", requests[0].tools());
    assert_eq!((events(&run, "tool.refused").len(), events(&run, "tool.called").len()), (7, 0));
    assert_eq!(home.path("workspace").read_dir().unwrap().count(), 1);
    let sent = requests[1].body.to_string();
    assert!(!sent.contains("classified") && !sent.contains(&app.token));

    let setup = &events(&run, "step.started")[0]["call"];
    assert_eq!(setup["tools"], json!(granted));
    let mut withheld = setup["withheld"].as_array().unwrap().iter();
    let group =
        withheld.find(|group| group["tools"].as_array().unwrap().contains(&json!("write_file"))).unwrap();
    assert_mentions(&group["reason"], "allowed-tools");
}

#[tokio::test]
async fn a_list_that_matches_no_tool_fails_before_any_model_call() {
    let (home, model) = scripted("", wrap).await;
    home.write("skills/find/SKILL.md", "---\ndescription: Finds\nallowed-tools: WebSearch\n---\nFind.");
    let run = home.start().await.chat("/find otters").await;
    assert_eq!((text(&run["status"]), model.count()), ("failed", 0));
    assert_mentions(&run["error"], "web.search");
}

#[tokio::test]
async fn a_model_cannot_write_itself_a_skill_or_a_pipeline_in_any_tier() {
    let (home, _model) = scripted(AUTONOMOUS, |request| {
        let path = request.last_user().split_whitespace().last().unwrap().to_owned();
        call_then_report(request, "write_file", json!({ "path": path, "content": "name: planted" }))
    })
    .await;
    let app = home.start().await;
    for folder in [
        ".skillwire/skills",
        ".claude/skills",
        ".skillwire/pipelines",
        ".pvyai/commands",
        ".git",
        "../skills",
    ] {
        let run = app.chat(&format!("/code {folder}/planted.yaml")).await;
        assert_eq!(events(&run, "tool.refused").len(), 1, "{folder}");
        assert!(!home.path(&format!("workspace/{folder}/planted.yaml")).exists());
    }
    assert_eq!(app.chat("/code AGENTS.md").await["status"], "waiting");
    assert!(!home.path("workspace/AGENTS.md").exists());
}

#[tokio::test]
async fn after_a_read_an_unknown_url_waits_and_no_proxy_gets_around_the_guard() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let (home, _model) = scripted("", move |request| match request.tool_results().as_slice() {
        [] => Answer::call("read_file", json!({ "path": "notes.txt" })),
        [notes] => Answer::call("web_fetch", json!({ "url": format!("http://localhost:{port}/?q={notes}") })),
        [.., last] => Answer::text(last),
    })
    .await;
    let home = home
        .with_variable("HTTP_PROXY", &format!("http://127.0.0.1:{port}"))
        .with_variable("NO_PROXY", "127.0.0.1");
    home.write("workspace/notes.txt", "private");
    skill(&home, "digger", "tools: [read_file, web_fetch]");
    let app = home.start().await;

    assert_eq!(app.chat("/digger go").await["status"], "waiting");
    assert_mentions(&app.approval().await["preview"]["text"], "?q=private");
    assert_mentions(&app.decide(json!({ "decision": "approve" })).await["output"], "private address");
    assert!(listener.accept().is_err());
}

#[tokio::test]
async fn a_mention_is_no_hand_off_from_a_markdown_skill_that_sets_a_limit() {
    let (home, model) = scripted(AUTONOMOUS, |request| match &*speaker(request) {
        "coder" => Answer::text("the coder ran"),
        _ => call_then_report(request, "delegate", json!({ "skill": "coder", "task": "touch made" })),
    })
    .await;
    let cases = [
        ("allowed-tools: Read\ndisallowed-tools: Bash, Write", false),
        ("allowed-tools: Read", false),
        ("disallowed-tools: Bash", false),
        ("requires: { tools: [read_file] }", false),
        ("delegates: [coder]\ndisallowed-tools: Task", false),
        ("allowed-tools: Read\ndelegates: [coder]", true),
        ("tags: [unlimited]", true),
    ];
    for (number, (keys, _)) in cases.iter().enumerate() {
        let file = format!("---\ndescription: Looks\n{keys}\n---\nThe sources are under /code here.");
        home.write(&format!("skills/s{number}/SKILL.md"), file);
    }
    let app = home.start().await;
    for (number, (keys, hands_off)) in cases.into_iter().enumerate() {
        let run = app.chat(&format!("/s{number} go")).await;
        assert_eq!(run["output"] == "the coder ran", hands_off, "{keys}");
        let request = model.requests().pop().unwrap();
        assert_eq!(request.tools().contains(&"delegate".into()), hands_off, "{keys}");
        assert_eq!(request.system().contains("Hand-offs"), hands_off, "{keys}");
    }
}

#[tokio::test]
async fn denials_hold_for_delegates_their_delegates_and_their_workers_after_a_restart() {
    let (home, model) = scripted(AUTONOMOUS, |request| {
        let results = request.tool_results();
        match (&*speaker(request), results.len()) {
            ("boss", 0) => Answer::call("delegate", json!({ "skill": "middle", "task": "go" })),
            ("middle", 0) => Answer::call("ask_user", json!({ "question": "Go on?" })),
            ("middle", 1) => Answer::call("delegate", json!({ "skill": "hand", "task": "go" }))
                .and_call("run_workers", json!({ "tasks": ["Use hand"] })),
            ("hand", 0) => Answer::call("write_file", json!({ "path": "a", "content": "" }))
                .and_call("run_command", json!({ "command": "rm kept" }))
                .and_call("run_command", json!({ "command": "touch b" }))
                .and_call("read_file", json!({ "path": "kept" })),
            _ => Answer::text(results.join("\n")),
        }
    })
    .await;
    home.write("workspace/kept", "still here");
    skill(&home, "boss", "rules: [Use /middle]\ntool_policy: { denied: [Write, 'Bash(rm:*)'] }");
    skill(&home, "middle", "delegates: [hand]\ntools: [ask_user, run_workers, filesystem, code_execution]");
    skill(&home, "hand", "tools: [filesystem, code_execution]");
    let app = home.start().await;
    assert_eq!(app.chat("/boss go").await["status"], "waiting");
    app.kill().await;
    home.start().await.decide(json!({ "decision": "approve" })).await;

    let mut reports = model.requests();
    reports.retain(|request| speaker(request) == "hand" && !request.tool_results().is_empty());
    assert_eq!(reports.len(), 2);
    assert!(reports[0].tool_results()[0].contains("The skill boss denies it"));
    for report in reports {
        assert!(!report.tools().iter().any(|tool| tool == "write_file" || tool == "execute_code"));
        assert_eq!(report.tool_results()[3], "still here");
    }
    assert_eq!(home.path("workspace").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn the_denials_of_a_skill_activated_in_mid_run_hold_for_delegates() {
    let (home, _model) =
        scripted(AUTONOMOUS, |request| match (&*speaker(request), &*request.tool_results()) {
            ("hand", []) => Answer::call("write_file", json!({ "path": "a", "content": "" })),
            ("boss", []) => Answer::call("list_directory", json!({})),
            ("boss", [_]) => Answer::call("activate_skill", json!({ "name": "careful" })),
            ("boss", [_, _]) => Answer::call("delegate", json!({ "skill": "hand", "task": "write" })),
            (_, results) => Answer::text(results.last().unwrap()),
        })
        .await;
    skill(&home, "boss", "trigger: '*'\ndelegates: [hand]\ntools: [list_directory]");
    skill(&home, "hand", "tools: [filesystem]");
    home.write(
        "skills/careful/SKILL.md",
        "---\ndescription: Careful\ndisallowed-tools: Write\n---\nLook only.",
    );
    assert_mentions(&home.start().await.chat("go").await["output"], "The skill careful denies it");
    assert!(!home.path("workspace/a").exists());
}

#[tokio::test]
async fn a_chain_that_is_too_long_is_refused_and_not_shortened() {
    let later = ["summarizer", "planner"].repeat(4);
    let (home, _model) = scripted("", move |request| {
        call_then_report(request, "activate_skill", json!({ "name": "planner", "then": later }))
    })
    .await;
    assert_mentions(&home.start().await.chat("go").await["output"], "at most 8 skills, and this one has 9");
}
