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
use skillwire_inference::hub::Hub;
use tempfile::TempDir;

pub struct Mirror {
    pub hub: Hub,
    pub state: Arc<Served>,
    _cache: TempDir,
}

#[derive(Default)]
pub struct Served {
    folder: PathBuf,
    pub requests: AtomicUsize,
    /// Sends the head of a response and then nothing.
    pub stalls: AtomicBool,
}

impl Mirror {
    pub async fn start(folder: &Path) -> Self {
        let state = Arc::new(Served { folder: folder.to_owned(), ..Served::default() });
        let app =
            Router::new().route("/owner/model/resolve/main/{*file}", get(file)).with_state(state.clone());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, app).await });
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

async fn file(
    State(state): State<Arc<Served>>,
    extract::Path(name): extract::Path<String>,
    headers: HeaderMap,
) -> Response {
    state.requests.fetch_add(1, Ordering::SeqCst);
    let Ok(bytes) = std::fs::read(state.folder.join(&name)) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let (first, last) =
        headers["range"].to_str().unwrap().trim_start_matches("bytes=").split_once('-').unwrap();
    let (first, last) = (first.parse().unwrap(), last.parse::<usize>().unwrap().min(bytes.len() - 1));
    let headers = [
        ("etag", name.replace(['.', '/'], "-")),
        ("x-repo-commit", "c0ffee".to_owned()),
        ("content-range", format!("bytes {first}-{last}/{}", bytes.len())),
    ];
    let body = match state.stalls.load(Ordering::SeqCst) {
        true => Body::from_stream(futures_util::stream::pending::<Result<Vec<u8>, Infallible>>()),
        false => bytes[first..=last].to_vec().into(),
    };
    (StatusCode::PARTIAL_CONTENT, headers, body).into_response()
}
