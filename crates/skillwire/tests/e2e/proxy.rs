//! Behind nginx with TLS, set up as the manual shows.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};
use skillwire_testkit::{Answer, Home, PATIENCE, eventually};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

use crate::support::*;

const MANUAL: &str = include_str!("../../../../docs/operating.md");

async fn nginx(home: &Home, port: u16, upstream: &str) -> (Child, reqwest::Certificate) {
    let folder = home.user().display();
    let mut openssl = Command::new("openssl");
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=skills.example \
                   -addext subjectAltName=DNS:skills.example -addext basicConstraints=critical,CA:FALSE";
    openssl.args(request.split_whitespace()).current_dir(home.user());
    assert_eq!(Home::finish(openssl).await.code, Some(0));
    let server = MANUAL.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let server = server
        .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
        .replace("/etc/ssl/skillwire", &folder.to_string())
        .replace("http://127.0.0.1:7455", upstream);
    let spools =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let config = format!(
        "daemon off; master_process off; pid pid; error_log stderr; events {{}} http {{ access_log off; {} {server} }}",
        spools.join(" ")
    );
    fs::write(home.user().join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("/usr/sbin/nginx");
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(home.user()).kill_on_drop(true);
    let certificate = reqwest::Certificate::from_pem(&fs::read(home.user().join("cert.pem")).unwrap());
    (nginx.spawn().unwrap(), certificate.unwrap())
}

#[tokio::test]
#[ignore = "needs nginx and openssl"]
async fn login_streams_and_the_socket_work_behind_a_tls_proxy() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let public = format!("https://skills.example:{}", address.port());
    let (home, _model) =
        scripted(&format!("server: {{ public_url: '{public}' }}"), |_| Answer::text("Half").stall()).await;
    let app = home.start().await;
    assert_eq!(app.url, public);
    let local: Value = home.read("db/server.json").parse().unwrap();
    let (_nginx, certificate) = nginx(&home, address.port(), text(&local["url"])).await;
    let browser = reqwest::Client::builder().no_proxy().http1_only().resolve("skills.example", address);
    let browser = browser.tls_certs_only([certificate]).redirect(reqwest::redirect::Policy::none());
    let browser = browser.timeout(PATIENCE).build().unwrap();
    eventually("nginx", async || browser.get(format!("{public}/api/health")).send().await.ok()).await;

    let login = browser.get(&app.login_link).send().await.unwrap();
    let cookie = login.headers()["set-cookie"].to_str().unwrap();
    assert!(cookie.contains("Secure") && login.headers()["location"] == "/");
    let from = |origin: &str, request: reqwest::RequestBuilder| {
        request.header("cookie", cookie.split(';').next().unwrap()).header("origin", origin).send()
    };
    let run =
        || browser.post(format!("{public}/api/runs")).json(&json!({ "message": "/plan x", "stream": true }));
    for foreign in ["https://other.example", "http://skills.example", &public.replace("https", "http")] {
        assert_eq!(from(foreign, run()).await.unwrap().status(), 403, "{foreign}");
    }

    // The run never ends, so this only passes if nothing is held back on the way.
    let (mut stream, mut heard) = (from(&public, run()).await.unwrap(), String::new());
    while !heard.contains("\"token\"") {
        heard += &String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap());
    }
    let socket =
        browser.get(format!("{public}/ws")).header("connection", "upgrade").header("upgrade", "websocket");
    let socket =
        socket.header("sec-websocket-version", "13").header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA==");
    let (mut socket, mut start) = (from(&public, socket).await.unwrap().upgrade().await.unwrap(), [0; 80]);
    socket.read_exact(&mut start).await.unwrap();
    assert!(String::from_utf8_lossy(&start).contains("\"snapshot\""));
}
