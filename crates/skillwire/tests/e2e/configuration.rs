//! `config.yaml`: its errors, reloading it, and choosing a model from the page.

use serde_json::json;
use skillwire_testkit::{Answer, ScriptedModel};

use crate::support::*;

#[tokio::test]
async fn a_wrong_key_is_named_with_its_line_and_the_likely_fix() {
    let home = home();
    home.write("config.yaml", "offline: true\npermisions: restricted\n");
    let printed = home.cli(&["serve", "--no-open", "--port", "0"]).await;
    assert_eq!(printed.code, Some(1));
    ["config.yaml:2", "permisions", "permissions"]
        .iter()
        .for_each(|part| assert!(printed.stderr.contains(part), "{printed:?}"));
}

#[tokio::test]
async fn a_busy_port_is_explained() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let printed = home().cli(&["--no-open", "--port", &taken.local_addr().unwrap().port().to_string()]).await;
    assert!(
        printed.code == Some(1) && printed.stderr.contains("in use") && printed.stderr.contains("--port"),
        "{printed:?}"
    );
}

#[tokio::test]
async fn a_save_takes_effect_and_a_broken_one_changes_nothing() {
    let (home, model) = scripted("", wrap).await;
    home.write("../extra/extra.yaml", "name: extra\npersonality: x");
    let app = home.start().await;
    let mut socket = app.socket().await;
    home.configure(&model.base_url(), "permissions: restricted\nskills_dir: ~/extra");
    assert_eq!(socket.until("skill.added").await["id"], "extra");

    home.configure(&model.base_url(), "permissions: reckless");
    assert_mentions(&socket.until("diagnostics").await["diagnostics"][0]["message"], "reckless");
    assert_eq!(app.get("/api/status").await["permissions"], "restricted");
    assert_eq!(app.chat("/extra x").await["output"], "extra(x)");
    assert!(home.read("logs/server.log").contains("keeping the running configuration"));

    home.configure(&model.base_url(), "");
    assert_eq!(socket.until("diagnostics").await["diagnostics"], json!([]));
    assert_eq!(socket.until("skill.removed").await["id"], "extra");
}

#[tokio::test]
async fn the_first_visits_choice_is_tested_and_then_saved() {
    let model = ScriptedModel::start(|request| {
        if request.headers["authorization"] == "Bearer the-right-key" {
            wrap(request)
        } else {
            Answer::status(401, "bad key")
        }
    })
    .await;
    let home = home();
    home.write("config.yaml", "# Mine\noffline: true # no downloads\n");
    let app = home.start().await;
    assert_eq!(app.get("/api/status").await["starter"], true);
    let choice = |key: &str| json!({ "provider": "openai", "model": "m", "api_key": key, "base_url": model.base_url() });
    assert_eq!(app.send("POST", "/api/setup", choice("a-wrong-key")).await.0, 422);
    assert!(!home.read("config.yaml").contains("openai"));

    assert_eq!(app.post("/api/setup", choice("the-right-key")).await["model"], "openai:m");
    assert_eq!(app.chat("/plan x").await["output"], "planner(x)");
    assert!(home.read("config.yaml").starts_with("# Mine\noffline: true # no downloads\n"));
    app.kill().await;
    assert_eq!(home.cli(&["run", "/plan y"]).await.stdout, "planner(y)\n");
}

#[tokio::test]
async fn the_page_edits_settings_without_seeing_their_secrets() {
    let home = home();
    let original =
        "offline: true # mine\nproviders:\n  a: { base_url: \"http://127.0.0.1:1/v1\", api_key: short }\n";
    home.write("config.yaml", original);
    let app = home.start().await;
    let mut file = app.get("/api/config").await;
    assert_eq!(file["config"]["providers"]["a"]["api_key"], "[hidden]");

    file["config"]["permissions"] = "reckless".into();
    assert_eq!(app.send("PUT", "/api/config", file.clone()).await.0, 422);
    file["config"]["permissions"] = "restricted".into();
    app.ok("PUT", "/api/config", file.clone()).await;
    assert_eq!(home.read("config.yaml"), format!("{original}permissions: restricted\n"));
    assert_eq!(app.get("/api/status").await["permissions"], "restricted");
    assert_eq!(app.send("PUT", "/api/config", file).await.0, 409);
}

#[tokio::test]
async fn a_hidden_secret_never_follows_its_entry_to_another_address() {
    let home = home();
    let original = "offline: true\n\
        providers:\n  a: { base_url: \"http://127.0.0.1:1/v1\", api_key: short }\n\
        web:\n  search: { provider: brave, url: \"http://127.0.0.1:1\", api_key: short }\n\
        mcp_servers:\n  b: { url: \"http://127.0.0.1:1/mcp\", headers: { Authorization: short }, disabled: true }\n";
    home.write("config.yaml", original);
    let app = home.start().await;
    for (place, value) in [
        ("/config/providers/a/base_url", "http://127.0.0.1:2/v1"),
        ("/config/web/search/url", "http://127.0.0.1:2"),
        ("/config/web/search/provider", "tavily"),
        ("/config/mcp_servers/b/url", "http://127.0.0.1:2/mcp"),
    ] {
        let mut file = app.get("/api/config").await;
        *file.pointer_mut(place).unwrap() = value.into();
        let (status, refusal) = app.send("PUT", "/api/config", file).await;
        assert_eq!(status, 422, "{place}");
        assert_mentions(&refusal["error"], "Enter it again");
    }
    assert_eq!(home.read("config.yaml"), original);
}

#[tokio::test]
async fn the_test_of_a_provider_that_hangs_ends_and_saves_nothing() {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base_url = format!("http://{}/v1", silent.local_addr().unwrap());
    let home = home();
    home.write("config.yaml", "offline: true\n");
    let app = home.start().await;
    let choice = json!({ "provider": "openai", "model": "m", "api_key": "k", "base_url": base_url });
    let (status, refusal) = app.send("POST", "/api/setup", choice).await;
    assert_eq!(status, 422);
    assert_mentions(&refusal["error"], "did not answer in 15 seconds");
    assert_eq!(home.read("config.yaml"), "offline: true\n");
}

#[tokio::test]
async fn a_hidden_argument_keeps_its_value_when_others_are_put_before_it() {
    let key = "sk-0123456789abcdefghijklmnop";
    let home = home();
    let server = format!("{{ command: no-such-program, args: [--api-key, {key}, --quiet] }}");
    home.write("config.yaml", format!("offline: true\nmcp_servers:\n  notes: {server}\n"));
    let app = home.start().await;
    let mut file = app.get("/api/config").await;
    assert_eq!(file["config"]["mcp_servers"]["notes"]["args"], json!(["--api-key", "[hidden]", "--quiet"]));

    file["config"]["mcp_servers"]["notes"]["args"] = json!(["[hidden]", "[hidden]"]);
    assert_eq!(app.send("PUT", "/api/config", file.clone()).await.0, 422);
    file["config"]["mcp_servers"]["notes"]["args"] = json!(["serve", "--api-key", "[hidden]"]);
    app.ok("PUT", "/api/config", file).await;
    assert!(home.read("config.yaml").contains(key));
}
