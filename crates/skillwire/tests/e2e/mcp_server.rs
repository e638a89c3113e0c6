//! `/mcp` and `skillwire mcp`.

use serde_json::{Value, json};
use skillwire_testkit::{Home, McpClient};

use crate::support::*;

const PDF: &str = "---\nname: pdf\ndescription: Fills in PDF forms\nlicense: MIT\n---\nCharge $1,000.\n";

fn pdf(home: &Home) {
    home.write("skills/pdf/SKILL.md", PDF);
    home.write("skills/pdf/references/form fields.md", "The fields.");
    home.write("skills/pdf/logo.bin", [0xff, 0x00]);
    home.write("skills/pdf/.env", "KEY=1");
}

fn new_skill() -> Value {
    json!({ "name": "greet", "content": "description: Greets\npersonality: Say hello.\n" })
}

#[tokio::test]
async fn with_no_server_running_a_client_finds_reads_and_runs_skills() {
    let (home, _model) = scripted("", wrap).await;
    pdf(&home);
    skill(&home, "deploy", "disable-model-invocation: true");
    home.write("pipelines/flow.yaml", "stages:\n  - { id: a, skill: pdf }\n");
    let mut client = McpClient::over_stdio(&home).await;
    assert!(
        client.text("find_skills", json!({ "query": "fill in a form" })).await.unwrap().starts_with("- pdf:")
    );
    assert!(
        client.text("activate_skill", json!({ "name": "pdf" })).await.unwrap().contains("Charge $1,000.")
    );
    assert!(
        client
            .text("activate_skill", json!({ "name": "deploy" }))
            .await
            .unwrap_err()
            .contains("Only the user")
    );
    let mut read = async |path: &str| client.text("read_skill_file", json!({ "path": path })).await;
    assert_eq!(read("references/form fields.md").await.unwrap(), "The fields.");
    assert!(read("../../token").await.is_err());
    home.write("skills/pdf/long.json", "x".repeat(300_000) + "end");
    assert!(read("long.json").await.unwrap().ends_with("Continue with offset 1 and column 262145.]"));
    let rest = json!({ "path": "long.json", "offset": 1, "column": 262_145 });
    assert!(client.text("read_skill_file", rest).await.unwrap().ends_with("xend"));
    assert_eq!(client.text("run_skill", json!({ "name": "pdf", "message": "go" })).await.unwrap(), "pdf(go)");
    assert!(client.text("list_pipelines", json!({})).await.unwrap().contains("- flow:"));
    assert_eq!(
        client.text("run_pipeline", json!({ "name": "flow", "message": "go" })).await.unwrap(),
        "pdf(go)"
    );

    let prompt =
        client.request("prompts/get", json!({ "name": "deploy", "arguments": { "arguments": "now" } })).await;
    assert_mentions(
        &prompt["result"]["messages"][0]["content"]["text"],
        "You are deploy.\n\n# Request\n\nnow",
    );
    skill(&home, "fresh", "");
    while !client.names("prompts").await.contains(&"fresh".into()) {
        client.notice("notifications/prompts/list_changed").await;
    }
    home.write("config.yaml", "offline: true\npermissions: restricted\n");
    client.notice("notifications/tools/list_changed").await;
    assert!(!client.names("tools").await.contains(&"skill_create".into()));
    assert!(client.text("skill_create", new_skill()).await.unwrap_err().contains("restricted"));
}

#[tokio::test]
async fn under_supervision_a_clients_change_is_an_ordinary_approval() {
    let home = home();
    let app = home.start().await;
    let (mut client, mut socket) = (McpClient::over_stdio(&home).await, app.socket().await);
    assert!(client.text("skill_create", json!({ "name": "bad", "content": "name: [" })).await.is_err());
    let waiting = client.call("skill_create", new_skill()).await["structuredContent"].take();
    assert_eq!((text(&waiting["status"]), home.path("skills/greet.yaml").exists()), ("waiting", false));
    assert_mentions(
        &socket.until("approval.requested").await["approval"]["preview"]["text"],
        "+personality: Say hello.",
    );
    app.kill().await;
    assert!(client.request("tools/list", json!({})).await["error"].is_object());

    let app = home.start().await;
    let mut client = McpClient::over_http(&app, &app.token).await;
    let (result, _) = tokio::join!(
        client.text("get_run", json!({ "id": waiting["id"] })),
        app.decide(json!({ "decision": "approve" }))
    );
    assert!(result.unwrap().contains("create greet, by mcp"));
    client.call("skill_revert", json!({ "name": "greet" })).await;
    assert_eq!(app.decide(json!({ "decision": "deny" })).await["status"], "failed");
    assert!(home.path("skills/greet.yaml").exists());
}

