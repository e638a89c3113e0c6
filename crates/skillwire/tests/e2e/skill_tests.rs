//! `skillwire test`, and the tests that a save sets off.

use serde_json::json;
use skillwire_testkit::{Home, ScriptedModel};

use crate::ranking::{ENDPOINT, describe, embed_or_chat};
use crate::support::*;

async fn two_skills(examples: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(ENDPOINT, embed_or_chat).await;
    describe(
        &home,
        "ours/sky",
        "Gives the weather forecast",
        &format!("examples: [{examples}]\ncounter_examples: [my debts]"),
    );
    describe(&home, "ours/ledger", "Chases unpaid invoices", "examples: [pay the bills]");
    (home, model)
}

#[tokio::test]
async fn examples_pass_or_fail_with_no_chat_model() {
    let (home, model) = two_skills("need an umbrella").await;
    let passed = home.cli(&["test", ".skillwire/skills/ours"]).await;
    assert_eq!(
        (passed.code, &*passed.stdout),
        (Some(0), "Tested 2 skills: 3 passed, 0 failed\n"),
        "{passed:?}"
    );
    assert!(model.requests().iter().all(|request| request.path == "/v1/embeddings"));

    let (home, _model) = two_skills("need an umbrella, late payments").await;
    let failed = home.cli(&["test", ".skillwire/skills/ours"]).await;
    assert_eq!(failed.code, Some(1));
    assert!(
        failed.stdout.starts_with("sky\n  \"late payments\" went to ledger; this skill was number"),
        "{failed:?}"
    );
    assert!(
        failed.stdout.ends_with("ledger and sky collide on 1 example\nTested 2 skills: 3 passed, 1 failed\n")
    );
    let report = home.cli(&["test", ".skillwire/skills/ours/sky/SKILL.md", "--json"]).await.json();
    assert_eq!(report["collisions"], json!([{ "skills": ["ledger", "sky"], "messages": 1 }]));
    assert_eq!(
        [&report["passed"], &report["failed"], &report["index"]],
        [&json!(2), &json!(1), &json!("ready")]
    );
}

#[tokio::test]
async fn a_path_with_a_broken_skill_or_none_is_a_failure() {
    let home = home();
    home.write("other/empty/notes.txt", "");
    home.write("other/broken/a.yaml", "name: a\ndescription: b\npersonality: c\ntools: {{\n");
    for (path, says) in [("absent", "no file or folder"), ("empty", "no skill to test"), ("broken", "a.yaml")]
    {
        let printed = home.cli(&["test", &format!(".skillwire/other/{path}")]).await;
        assert!(printed.code == Some(1) && format!("{printed:?}").contains(says), "{printed:?}");
    }
}

#[tokio::test]
async fn a_labelled_file_is_scored_and_a_wrong_line_is_named() {
    let (home, _model) = two_skills("").await;
    let lines = [
        r#"{"query": "umbrella", "skills": ["Sky"]}"#,
        r#"{"query": "payments", "skills": ["sky"]}"#,
        "",
        r#"{"query": "rain and bills", "skills": ["sky", "ledger"]}"#,
        r#"{"query": "good evening everyone", "skills": []}"#,
    ];
    let file = home.write("queries.jsonl", format!("\u{feff}{}", lines.join("\r\n")));
    let command = ["test", "--queries", file.to_str().unwrap(), "--json"];
    let report = home.cli(&command).await.json();
    assert_eq!([&report["one_skill"]["queries"], &report["one_skill"]["top_1"]], [&json!(2), &json!(0.5)]);
    assert_eq!(
        [&report["several_skills"]["recall_at_10"], &report["no_skill"]["no_confident_choice"]],
        [1.0, 1.0]
    );

    for (line, says) in [
        (r#"{"query": "x", "skills": ["ghost"]}"#, "line 2: no skill `ghost`"),
        ("x,sky", "line 2: expected"),
    ] {
        home.write("queries.jsonl", format!("{}\n{line}", lines[0]));
        let printed = home.cli(&command).await;
        assert!(printed.code == Some(1) && printed.stderr.contains(says), "{printed:?}");
    }
}

#[tokio::test]
async fn a_save_marks_the_node_and_a_correction_from_the_chat_changes_the_ranking() {
    let (home, _model) = two_skills("need an umbrella").await;
    let app = home.start().await;
    let (mut socket, message) = (app.socket().await, "snow chains");
    app.post("/api/skills/sky/examples", json!({ "message": message })).await;
    let tested = socket.find(|frame| frame["type"] == "skill.tested" && frame["id"] == "sky").await;
    assert_eq!(tested["tests"]["misses"][0]["message"], message, "{tested}");
    assert!(app.socket().await.snapshot["tests"].as_array().unwrap().contains(&tested["tests"]));
    assert_eq!(app.post("/api/route", json!({ "message": message })).await["candidates"][0]["id"], "sky");
}

#[tokio::test]
async fn bundled_skills_are_tested_only_once_edited_and_pass_by_words_alone() {
    let home = home();
    home.write("config.yaml", "offline: true");
    let fresh = home.cli(&["test"]).await;
    assert!(fresh.code == Some(0) && fresh.stdout.starts_with("Nothing to test"), "{fresh:?}");
    for entry in std::fs::read_dir(home.path("skills")).unwrap() {
        let file = format!("skills/{}", entry.unwrap().file_name().display());
        home.write(&file, home.read(&file) + "# Edited\n");
    }
    let edited = home.cli(&["test"]).await;
    assert!(edited.code == Some(0) && edited.stdout.contains("passed, 0 failed"), "{edited:?}");
}
