//! Named tokens and their scopes, and the limits on connections and logins.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_named_token_can_do_only_what_its_scopes_say() {
    let (home, _model) = scripted("", wrap).await;
    let mut tokens = Vec::new();
    for scope in ["read", "chat", "manage", "approve"] {
        tokens.push((
            scope,
            home.cli(&["tokens", "create", scope, "--scopes", scope]).await.stdout.trim().to_owned(),
        ));
    }
    let mut app = home.start().await;
    assert!(!app.get("/api/tokens").await.to_string().contains(&tokens[0].1));
    let draft = json!({ "message": "x", "draft": { "file": "a.yaml", "content": "personality: x" } });
    for (method, path, body, needed) in [
        ("GET", "/api/skills", Value::Null, "read"),
        ("POST", "/api/route", json!({ "message": "x" }), "read"),
        ("POST", "/api/runs", json!({ "message": "/plan x" }), "chat"),
        ("POST", "/v1/chat/completions", json!({}), "chat"),
        ("POST", "/api/skills/planner/enable", Value::Null, "manage"),
        ("DELETE", "/api/conversations/x", Value::Null, "manage"),
        ("POST", "/api/approvals/x", json!({ "decision": "approve" }), "approve"),
        ("POST", "/api/runs", draft, "chat and manage"),
        ("POST", "/api/tokens", json!({ "name": "more", "scopes": ["approve"] }), "the owner"),
        ("POST", "/api/login-links", Value::Null, "the owner"),
        ("GET", "/api/config", Value::Null, "the owner"),
    ] {
        for (scope, token) in &tokens {
            app.token.clone_from(token);
            let (status, answer) = app.send(method, path, body.clone()).await;
            assert_eq!(status == 403, *scope != needed, "{scope} on {method} {path}: {answer}");
        }
    }
}

#[tokio::test]
async fn every_route_turns_away_whoever_lacks_the_scope_that_it_declares() {
    let home = home();
    let mut app = home.start().await;
    let scopes = ["read", "chat", "manage", "approve"];
    // For each need, a token that has everything else.
    let mut lacking = std::collections::HashMap::new();
    for need in scopes.into_iter().chain(["owner"]) {
        let others: Vec<_> = scopes.into_iter().filter(|scope| *scope != need).collect();
        let created = app.post("/api/tokens", json!({ "name": need, "scopes": others })).await;
        lacking.insert(need, text(&created["token"]).to_owned());
    }
    let document = app.get("/api/openapi.json").await;
    let mut unscoped = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let Some(need) = operation["security"][0]["token"][0].as_str() else {
                unscoped.push(path.as_str());
                continue;
            };
            let only_looks = method == "get" || path == "/api/route" || path.starts_with("/api/check/");
            assert!(need != "read" || only_looks, "`read` is not enough for {method} {path}");
            app.token.clone_from(&lacking[need]);
            let (status, _) =
                app.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), Value::Null).await;
            assert_eq!(status, 403, "{method} {path} without {need}");
        }
    }
    unscoped.sort_unstable();
    // Who may use these depends on whose file or run it is.
    let (by_owner, open): (Vec<_>, Vec<_>) = unscoped.into_iter().partition(|path| path.contains("{id}"));
    assert_eq!(open, ["/api/health", "/hooks/{name}", "/login", "/v1/models"]);
    assert_eq!(by_owner[..3], ["/api/files/{id}", "/api/files/{id}/frame", "/api/files/{id}/preview"]);
    assert_eq!(by_owner[3..], ["/api/runs/{id}/changes", "/api/runs/{id}/diff", "/api/runs/{id}/undo"]);
}

#[tokio::test]
async fn revoking_a_token_closes_its_sockets_on_every_server() {
    let home = home();
    let (mut first, mut second) = (home.start().await, home.start().await);
    let token =
        text(&first.post("/api/tokens", json!({ "name": "wall", "scopes": ["read"] })).await["token"])
            .to_owned();
    (first.token, second.token) = (token.clone(), token);
    let sockets = [first.socket().await, second.socket().await];
    assert_eq!(home.cli(&["tokens", "list"]).await.stdout, "wall\tread\n");
    assert_eq!(home.cli(&["tokens", "revoke", "wall"]).await.code, Some(0));
    for mut socket in sockets {
        let closed = async { while socket.text().await.is_some() {} };
        tokio::time::timeout(skillwire_testkit::PATIENCE, closed).await.unwrap();
    }
    assert_eq!(second.send("GET", "/api/skills", Value::Null).await.0, 401);
}

#[tokio::test]
async fn connections_past_the_limit_are_told_so() {
    let home = home();
    home.write("config.yaml", "offline: true\nlimits: { connections: 2 }");
    let app = home.start().await;
    let connect = || std::net::TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    let held = [connect(), connect()];
    let (status, answer) = app.send("GET", "/api/status", Value::Null).await;
    assert_eq!(status, 503);
    assert_mentions(&answer["error"], "limits.connections");
    drop(held);
    skillwire_testkit::eventually("a place", async || {
        (app.send("GET", "/api/status", Value::Null).await.0 == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn failed_logins_are_limited() {
    let home = home();
    let app = home.start().await;
    let mut statuses = Vec::new();
    for _ in 0..21 {
        statuses.push(
            app.http.get(format!("{}/login?code=guess", app.url)).send().await.unwrap().status().as_u16(),
        );
    }
    assert_eq!(statuses[19..], [401, 429]);
}
