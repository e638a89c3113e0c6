//! A hub on loopback that serves one folder as every model.

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::{self, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::{StreamExt, stream};
use sha2::{Digest, Sha256};
use skillwire_inference::hub::Hub;
use tempfile::TempDir;
use tokio::net::TcpListener;

pub struct Mirror {
    pub hub: Hub,
    pub state: Arc<Served>,
    _cache: TempDir,
}

#[derive(Default)]
pub struct Served {
    folder: PathBuf,
    file_server: String,
    pub requests: AtomicUsize,
    /// Where the last download began.
    pub resumed_at: AtomicUsize,
    /// Sends half of a file and then nothing.
    pub stalls: AtomicBool,
    pub damages: AtomicBool,
}

impl Mirror {
    pub async fn start(folder: &Path) -> Self {
        let ((hub, endpoint), (files, file_server)) = (listen().await, listen().await);
        let state = Arc::new(Served { folder: folder.to_owned(), file_server, ..Served::default() });
        for (listener, path, handler) in
            [(hub, "/owner/model/resolve/main/{*file}", get(describe)), (files, "/{*file}", get(content))]
        {
            let app = Router::new().route(path, handler).with_state(state.clone());
            tokio::spawn(async { axum::serve(listener, app).await });
        }
        let cache = TempDir::new().unwrap();
        let hub = Hub {
            cache: Some(cache.path().into()),
            endpoint,
            offline: false,
            stall: Duration::from_secs(600),
        };
        Self { hub, state, _cache: cache }
    }

    pub fn requests(&self) -> usize {
        self.state.requests.load(Ordering::SeqCst)
    }
}

/// As on the real hub, the redirect describes the file and another server has its content.
async fn describe(State(state): State<Arc<Served>>, extract::Path(name): extract::Path<String>) -> Response {
    state.requests.fetch_add(1, Ordering::SeqCst);
    let Ok(bytes) = std::fs::read(state.folder.join(&name)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [
        ("x-linked-etag", format!("\"{}\"", hex::encode(Sha256::digest(&bytes)))),
        ("x-linked-size", bytes.len().to_string()),
        ("x-repo-commit", "c0ffee".to_owned()),
        ("location", format!("{}{name}", state.file_server)),
    ];
    (StatusCode::FOUND, headers).into_response()
}

async fn content(
    State(state): State<Arc<Served>>,
    extract::Path(name): extract::Path<String>,
    headers: HeaderMap,
) -> Response {
    let first = headers
        .get("range")
        .map(|range| range.to_str().unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap());
    state.resumed_at.store(first.unwrap_or(0), Ordering::SeqCst);
    let mut bytes = std::fs::read(state.folder.join(name)).unwrap().split_off(first.unwrap_or(0));
    if state.damages.load(Ordering::SeqCst) {
        bytes[0] ^= 1;
    }
    let body = if state.stalls.load(Ordering::SeqCst) {
        bytes.truncate(bytes.len() / 2);
        Body::from_stream(stream::iter([Ok::<_, Infallible>(bytes)]).chain(stream::pending()))
    } else {
        bytes.into()
    };
    (if first.is_some() { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK }, body).into_response()
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    (listener, url)
}
