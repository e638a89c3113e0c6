//! A bare MCP client, for Skillwire's own server.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::{App, Home, PATIENCE};

pub struct McpClient {
    wire: Wire,
    last_id: u64,
    /// The methods of the notifications that came over stdio and were not asked for yet.
    notices: Vec<String>,
}

enum Wire {
    Http { http: reqwest::Client, url: String, token: String, session: Option<String> },
    Stdio { child: Child, lines: Box<Lines<BufReader<ChildStdout>>> },
}

impl McpClient {
    pub async fn over_http(app: &App, token: &str) -> Self {
        let (http, url) = (app.http.clone(), format!("{}/mcp", app.url));
        Self::initialize(Wire::Http { http, url, token: token.into(), session: None }).await
    }

    /// Starts `skillwire mcp`.
    pub async fn over_stdio(home: &Home) -> Self {
        let mut child = home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = Box::new(BufReader::new(child.stdout.take().unwrap()).lines());
        Self::initialize(Wire::Stdio { child, lines }).await
    }

    async fn initialize(wire: Wire) -> Self {
        let mut client = Self { wire, last_id: 0, notices: Vec::new() };
        let about = json!({ "name": "test", "version": "1" });
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about });
        assert_eq!(client.request("initialize", hello).await["result"]["serverInfo"]["name"], "skillwire");
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        client
    }

    /// The whole answer, with its `result` or `error`.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        let mut answer = self.send(request).await;
        while answer["id"] != self.last_id {
            answer = self.receive().await;
        }
        answer
    }

    /// A tool's result.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        assert!(answer["result"].is_object(), "{tool}: {answer}");
        answer["result"].take()
    }

    /// A tool's text, as a success or as a failure.
    pub async fn text(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.call(tool, arguments).await;
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// The names of all `tools` or `prompts`, through every page.
    pub async fn names(&mut self, list: &str) -> Vec<String> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        loop {
            let answer = self.request(&format!("{list}/list"), params).await;
            let items = answer["result"][list].as_array().unwrap_or_else(|| panic!("{answer}"));
            names.extend(items.iter().map(|item| item["name"].as_str().unwrap().to_owned()));
            match &answer["result"]["nextCursor"] {
                Value::Null => return names,
                cursor => params = json!({ "cursor": cursor }),
            }
        }
    }

    /// Waits for a notification over stdio.
    pub async fn notice(&mut self, method: &str) {
        while !self.notices.iter().any(|notice| notice == method) {
            self.receive().await;
        }
        self.notices.retain(|notice| notice != method);
    }

    /// Over HTTP this gives the answer, if there is one.
    async fn send(&mut self, message: Value) -> Value {
        match &mut self.wire {
            Wire::Stdio { child, .. } => {
                child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
                Value::Null
            }
            Wire::Http { http, url, token, session } => {
                let mut request = http
                    .post(&*url)
                    .bearer_auth(token)
                    .header("accept", "application/json, text/event-stream");
                if let Some(session) = session {
                    request = request.header("mcp-session-id", &*session);
                }
                let response = request.json(&message).send().await.unwrap().error_for_status().unwrap();
                if let Some(id) = response.headers().get("mcp-session-id") {
                    *session = Some(id.to_str().unwrap().to_owned());
                }
                let body = response.text().await.unwrap();
                let mut events = body.lines().map(|line| line.trim_start_matches("data:"));
                events.find_map(|data| serde_json::from_str(data).ok()).unwrap_or_default()
            }
        }
    }

    async fn receive(&mut self) -> Value {
        let Wire::Stdio { lines, .. } = &mut self.wire else { panic!("the response held no answer") };
        let line = tokio::time::timeout(PATIENCE, lines.next_line()).await.expect("no message came");
        let message: Value =
            serde_json::from_str(&line.unwrap().expect("`skillwire mcp` has ended")).unwrap();
        self.notices.extend(message["method"].as_str().map(str::to_owned));
        message
    }
}
