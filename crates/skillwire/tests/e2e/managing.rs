//! A model's tools for changing skills.

use serde_json::{Value, json};
use skillwire_testkit::{App, Home, ScriptedModel, events};

use crate::support::*;

/// The message is a tool's name and its arguments.
async fn manager(config: &str) -> (Home, ScriptedModel) {
    let (home, model) = scripted(config, |request| {
        let message = request.last_user();
        let (tool, arguments) = message.split_once(' ').unwrap();
        call_then_report(request, tool, serde_json::from_str(arguments).unwrap_or_default())
    })
    .await;
    skill(&home, "notes", "");
    (home, model)
}

async fn call(app: &App, tool: &str, arguments: Value) -> Value {
    app.chat(&format!("{tool} {arguments}")).await
}

fn patch() -> Value {
    json!({ "name": "notes", "old_text": "You are", "new_text": "You were" })
}

#[tokio::test]
async fn under_supervision_a_person_approves_the_very_diff_that_is_applied() {
    let (home, _model) = manager("").await;
    let app = home.start().await;
    let invalid = call(&app, "skill_update", json!({ "name": "notes", "content": "name: [" })).await;
    assert_mentions(&invalid["output"], "nothing was saved");
    assert_mentions(&call(&app, "skill_get", json!({ "name": "notes" })).await["output"], "You are notes.");

    assert_eq!(call(&app, "skill_patch", patch()).await["status"], "waiting");
    assert_mentions(&app.approval().await["preview"]["text"], "+personality: You were notes.");
    app.decide(json!({ "decision": "deny" })).await;
    assert!(home.read("skills/notes.yaml").contains("You are"));

    let run = call(&app, "skill_patch", patch()).await;
    app.ok("PATCH", "/api/skills/notes", json!({ "old_text": "are notes.", "new_text": "are new." })).await;
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "waiting");
    assert_mentions(&app.approval().await["preview"]["text"], "+personality: You were new.");
    assert_eq!(app.decide(json!({ "decision": "approve" })).await["status"], "done");
    let entry = &app.get("/api/journal").await["entries"][0];
    assert_eq!((text(&entry["source"]), &entry["run"]), ("agent", &run["id"]));
    assert!(home.read("skills/notes.yaml").contains("You were new."));
}

#[tokio::test]
async fn an_autonomous_model_makes_and_undoes_every_kind_of_change() {
    let (home, _model) = manager(AUTONOMOUS).await;
    let app = home.start().await;
    let content = |words: &str| format!("---\ndescription: Greets\n---\n{words}\n");
    for (tool, arguments) in [
        ("skill_create", json!({ "name": "greet", "content": content("Hello") })),
        ("skill_update", json!({ "name": "greet", "content": content("Hi") })),
        ("skill_rename", json!({ "name": "greet", "new_name": "wave" })),
        ("skill_delete", json!({ "name": "wave" })),
        ("skill_revert", json!({ "name": "wave" })),
        ("skill_revert", json!({ "entry": 3 })),
        ("skill_revert", json!({ "name": "greet" })),
    ] {
        assert_mentions(&call(&app, tool, arguments).await["output"], "Done.");
    }
    assert_eq!(home.read("skills/greet/SKILL.md"), content("Hello"));
    assert_mentions(
        &call(&app, "skill_history", json!({})).await["output"],
        "Entry 1: create greet, by agent",
    );
}

#[tokio::test]
async fn a_model_stays_within_the_operators_limits() {
    let (home, model) =
        manager(&format!("{AUTONOMOUS}\nagents:\n  guest: {{}}\n  reader: {{ permissions: restricted }}"))
            .await;
    let app = home.start().await;
    let by = async |agent: &str, tool: &str, arguments: Value| {
        app.run(json!({ "agent": agent, "message": format!("{tool} {arguments}") })).await
    };
    assert_eq!(events(&by("reader", "skill_patch", patch()).await, "tool.refused").len(), 1);
    assert_mentions(&by("guest", "skill_patch", patch()).await["output"], "shared with other agents");
    by("guest", "skill_create", json!({ "name": "own", "content": "description: Mine\npersonality: Hi" }))
        .await;
    assert!(home.path("agents/guest/skills/own.yaml").exists());
    assert_mentions(&call(&app, "skill_revert", json!({ "entry": 1 })).await["output"], "belongs to one");

    app.ok("PUT", "/api/directives", json!({ "content": "Be careful." })).await;
    assert_mentions(&call(&app, "skill_revert", json!({ "entry": 2 })).await["output"], "only the user");
    let unlisted = app.run(json!({ "skill": "notes", "message": format!("skill_patch {}", patch()) })).await;
    assert_eq!(
        (events(&unlisted, "tool.refused").len(), model.requests().last().unwrap().tools().len()),
        (1, 0)
    );
    app.post("/api/skills/notes/disable", Value::Null).await;
    let renamed = call(&app, "skill_rename", json!({ "name": "notes", "new_name": "free" })).await;
    assert_mentions(&renamed["output"], "switched this skill off");
    assert_eq!(app.post("/api/skills/notes/rename", json!({ "name": "memo" })).await["status"], "disabled");
}
