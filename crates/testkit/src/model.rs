//! A model server on loopback that answers from a script and records what it was asked.
//!
//! It speaks OpenAI's chat completions and Anthropic's Messages API, chosen by the request's path.

mod answer;
mod recorded;
mod wire;

use std::{net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{ConnectInfo, DefaultBodyLimit, State},
    http::{HeaderMap, Uri},
    response::Response,
    routing::get,
    serve::ListenerExt,
};
use serde_json::json;
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};

pub use answer::{Answer, Gate};
pub use recorded::Recorded;

/// Stops listening when dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

struct Shared {
    script: Box<dyn Fn(&Recorded) -> Answer + Send + Sync>,
    requests: watch::Sender<Vec<Recorded>>,
}

impl ScriptedModel {
    /// `GET /v1/models` lists one model, `scripted`. Every other request goes to the script.
    pub async fn start(script: impl Fn(&Recorded) -> Answer + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared { script: Box::new(script), requests: watch::Sender::default() });
        let app = Router::new()
            .route("/v1/models", get(async || Json(json!({ "data": [{ "id": "scripted" }] }))))
            .fallback(respond)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let address = listener.local_addr().expect("a bound address");
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let server = tokio::spawn(async move {
            let service = app.into_make_service_with_connect_info::<SocketAddr>();
            axum::serve(listener, service).await.expect("the scripted model serves");
        });
        Self { address, shared, server }
    }

    /// Ends in `/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Recorded> {
        self.shared.requests.borrow().clone()
    }

    pub fn count(&self) -> usize {
        self.shared.requests.borrow().len()
    }

    /// Returns once this many requests have arrived.
    pub async fn received(&self, count: usize) {
        let mut requests = self.shared.requests.subscribe();
        requests.wait_for(|requests| requests.len() >= count).await.expect("the server holds the sender");
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let request = Recorded { path: uri.path().to_owned(), headers, body, peer };
    let answer = (shared.script)(&request);
    let anthropic = request.path.ends_with("/messages");
    let mut number = 0;
    shared.requests.send_modify(|requests| {
        requests.push(request);
        number = requests.len();
    });
    answer.respond(anthropic, number).await
}
