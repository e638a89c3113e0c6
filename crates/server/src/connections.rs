//! Accepting connections, within a limit on their number and on how long a request's head may take.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::TaskTracker;

use crate::Server;

/// It also ends idle connections. That is later than clients and proxies end theirs, so none is cut in mid-use.
const HEAD_PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_HEAD: usize = 64 << 10;
const TOO_MANY: &str = r#"{"error":"The server has too many connections. Try again, or raise `limits.connections`.","code":"service-unavailable","diagnostics":[]}"#;

/// Counts what is open, against a limit that may change.
#[derive(Default, Clone)]
pub struct Places(Arc<AtomicU32>);

pub struct Place(Arc<AtomicU32>);

impl Places {
    pub fn take(&self, limit: u32) -> Option<Place> {
        let place = Place(Arc::clone(&self.0));
        (self.0.fetch_add(1, Ordering::Relaxed) < limit).then_some(place)
    }

    pub fn taken(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Serves until the server is stopped and the requests in progress are answered.
pub async fn accept(server: Arc<Server>, listener: TcpListener, router: Router) {
    let open = Places::default();
    let tasks = TaskTracker::new();
    while let Some(accepted) = server.stop.run_until_cancelled(listener.accept()).await {
        let Ok((stream, _)) = accepted else {
            // Most likely the process is out of file descriptors, and trying at once would only spin.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        match open.take(server.state.snapshot().settings().limits.connections) {
            Some(place) => tasks.spawn(serve(Arc::clone(&server), stream, router.clone(), place)),
            None => tasks.spawn(turn_away(stream)),
        };
    }
    tasks.close();
    tasks.wait().await;
}

async fn serve(server: Arc<Server>, stream: TcpStream, router: Router, _place: Place) {
    // Tokens are small writes, which Nagle's algorithm would hold back.
    let _ = stream.set_nodelay(true);
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_PATIENCE)
        .max_buf_size(LARGEST_HEAD)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    // A token of its own, so that connections do not all queue on one lock each time that they wake.
    if server.stop.child_token().run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn turn_away(mut stream: TcpStream) {
    let head = "HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\ncontent-type: application/json";
    let answer = async {
        // Clients take an answer that comes before their request for a fault.
        stream.readable().await?;
        stream
            .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{TOO_MANY}", TOO_MANY.len()).as_bytes())
            .await?;
        // Closing with the request unread would reset the connection and lose the answer.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    let _ = tokio::time::timeout(Duration::from_secs(1), answer).await;
}
