//! MCP servers behind skills.

use serde_json::json;
use skillwire_testkit::ScriptedMcp;

use crate::support::*;

#[tokio::test]
async fn a_skill_drops_out_with_its_server_and_returns_with_it() {
    let server = ScriptedMcp::start(&["create_issue", "close_issue"]).await;
    server.set_down(true);
    let pasted = format!("\"mcpServers\": {}", json!({ "tracker": server.stdio("") }));
    let (home, model) = scripted(&pasted, |request| {
        call_then_report(request, "mcp__tracker__create_issue", json!({ "title": "Bug" }))
    })
    .await;
    home.write(
        "skills/triage/SKILL.md",
        "---\ndescription: Files bugs\nrequires: { tools: [create_issue] }\n---\nFile it.",
    );
    let app = home.start().await;
    let mut socket = app.socket().await;
    let mut until = async |status: &str| {
        socket.find(|frame| frame["id"] == "triage" && frame["skill"]["status"] == status).await
    };

    server.set_down(false);
    until("ready").await;
    assert_eq!(app.chat("/triage this").await["status"], "waiting");
    assert!(server.received("tools/call").is_empty());
    assert_eq!(
        app.decide(json!({ "decision": "approve" })).await["output"],
        r#"create_issue {"title":"Bug"}"#
    );
    let shown = model.requests()[0].tools();
    assert_eq!(
        shown.iter().filter(|name| name.starts_with("mcp__")).collect::<Vec<_>>(),
        ["mcp__tracker__create_issue"]
    );

    server.set_down(true);
    assert_mentions(&until("unavailable").await["skill"]["missing_tools"][0]["reason"], "tracker is down");
    assert!(app.chat("/triage this").await.to_string().contains("tracker is down"));
    assert_eq!(model.count(), 2);

    server.set_down(false);
    until("ready").await;
    let tools = app.get("/api/tools").await;
    let nodes = tools["tools"].as_array().unwrap().iter();
    assert_eq!(
        nodes.filter(|tool| tool["group"] == "mcp:tracker" && tool["unavailable"].is_null()).count(),
        2
    );
}

#[tokio::test]
async fn a_one_shot_run_waits_for_its_server_and_hands_it_only_the_named_variables() {
    let server = ScriptedMcp::start(&["look"]).await;
    let mut entry = server.stdio("env > seen");
    entry["env"] = json!({ "TOKEN": "${TRACKER_TOKEN}" });
    entry["read_only"] = json!(["look"]);
    let config = format!("mcp_servers: {}", json!({ "tracker": entry }));
    let (home, _model) =
        scripted(&config, |request| call_then_report(request, "mcp__tracker__look", json!({}))).await;
    let home =
        home.with_variable("TRACKER_TOKEN", "for-the-tracker").with_variable("OTHER_KEY", "for-nobody");
    skill(&home, "triage", "tools: ['mcp:tracker']");

    let printed = home.cli(&["run", "/triage this", "--json"]).await;
    assert_eq!(printed.json()["output"], "look {}", "{printed:?}");
    let seen = home.read("seen");
    assert!(seen.contains("TOKEN=for-the-tracker") && !seen.contains("for-nobody"), "{seen}");
}

#[tokio::test]
async fn a_silent_server_does_not_hold_up_the_start_or_other_skills() {
    let server = ScriptedMcp::start(&["look"]).await;
    server.set_silent(true);
    let (home, _model) =
        scripted(&format!("mcp_servers: {}", json!({ "slow": server.stdio("") })), wrap).await;
    let app = home.start().await;
    assert_eq!(app.chat("/plan it").await["status"], "done");
    assert!(app.get("/api/tools").await.to_string().contains("still starting"));
    assert!(app.stop().await.success());
}

#[tokio::test]
async fn a_run_waits_for_a_starting_server_only_if_it_needs_it() {
    let server = ScriptedMcp::start(&["look"]).await;
    let slow = server.stdio("while [ ! -e go ]; do sleep 0.02; done");
    let (home, _model) =
        scripted(&format!("{AUTONOMOUS}\nmcp_servers: {}", json!({ "eye": slow })), |request| {
            if request.tools().is_empty() {
                wrap(request)
            } else {
                call_then_report(request, "mcp__eye__look", json!({}))
            }
        })
        .await;
    skill(&home, "watcher", "tools: ['mcp:eye']");
    let app = home.start().await;
    let needy = app.post("/api/runs", json!({ "message": "/watcher x" })).await;
    assert_eq!(app.chat("/plan x").await["output"], "planner(x)");
    home.write("go", "");
    assert_eq!(app.stopped(&needy).await["output"], "look {}");
}
