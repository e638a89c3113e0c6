//! The history follows a skill or a pipeline through other names and files.

use std::fs;

use serde_json::{Value, json};
use skillwire_testkit::{App, eventually};

use crate::support::*;

async fn history(app: &App, query: &str) -> Vec<String> {
    let answer = app.get(&format!("/api/journal?{query}")).await;
    let line = |entry: &Value| format!("{} {}", text(&entry["action"]), text(&entry["target"]));
    answer["entries"].as_array().unwrap().iter().map(line).collect()
}

async fn put(app: &App, name: &str, words: &str) {
    let content = format!("name: {name}\ndescription: Notes\npersonality: {words}\n");
    app.ok("PUT", &format!("/api/skills/{name}"), json!({ "content": content })).await;
}

async fn rename(app: &App, from: &str, to: &str) {
    app.post(&format!("/api/skills/{from}/rename"), json!({ "name": to })).await;
}

async fn await_history(app: &App, query: &str, expected: &[&str]) {
    eventually("the move", async || (history(app, query).await == expected).then_some(())).await;
}

#[tokio::test]
async fn a_chain_of_renames_is_one_history_without_the_namesakes() {
    let home = home();
    let app = home.start().await;
    put(&app, "a", "An earlier one").await;
    rename(&app, "a", "other").await;
    put(&app, "a", "First").await;
    rename(&app, "a", "b").await;
    put(&app, "a", "A later one").await;
    put(&app, "b", "Second").await;
    rename(&app, "b", "c").await;
    let whole = ["rename c", "update b", "rename b", "create a"];
    assert_eq!(history(&app, "kind=skill&target=c").await, whole);
    assert_eq!(history(&app, "target=c&limit=2").await, whole[..2]);
    assert_eq!(history(&app, "target=c&before=6").await, whole[2..]);
    assert_eq!(home.cli(&["skills", "history", "c"]).await.stdout.lines().count(), whole.len());
}

#[tokio::test]
async fn a_version_from_before_a_rename_comes_back_under_the_new_name() {
    let home = home();
    let app = home.start().await;
    put(&app, "a", "First").await;
    put(&app, "a", "Second").await;
    rename(&app, "a", "b").await;
    rename(&app, "b", "c").await;
    put(&app, "a", "A namesake").await;
    let file = |words: &str| format!("name: c\ndescription: Notes\npersonality: {words}\n");

    assert_eq!(app.post("/api/journal/2/revert", Value::Null).await["target"], "c");
    assert_eq!(home.read("skills/c.yaml"), file("First"));
    app.post("/api/journal/2/restore", json!({ "version": "after" })).await;
    assert_eq!(home.read("skills/c.yaml"), file("Second"));
    put(&app, "c", "Third").await;
    app.post("/api/journal/3/restore", json!({ "version": "before" })).await;
    assert_eq!(home.read("skills/c.yaml"), file("Second"));
    assert!(home.read("skills/a.yaml").contains("A namesake") && !home.path("skills/b.yaml").exists());
}

#[tokio::test]
async fn an_undo_over_later_edits_shows_what_it_would_remove() {
    let home = home();
    let app = home.start().await;
    put(&app, "a", "First").await;
    rename(&app, "a", "b").await;
    put(&app, "b", "Precious").await;
    assert_eq!(app.send("POST", "/api/journal/1/revert", Value::Null).await.1["code"], "changed");
    assert_mentions(&app.get("/api/journal/1/revert").await["diff"], "-personality: Precious");
    let refused = home.cli(&["skills", "revert", "1"]).await;
    assert!(refused.code == Some(1) && refused.stderr.contains("-personality: Precious"), "{refused:?}");
    assert!(home.path("skills/b.yaml").exists());
    app.post("/api/journal/1/revert", json!({ "force": true })).await;
    assert!(!home.path("skills/b.yaml").exists());
}

#[tokio::test]
async fn a_folder_that_is_renamed_on_disk_keeps_its_history_and_can_be_moved_back() {
    let home = home();
    home.write("skills/tides/SKILL.md", "---\ndescription: Tides\n---\nFirst\n");
    home.write("skills/tides/scripts/go.sh", "echo go\n");
    let (app, other) = tokio::join!(home.start(), home.start());
    app.ok("PATCH", "/api/skills/tides", json!({ "old_text": "First", "new_text": "Second" })).await;
    let has_loaded =
        async || text(&other.get("/api/skills/tides").await["content"]).contains("Second").then_some(());
    eventually("the other server to load the edit", has_loaded).await;
    fs::rename(home.path("skills/tides"), home.path("skills/sea")).unwrap();
    await_history(&app, "target=sea", &["rename sea", "update tides"]).await;

    app.post("/api/journal/2/revert", Value::Null).await;
    assert!(home.path("skills/tides/scripts/go.sh").exists() && !home.path("skills/sea").exists());
    assert_eq!(history(&app, "").await, ["revert tides", "rename sea", "update tides"]);
}

#[tokio::test]
async fn a_file_that_is_moved_on_disk_gets_its_versions_in_its_new_place() {
    let home = home();
    home.write("pipelines/flow.yaml", "stages: [{ id: a, skill: planner }]\n");
    let app = home.start().await;
    put(&app, "a", "First").await;
    put(&app, "a", "Second").await;
    fs::rename(home.path("skills/a.yaml"), home.path("skills/moved.yaml")).unwrap();
    await_history(&app, "target=a", &["rename a", "update a", "create a"]).await;
    app.post("/api/journal/2/restore", json!({ "version": "before" })).await;
    assert!(home.read("skills/moved.yaml").contains("First") && !home.path("skills/a.yaml").exists());

    fs::rename(home.path("pipelines/flow.yaml"), home.path("pipelines/stream.yaml")).unwrap();
    await_history(&app, "kind=pipeline", &["rename stream"]).await;
}
