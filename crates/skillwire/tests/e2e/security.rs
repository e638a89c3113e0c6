//! Credentials, Host, Origin and the page's headers.

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use skillwire_testkit::App;

use crate::support::*;

const PUBLIC: &[&str] = &["/api/health", "/login"];

/// Every route that the server's own description lists, and that description itself.
async fn routes(app: &App) -> Vec<(Method, String)> {
    let document = app.get("/api/openapi.json").await;
    let mut routes = vec![(Method::GET, "/api/openapi.json".to_owned())];
    for (path, operations) in document["paths"].as_object().unwrap() {
        let methods =
            operations.as_object().unwrap().keys().map(|method| method.to_uppercase().parse().unwrap());
        routes.extend(methods.map(|method| (method, path.replace(['{', '}'], ""))));
    }
    assert!(routes.len() > 30);
    routes
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

fn upgrade(request: RequestBuilder) -> RequestBuilder {
    let request = request.header("connection", "upgrade").header("upgrade", "websocket");
    request.header("sec-websocket-version", "13").header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==")
}

#[tokio::test]
async fn every_route_needs_credentials() {
    let home = home();
    let app = home.start().await;
    for (method, path) in routes(&app).await.into_iter().filter(|(_, path)| !PUBLIC.contains(&path.as_str()))
    {
        let bare = || app.http.request(method.clone(), format!("{}{path}", app.url));
        for request in [
            bare(),
            bare().bearer_auth("wrong"),
            bare().bearer_auth(""),
            bare().header("cookie", "skillwire=1"),
        ] {
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), 401, "{method} {path}");
            assert!(response.json::<Value>().await.unwrap()["error"].to_string().contains("Bearer"));
        }
    }
    assert_eq!(status(app.http.get(format!("{}/api/health", app.url))).await, 200);
}

#[tokio::test]
async fn every_route_refuses_a_foreign_host_or_origin_even_with_the_token() {
    let home = home();
    let app = home.start().await;
    for (method, path) in routes(&app).await.into_iter().chain([(Method::GET, "/".into())]) {
        for (name, value) in
            [("host", "evil.example"), ("origin", "https://evil.example"), ("origin", "http://127.0.0.1:1")]
        {
            assert_eq!(
                status(app.request(method.clone(), &path).header(name, value)).await,
                403,
                "{method} {path}"
            );
        }
    }
    assert_eq!(status(upgrade(app.request(Method::GET, "/ws")).header("origin", "null")).await, 403);
}

#[tokio::test]
async fn the_link_works_once_and_its_cookie_only_from_the_page() {
    let home = home();
    let app = home.start().await;
    assert!(!app.login_link.contains(&app.token));
    let response = app.http.get(&app.login_link).send().await.unwrap();
    let header = response.headers()["set-cookie"].to_str().unwrap().to_owned();
    assert!(
        header.contains("HttpOnly") && header.contains("SameSite=Strict") && !header.contains(&app.token)
    );
    assert_eq!(status(app.http.get(&app.login_link)).await, 401);

    app.kill().await;
    let app = home.start().await;
    let cookie = header.split(';').next().unwrap();
    let with = |cookie: &str, method, path: &str| {
        app.http.request(method, format!("{}{path}", app.url)).header("cookie", cookie)
    };
    assert_eq!(status(with(cookie, Method::GET, "/api/skills")).await, 200);
    assert_eq!(status(with(&cookie.replacen('=', "=9", 1), Method::GET, "/api/skills")).await, 401);
    assert_eq!(status(with(cookie, Method::POST, "/api/login-links")).await, 403);
    assert_eq!(status(with(cookie, Method::POST, "/api/login-links").header("origin", &app.url)).await, 200);
    assert_eq!(status(upgrade(with(cookie, Method::GET, "/ws"))).await, 403);
    assert_eq!(status(upgrade(with(cookie, Method::GET, "/ws")).header("origin", &app.url)).await, 101);

    let printed = home.cli(&["login"]).await;
    assert_eq!(status(app.http.get(printed.stdout.trim())).await, 303);
}

#[tokio::test]
async fn the_page_has_a_strict_policy() {
    let home = home();
    let app = home.start().await;
    let response = app.http.get(format!("{}/skills/a.b", app.url)).send().await.unwrap();
    let policy = response.headers()["content-security-policy"].to_str().unwrap().to_owned();
    assert!(policy.contains("default-src 'none'") && !policy.contains("unsafe") && !policy.contains('*'));
    assert!(response.text().await.unwrap().contains("<script"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_home_is_private_and_the_variable_replaces_the_token_file() {
    use std::os::unix::fs::PermissionsExt;
    let home = home();
    std::fs::remove_dir_all(home.path("")).unwrap();
    let file_token = home.start().await.token.clone();
    for path in ["", "token", "config.yaml", "db"] {
        assert_eq!(home.path(path).metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
    let home = home.with_variable("SKILLWIRE_TOKEN", "from-the-variable");
    let app = home.start().await;
    app.get("/api/status").await;
    assert_eq!(status(app.http.get(format!("{}/api/status", app.url)).bearer_auth(file_token)).await, 401);
}
