//! The homes and backups that earlier versions made, by `scripts/make-fixture-home.py`. Never edit one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedModel, events};

use crate::support::*;

fn fixtures() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/homes");
    let found: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!found.is_empty());
    found
}

async fn goes_on(home: &Home, fixture: &Path) {
    assert_eq!(home.cli(&["check"]).await.code, Some(0), "its configuration and files still load");
    let model = ScriptedModel::start(wrap).await;
    home.configure(&model.base_url(), "");
    let mut app = home.start().await;

    let usage = app.get("/api/skills/parrot/usage").await;
    let expected = if fixture.ends_with("format-1") { [5, 2, 146] } else { [3, 1, 77] };
    assert_eq!(["runs", "failures", "tokens"].map(|total| usage[total].clone()), expected);

    let first = app.get("/api/conversations/first").await;
    assert_eq!(first["runs"][1]["output"], "echo: två 語");
    app.run(json!({ "message": "/parrot three", "conversation": "first" })).await;
    assert!(model.requests()[0].body.to_string().contains("echo: one"));

    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "done");
    assert_eq!(home.read("workspace/note.txt"), "approved");

    let failed = app.get("/api/runs?pipeline=two-stages").await["runs"][0].clone();
    let resumed = app.act(&failed, "resume", Value::Null).await;
    assert_eq!((text(&failed["status"]), text(&resumed["output"])), ("failed", "parrot(fail)"));
    assert_eq!(events(&resumed, "step.started").iter().filter(|event| event["step"] == "first").count(), 1);

    // The tokens of the old part, which an upgrade has moved into events of their own, still add up.
    let calls = events(&resumed, "model.called");
    let spent: u64 = calls.iter().map(|call| call["usage"]["input_tokens"].as_u64().unwrap()).sum();
    assert_eq!(calls[0]["usage"]["input_tokens"], failed["usage"]["input_tokens"]);
    assert!(calls.len() > 1 && resumed["usage"]["input_tokens"] == spent);
    assert!(resumed["events"].as_array().unwrap().iter().zip(0..).all(|(event, n)| event["n"] == n));

    let journal = app.get("/api/journal?target=parrot").await;
    let edit = journal["entries"].as_array().unwrap().iter().rev().nth(1).unwrap();
    assert_mentions(&app.get(&format!("/api/journal/{}", edit["id"])).await["diff"], "Repeat, kindly.");

    if fixture.ends_with("format-1") {
        has_the_rest_of_format_1(home, &app).await;
    }

    app.token = fs::read_to_string(fixture.join("reader-token")).unwrap();
    app.get("/api/skills/parrot").await;
}

async fn has_the_rest_of_format_1(home: &Home, app: &App) {
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["pipeline"], "reviewed");
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "done");
    assert_eq!(home.read("workspace/kept.json"), r#"["echo: red","echo: green"]"#);

    let failed = app.get("/api/runs?pipeline=lists").await["runs"][0].clone();
    assert_eq!(app.act(&failed, "resume", Value::Null).await["output"], r#"["echo: a1","parrot(fail)"]"#);

    assert_eq!(app.get("/api/conversations/pinned").await["pinned"], "parrot");
    assert_mentions(&app.chat("/brainstorm x").await["error"], "disabled");
    assert_eq!(home.cli(&["skills", "verify", "tides"]).await.code, Some(0));

    let deletion = app.get("/api/journal?target=gone").await["entries"][0].clone();
    assert_mentions(
        &app.get(&format!("/api/journal/{}", deletion["id"])).await["diff"],
        "personality: Wave.",
    );
}

#[tokio::test]
async fn every_earlier_home_opens() {
    for fixture in fixtures() {
        let (home, old) = (home(), fixture.join("home"));
        for file in walkdir::WalkDir::new(&old).into_iter().flatten().filter(|it| it.file_type().is_file()) {
            home.write(
                file.path().strip_prefix(&old).unwrap().to_str().unwrap(),
                fs::read(file.path()).unwrap(),
            );
        }
        goes_on(&home, &fixture).await;
    }
}

#[tokio::test]
async fn every_earlier_backup_is_restored() {
    for fixture in fixtures() {
        let home = home();
        let printed =
            home.cli(&["restore", "--force", fixture.join("backup.tar.gz").to_str().unwrap()]).await;
        assert_eq!(printed.code, Some(0), "{printed:#?}");
        goes_on(&home, &fixture).await;
    }
}
