//! A scripted MCP server inside the test's own process, reached over stdio or streamable HTTP.
//!
//! For stdio, the command that Skillwire starts is a relay to a loopback port. So a real process
//! starts and dies, and the test still decides every answer.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;

const PAGE: usize = 2;

#[derive(Default)]
struct Script {
    tools: Vec<String>,
    down: bool,
    silent: bool,
    modern: bool,
    received: Vec<Value>,
    headers: Vec<HeaderMap>,
}

type Shared = Arc<watch::Sender<Script>>;

/// A tool answers with its name and arguments, except that `hang` never answers, `die` ends the
/// connection, `flood` answers with 20 MB, `large` with 1 MB and `fail` with an error.
pub struct ScriptedMcp {
    script: Shared,
    relay: SocketAddr,
    http: SocketAddr,
    _tasks: JoinSet<()>,
}

impl ScriptedMcp {
    pub async fn start(tools: &[&str]) -> Self {
        let script = Shared::default();
        let bind = async || TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let (relay, http) = (bind().await, bind().await);
        let address = |listener: &TcpListener| listener.local_addr().expect("a bound port");
        let mut this = Self {
            script: Arc::clone(&script),
            relay: address(&relay),
            http: address(&http),
            _tasks: JoinSet::new(),
        };
        this.set_tools(tools);
        let app =
            axum::Router::new().route("/mcp", axum::routing::post(over_http)).with_state(Arc::clone(&script));
        this._tasks.spawn(async move { axum::serve(http, app).await.expect("the HTTP server runs") });
        this._tasks.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = relay.accept().await {
                connections.spawn(over_relay(stream, Arc::clone(&script)));
            }
        });
        this
    }

    /// An entry for `mcp_servers`. The relay runs `first`, a shell command, before it connects.
    pub fn stdio(&self, first: &str) -> Value {
        let relay =
            format!("{first}\nexec 3<>/dev/tcp/127.0.0.1/{} 4<&0; cat <&4 >&3 & cat <&3", self.relay.port());
        json!({ "command": "bash", "args": ["-c", relay] })
    }

    pub fn http(&self) -> Value {
        json!({ "url": format!("http://{}/mcp", self.http) })
    }

    /// Over stdio, the change is announced.
    pub fn set_tools(&self, tools: &[&str]) {
        self.script.send_modify(|script| script.tools = tools.iter().map(|&name| name.to_owned()).collect());
    }

    /// While down, it ends every connection.
    pub fn set_down(&self, down: bool) {
        self.script.send_modify(|script| script.down = down);
    }

    /// While silent, it answers nothing.
    pub fn set_silent(&self, silent: bool) {
        self.script.send_modify(|script| script.silent = silent);
    }

    /// Turns `initialize` down and offers discovery, as the protocol does from 2026-07-28 on.
    pub fn be_modern(&self) {
        self.script.send_modify(|script| script.modern = true);
    }

    /// The parameters of each message with this method.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let script = self.script.borrow();
        script
            .received
            .iter()
            .filter(|message| message["method"] == method)
            .map(|message| message["params"].clone())
            .collect()
    }

    pub async fn wait_for(&self, method: &str) {
        let arrived = |script: &Script| script.received.iter().any(|message| message["method"] == method);
        self.script.subscribe().wait_for(arrived).await.expect("the script lives");
    }

    pub fn headers(&self) -> Vec<HeaderMap> {
        self.script.borrow().headers.clone()
    }
}

async fn over_relay(stream: TcpStream, script: Shared) -> std::io::Result<()> {
    let (input, mut output) = stream.into_split();
    let (mut lines, mut changes) = (BufReader::new(input).lines(), script.subscribe());
    let mut announced = changes.borrow().tools.clone();
    while !changes.borrow().down {
        let reply = tokio::select! {
            line = lines.next_line() => {
                let Some(line) = line? else { break };
                let message: Value = serde_json::from_str(&line)?;
                if message["params"]["name"] == "die" {
                    break;
                }
                answer(&script, message)
            }
            _ = changes.changed() => {
                let tools = changes.borrow().tools.clone();
                let changed = std::mem::replace(&mut announced, tools) != announced;
                changed.then(|| json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" }))
            }
        };
        if let Some(reply) = reply {
            output.write_all(format!("{reply}\n").as_bytes()).await?;
        }
    }
    Ok(())
}

async fn over_http(State(script): State<Shared>, headers: HeaderMap, Json(message): Json<Value>) -> Response {
    script.send_modify(|script| script.headers.push(headers));
    if script.borrow().down {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    let is_request = message.get("id").is_some();
    match answer(&script, message) {
        Some(reply) => Json(reply).into_response(),
        None if is_request => std::future::pending().await,
        None => StatusCode::ACCEPTED.into_response(),
    }
}

fn answer(script: &Shared, message: Value) -> Option<Value> {
    script.send_modify(|script| script.received.push(message.clone()));
    let script = script.borrow();
    let (id, params) = (message.get("id").filter(|_| !script.silent)?, &message["params"]);
    let text = |text: String, failed: bool| json!({ "content": [{ "type": "text", "text": text }], "isError": failed });
    let capabilities = json!({ "tools": { "listChanged": true } });
    let mut result = match (message["method"].as_str()?, params["name"].as_str()) {
        ("initialize", _) if !script.modern => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": capabilities,
            "serverInfo": { "name": "scripted", "version": "1" },
        }),
        ("server/discover", _) if script.modern => json!({
            "supportedVersions": ["2026-07-28"], "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
        }),
        ("tools/list", _) => {
            page(&script.tools, params["cursor"].as_str().and_then(|at| at.parse().ok()).unwrap_or(0))
        }
        ("tools/call", Some("hang")) => return None,
        ("tools/call", Some("flood")) => text("x".repeat(20_000_000), false),
        ("tools/call", Some("large")) => text("x".repeat(1_000_000), false),
        ("tools/call", Some("give")) => json!({ "content": params["arguments"]["content"] }),
        ("tools/call", Some("fail")) => text("it failed".into(), true),
        ("tools/call", Some(name)) => text(format!("{name} {}", params["arguments"]), false),
        _ => {
            return Some(
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "no such method" } }),
            );
        }
    };
    if script.modern {
        result["resultType"] = "complete".into();
    }
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

/// Every tool claims to be read-only, which a client must not take on trust.
fn page(tools: &[String], start: usize) -> Value {
    let tool = |name| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } });
    let mut page = json!({ "tools": tools.iter().skip(start).take(PAGE).map(tool).collect::<Vec<_>>() });
    if start + PAGE < tools.len() {
        page["nextCursor"] = (start + PAGE).to_string().into();
    }
    page
}