#[tokio::test]
async fn the_guard_and_a_tokens_scopes_hold() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    let app = home.start().await;
    let post = || app.http.post(format!("{}/mcp", app.url)).json(&json!({}));
    assert_eq!(post().send().await.unwrap().status(), 401);
    let foreign = post().bearer_auth(&app.token).header("origin", "http://localhost:1");
    assert_eq!(foreign.send().await.unwrap().status(), 403);

    let client = async |scope: &str| {
        let made = app.post("/api/tokens", json!({ "name": scope, "scopes": [scope] })).await;
        McpClient::over_http(&app, text(&made["token"])).await
    };
    let (mut reader, mut manager) = (client("read").await, client("manage").await);
    assert!(!reader.names("tools").await.contains(&"skill_create".into()));
    assert!(reader.text("skill_create", new_skill()).await.unwrap_err().contains("`manage`"));
    let run = json!({ "name": "planner", "message": "go" });
    assert!(reader.text("run_skill", run).await.unwrap_err().contains("`chat`"));
    assert!(manager.request("prompts/list", json!({})).await["error"].is_object());
    manager.text("skill_create", new_skill()).await.unwrap();
    assert!(reader.text("skill_get", json!({ "name": "greet" })).await.unwrap().contains("Say hello."));
    manager.text("skill_revert", json!({ "entry": 1 })).await.unwrap();
    assert!(
        manager.text("skill_revert", json!({ "entry": 1 })).await.unwrap_err().contains("reverted already")
    );
    let private = app.chat("Mine").await;
    assert!(manager.text("get_run", json!({ "id": private["id"] })).await.is_err());
}

#[tokio::test]
async fn the_skills_extension_serves_what_its_manifests_promise() {
    let home = home();
    pdf(&home);
    skill(&home, "v1.2_ünï", "");
    let app = home.start().await;
    let mut client = McpClient::over_http(&app, &app.token).await;
    let listed = client.request("skills/list", json!({})).await["result"]["skills"].take();
    assert_eq!(listed.as_array().unwrap().len(), client.names("prompts").await.len());
    for file in listed.as_array().unwrap().iter().flat_map(|skill| skill["resources"].as_array().unwrap()) {
        let read = client.request("resources/read", json!({ "uri": file["uri"] })).await;
        let content = &read["result"]["contents"][0];
        let bytes =
            if content["blob"] == "/wA=" { &[0xff, 0x00][..] } else { text(&content["text"]).as_bytes() };
        assert_eq!(file["digest"], format!("sha256:{}", skillwire_catalog::hash(bytes)));
    }
    let skill =
        client.request("skills/get", json!({ "uri": "skill://pdf/SKILL.md" })).await["result"]["skill"]
            .take();
    assert_eq!(
        (text(&skill["frontmatter"]["license"]), skill["resources"].as_array().unwrap().len()),
        ("MIT", 3)
    );
    for uri in [
        "skill://pdf/.env",
        "skill://pdf/../../token",
        "skill://pdf/%2Fetc/hostname",
        "skill://none/SKILL.md",
    ] {
        assert!(client.request("resources/read", json!({ "uri": uri })).await["error"].is_object(), "{uri}");
    }
}

#[tokio::test]
#[ignore = "needs the official `mcp` package in the Python at SKILLWIRE_TEST_PYTHON"]
async fn the_official_client_works_over_both_transports() {
    let (home, _model) = scripted(AUTONOMOUS, wrap).await;
    pdf(&home);
    let app = home.start().await;
    let mut python =
        tokio::process::Command::new(std::env::var("SKILLWIRE_TEST_PYTHON").expect("SKILLWIRE_TEST_PYTHON"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/mcp_sdk.py"));
    python.args([env!("CARGO_BIN_EXE_skillwire"), &app.url, &app.token]).env_clear().env("HOME", home.user());
    python.current_dir(home.user()).kill_on_drop(true);
    let printed = Home::finish(python).await;
    assert_eq!(printed.code, Some(0), "{}{}", printed.stdout, printed.stderr);
    assert_eq!(app.get("/api/journal").await["entries"].as_array().unwrap().len(), 8);
}
