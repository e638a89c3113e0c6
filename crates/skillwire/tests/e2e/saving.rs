//! Which file a saved skill goes into, what a save must not do, and how a skill keeps its switch.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use skillwire_testkit::{App, McpClient, eventually};

use crate::support::*;

#[tokio::test]
async fn the_text_decides_the_file_and_never_loses_its_tool_limit() {
    let home = home();
    home.write("skills/broken.yaml", "name: broken\nprompt: [");
    let app = home.start().await;
    let put = async |id: &str, text: &str| {
        app.send("PUT", &format!("/api/skills/{id}"), json!({ "content": text })).await
    };
    for (id, text, file) in [
        ("a", "{\n  \"name\": \"a\",\n  \"prompt\": \"p\", \"tools\": []\n}", "a.yaml"),
        ("b", "# A comment\n---\nname: b\nprompt: p", "b.yaml"),
        ("c", "Note: be brief.\n\nDo things.", "c/SKILL.md"),
        ("a", "---\nname: a\n---\nNow Markdown.", "a.md"),
        ("a", "name: a\nprompt: YAML again.", "a.yaml"),
        ("broken", "name: broken\nprompt: Mended.", "broken.yaml"),
    ] {
        let (status, answer) = put(id, text).await;
        assert_eq!((status, home.read(&format!("skills/{file}"))), (200, text.to_owned()), "{answer}");
    }
    assert_eq!(
        app.get("/api/skills").await["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|d| d["code"] == "shadowed")
            .count(),
        0
    );
    for (id, text) in
        [("c", "name: c\nprompt: p\ntools: []"), ("d", "name: d\nprompt: ["), ("site-packages", "Prose.")]
    {
        assert_eq!(put(id, text).await.0, 422, "{id}");
    }

    app.ok("DELETE", "/api/skills/b", Value::Null).await;
    let deletion = app.get("/api/journal").await["entries"][0]["id"].to_string();
    put("b", "Other prose.").await;
    assert_eq!(app.send("POST", &format!("/api/journal/{deletion}/revert"), Value::Null).await.0, 409);
}

#[tokio::test]
async fn a_skill_that_never_loaded_is_deleted_by_the_id_that_it_claims() {
    let home = home();
    let flat = home.write("skills/file.yaml", "name: Other Name\nprompt: [");
    home.write("skills/kit/SKILL.md", "---\ntool_policy: 3\n---\nText.");
    let script = home.write("skills/kit/scripts/go.sh", "true");
    let others = ["commands/kit.md", "agents/work/skills/kit.yaml"].map(|path| home.write(path, ""));
    let app = home.start().await;
    assert_eq!(app.send("GET", "/api/skills/kit", Value::Null).await.0, 404);
    for (id, status) in [("file", 404), ("other-name", 204), ("kit", 204), ("kit", 404)] {
        assert_eq!(app.send("DELETE", &format!("/api/skills/{id}"), Value::Null).await.0, status, "{id}");
    }
    assert!(!flat.exists() && !home.path("skills/kit").exists() && others.iter().all(|path| path.exists()));

    let deletion = app.get("/api/journal").await["entries"][0]["id"].to_string();
    app.post(&format!("/api/journal/{deletion}/revert"), Value::Null).await;
    assert!(script.exists());
}

#[tokio::test]
async fn a_deleted_skills_switch_holds_for_a_revert_and_not_for_a_new_skill() {
    let home = home();
    skill(&home, "memo", "");
    let app = home.start().await;
    app.post("/api/skills/memo/disable", Value::Null).await;
    app.ok("DELETE", "/api/skills/memo", Value::Null).await;
    let deletion = app.get("/api/journal").await["entries"][0]["id"].clone();
    app.post(&format!("/api/journal/{deletion}/revert"), Value::Null).await;
    assert_eq!(app.get("/api/skills/memo").await["status"], "disabled");
    app.ok("DELETE", "/api/skills/memo", Value::Null).await;
    assert_eq!(app.ok("PUT", "/api/skills/memo", json!({ "content": "New." })).await["status"], "ready");
}

async fn save_file(app: &App, path: &Path, text: &str) -> (u16, Value) {
    app.send("PUT", &format!("/api/skill-file?path={}", path.display()), json!({ "content": text })).await
}

async fn until_status(app: &App, id: &str, status: &str) {
    let has_status =
        async || app.send("GET", &format!("/api/skills/{id}"), Value::Null).await.1["status"] == status;
    eventually(&format!("{id} to be {status}"), async || has_status().await.then_some(())).await;
}

async fn revert_newest(app: &App) {
    let newest = app.get("/api/journal").await["entries"][0]["id"].take();
    app.post(&format!("/api/journal/{newest}/revert"), Value::Null).await;
}

#[tokio::test]
async fn no_way_of_saving_lets_yaml_lose_its_tool_limit() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    let first = "---\nname: kit\nallowed-tools: Read\n---\nGo.\n";
    let kit = home.write("skills/kit/SKILL.md", first);
    let flat = home.write("skills/flat.md", "---\nname: flat\n---\nGo.\n");
    let app = home.start().await;
    let mut client = McpClient::over_http(&app, &app.token).await;
    for yaml in ["name: kit\npersonality: Go.\ntools: []\n", "name: kit\ndescription: A kit\ntools: []\n"] {
        assert_eq!(save_file(&app, &kit, yaml).await.0, 422);
        assert_eq!(app.send("PUT", "/api/skills/kit", json!({ "content": yaml })).await.0, 422);
        assert_eq!(
            app.send("PATCH", "/api/skills/kit", json!({ "old_text": first, "new_text": yaml })).await.0,
            422
        );
        let refusal =
            client.text("skill_update", json!({ "name": "kit", "content": yaml })).await.unwrap_err();
        assert!(refusal.contains("this text is YAML"), "{refusal}");
        let report = app.post("/api/check/skill", json!({ "content": yaml, "path": kit })).await;
        assert!(
            report["diagnostics"].as_array().unwrap().iter().any(|found| found["code"] == "other-syntax")
        );
    }
    assert_eq!(home.read("skills/kit/SKILL.md"), first);

    let yaml = home.path("skills/flat.yaml");
    for (path, text, status) in [
        (&flat, "name: flat\npersonality: Go.\ntools: []\n", 200),
        (&yaml, "---\nname: flat\npersonality: Go on.\ntools: []\n---\n", 200),
        (&yaml, "---\nname: flat\ntools: []\n---\nGo on.\n", 422),
    ] {
        assert_eq!(save_file(&app, path, text).await.0, status, "{text}");
        let skill = app.get("/api/skills/flat").await;
        assert_eq!((&skill["path"], &skill["tools"]), (&json!(yaml), &json!([])));
    }
}

