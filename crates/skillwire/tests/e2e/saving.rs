//! Which file a saved skill goes into.

use serde_json::{Value, json};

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
