//! A running server, spoken to as any other program would.

use std::process::{ExitStatus, Stdio};

use reqwest::{Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::{PATIENCE, Socket, eventually};

/// The process is killed when this is dropped.
pub struct App {
    pub url: String,
    pub token: String,
    pub login_link: String,
    /// Sends no credentials and follows no redirects.
    pub http: reqwest::Client,
    child: Child,
    /// Keeps the folder for as long as the server runs, also if its `Home` is dropped first.
    pub(crate) home: Option<std::sync::Arc<tempfile::TempDir>>,
}

impl App {
    pub async fn launch(mut command: Command, token: impl FnOnce() -> String) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap()).lines();
        // Passed through `eprintln`, so that it shows only for a test that fails.
        let echo = tokio::spawn(async move {
            while let Ok(Some(line)) = errors.next_line().await {
                eprintln!("server: {line}");
            }
        });
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let login_link = loop {
            let line =
                tokio::time::timeout(PATIENCE, lines.next_line()).await.expect("the server hangs at start");
            match line.unwrap() {
                Some(line) if line.contains("/login?code=") => break line.trim().to_owned(),
                Some(_) => {}
                None => panic!("the server ended at start: {:?}", echo.await),
            }
        };
        #[allow(deprecated, reason = "this client never uses TLS")]
        drop(rustls::crypto::ring::default_provider().install_default());
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        let url = login_link.split("/login").next().unwrap().to_owned();
        Self {
            url,
            token: token(),
            login_link,
            http: http.timeout(PATIENCE).build().unwrap(),
            child,
            home: None,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id().expect("a running server")
    }

    /// A request with the token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    /// The status and the JSON of the answer. A null body sends none.
    pub async fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self.request(method.parse().unwrap(), path);
        let response = if body.is_null() { request } else { request.json(&body) }.send().await.unwrap();
        let (status, bytes) = (response.status().as_u16(), response.bytes().await.unwrap());
        (status, if bytes.is_empty() { Value::Null } else { serde_json::from_slice(&bytes).unwrap() })
    }

    /// The answer to a request that must succeed.
    pub async fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.send(method, path, body).await;
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        answer
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.ok("POST", path, body).await
    }

    /// Sends a message, and gives the run with its events once it has ended or waits.
    pub async fn chat(&self, message: &str) -> Value {
        self.run(json!({ "message": message })).await
    }

    /// The same for any request.
    pub async fn run(&self, mut request: Value) -> Value {
        request["wait"] = true.into();
        self.stopped(&self.post("/api/runs", request).await).await
    }

    /// The run with its events, once it has ended or waits.
    pub async fn stopped(&self, run: &Value) -> Value {
        let path = format!("/api/runs/{}", run["id"].as_str().expect("a run"));
        eventually("the run to end or wait", async || {
            Some(self.get(&path).await).filter(|run| run["status"] != "running")
        })
        .await
    }

    /// `cancel` or `resume`, and the run as it next ends or waits.
    pub async fn act(&self, run: &Value, action: &str, body: Value) -> Value {
        self.stopped(&self.post(&format!("/api/runs/{}/{action}", run["id"].as_str().unwrap()), body).await)
            .await
    }

    /// The oldest approval, once there is one.
    pub async fn approval(&self) -> Value {
        eventually("an approval", async || self.get("/api/approvals").await["approvals"].get(0).cloned())
            .await
    }

    /// Answers the oldest approval, and gives its run as it next ends or waits.
    pub async fn decide(&self, decision: Value) -> Value {
        let path = format!("/api/approvals/{}", self.approval().await["id"].as_str().unwrap());
        self.stopped(&self.post(&path, decision).await).await
    }

    pub async fn socket(&self) -> Socket {
        Socket::connect(self, None).await
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
    }

    /// `kill -9`.
    pub async fn kill(mut self) {
        self.child.kill().await.unwrap();
    }

    /// SIGTERM, and how the process ended.
    pub async fn stop(mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        tokio::time::timeout(PATIENCE, self.child.wait()).await.expect("the server does not stop").unwrap()
    }
}