#[tokio::test]
async fn a_save_never_displaces_another_file() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    skill(&home, "alpha", "");
    skill(&home, "omega", "");
    let broken = "name: draft\npersonality: [ half of a long text";
    home.write("skills/notes/unfinished.yaml", broken);
    home.write("skills/group/inner.yaml", "personality: Inside.");
    let twin = home.write("skills/a.yaml", "name: omega\nprompt: [");
    let app = home.start().await;
    let alpha = home.path("skills/alpha.yaml");
    for name in ["omega", "Planner", "draft"] {
        let text = format!("name: {name}\npersonality: Mine.");
        assert_eq!(save_file(&app, &alpha, &text).await.0, 409, "{name}");
        assert_eq!(app.send("POST", "/api/skills/alpha/rename", json!({ "name": name })).await.0, 409);
        assert_eq!(app.send("POST", "/api/skills", json!({ "content": text })).await.0, 409);
        let report = app.post("/api/check/skill", json!({ "content": text, "path": alpha })).await;
        assert_eq!(report["diagnostics"][0]["code"], "name-taken");
    }
    assert_eq!(save_file(&app, &twin, "name: omega\nprompt: Mended.").await.0, 409);
    let mut client = McpClient::over_http(&app, &app.token).await;
    for name in ["draft", "group"] {
        client.text("skill_create", json!({ "name": name, "content": "Prose." })).await.unwrap_err();
    }
    assert_eq!(app.get("/api/journal").await["entries"], json!([]));
    assert_eq!(home.read("skills/notes/unfinished.yaml"), broken);

    // An earlier version does not take back a name that has been given away.
    assert_eq!(save_file(&app, &alpha, "name: beta\npersonality: Mine.").await.0, 200);
    home.write("skills/other.yaml", "name: alpha\npersonality: The new one.");
    until_status(&app, "alpha", "ready").await;
    assert_eq!(app.send("POST", "/api/journal/1/restore", json!({ "version": "before" })).await.0, 409);
    assert_eq!(app.send("POST", "/api/journal/1/revert", Value::Null).await.0, 409);
    assert_eq!(
        app.post("/api/skills", json!({ "content": "name: Fresh\nprompt: New." })).await["id"],
        "fresh"
    );
}

#[tokio::test]
async fn a_disabled_skill_stays_off_under_any_new_name() {
    let home = home();
    skill(&home, "memo", "");
    skill(&home, "listed", "");
    home.write("disabled-skills.txt", "listed\n");
    let file = home.path("skills/memo.yaml");
    let app = home.start().await;
    let status = async |id: &str| app.get(&format!("/api/skills/{id}")).await["status"].take();
    app.post("/api/skills/memo/disable", Value::Null).await;
    assert_eq!(save_file(&app, &file, "name: note\nprompt: Go.").await.0, 200);
    assert_eq!(status("note").await, "disabled");
    revert_newest(&app).await;
    assert_eq!(status("memo").await, "disabled");
    home.write("skills/listed.yaml", "name: relisted\nprompt: Go.");
    until_status(&app, "relisted", "disabled").await;
    app.stop().await;

    fs::write(&file, "name: edited\nprompt: Go.").unwrap();
    let app = home.start().await;
    let created = app.ok("PUT", "/api/skills/fresh", json!({ "content": "New." })).await;
    let renamed = app.post("/api/skills/fresh/rename", json!({ "name": "memo" })).await;
    assert_eq!([&created["status"], &renamed["status"]], ["ready", "ready"]);
    assert_eq!(app.get("/api/skills/edited").await["status"], "disabled");
    assert_eq!(app.post("/api/skills/edited/enable", Value::Null).await["status"], "ready");
}

#[tokio::test]
async fn a_new_file_under_a_deleted_skills_id_starts_switched_on() {
    let home = home();
    skill(&home, "memo", "");
    let (file, first) = (home.path("skills/memo.yaml"), home.read("skills/memo.yaml"));
    let app = home.start().await;
    let mut socket = app.socket().await;
    app.post("/api/skills/memo/disable", Value::Null).await;

    // A checkout takes the file away and brings it back.
    fs::remove_file(&file).unwrap();
    socket.find(|frame| frame["entry"]["action"] == "delete").await;
    fs::write(&file, first).unwrap();
    socket.find(|frame| frame["entry"]["action"] == "create").await;
    assert!(home.read("disabled-skills.txt").starts_with("memo\t"));

    fs::remove_file(&file).unwrap();
    socket.find(|frame| frame["entry"]["action"] == "delete").await;
    home.write("skills/memo/SKILL.md", "Quite another skill.");
    until_status(&app, "memo", "ready").await;

    app.post("/api/skills/memo/disable", Value::Null).await;
    app.ok("DELETE", "/api/skills/memo", Value::Null).await;
    app.stop().await;
    fs::write(&file, "personality: A third one.").unwrap();
    assert_eq!(home.start().await.get("/api/skills/memo").await["status"], "ready");
}

#[tokio::test]
async fn switching_is_journalled_and_only_a_person_can_undo_it() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    skill(&home, "memo", "");
    home.cli(&["skills", "disable", "memo"]).await;
    let app = home.start().await;
    for action in ["disable", "enable", "enable"] {
        app.post(&format!("/api/skills/memo/{action}"), Value::Null).await;
    }
    let journal = app.get("/api/journal").await;
    let entries = journal["entries"].as_array().unwrap().iter();
    let listed: Vec<_> = entries.map(|entry| [text(&entry["action"]), text(&entry["source"])]).collect();
    assert_eq!(listed, [["enable", "api"], ["disable", "cli"]]);

    let mut client = McpClient::over_http(&app, &app.token).await;
    assert!(client.text("skill_revert", json!({ "entry": 2 })).await.unwrap_err().contains("only the user"));
    assert_eq!(app.send("POST", "/api/journal/1/revert", Value::Null).await.1["code"], "changed");
    revert_newest(&app).await;
    assert_eq!(app.get("/api/skills/memo").await["status"], "disabled");
}

#[cfg(unix)]
#[tokio::test]
async fn a_start_clears_away_what_killed_saves_left() {
    let home = home();
    skill(&home, "memo", "");
    let left = ["", "skills/", "skills/kit/", "pipelines/"]
        .map(|folder| home.write(&format!("{folder}.skillwire-tmp-a"), "half"));
    home.write("skills/.skillwire-tmp-b/new/SKILL.md", "half");
    let in_use = home.write("skills/.skillwire-tmp-c", "being written");
    let writer = fs::File::open(&in_use).unwrap();
    writer.lock().unwrap();
    home.cli(&["check"]).await;
    assert!(left.iter().all(|path| path.exists()), "a check changes nothing");
    let _app = home.start().await;
    assert!(!left.iter().any(|path| path.exists()) && !home.path("skills/.skillwire-tmp-b").exists());
    assert!(in_use.exists());
}
