//! The WebSocket: a snapshot, then every event. A client that cannot keep up only ever holds up itself.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::ws::{Message, Utf8Bytes, WebSocket};
use axum::extract::{Query, WebSocketUpgrade};
use axum::response::Response;
use futures_util::SinkExt;
use serde::Deserialize;
use skillwire_engine::EngineError;
use skillwire_state::Published;
use tokio::sync::broadcast::error::RecvError;
use utoipa::IntoParams;

use crate::error::Failure;
use crate::routes::{Routes, routes};
use crate::{Caller, Server, State};

/// Clients have nothing to say beyond pings.
const LARGEST_INCOMING: usize = 4096;
const FRAMES_PER_WRITE: usize = 1024;
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
/// Keeps proxies from closing a quiet connection, and finds clients that have vanished.
const PING_AFTER: Duration = Duration::from_secs(45);

pub fn routes() -> Routes {
    routes![connect: Read]
}

#[derive(Deserialize, IntoParams)]
struct Resume {
    /// The last `seq` that the client saw.
    since: Option<u64>,
}

/// The WebSocket. Each text frame is a `Frame`, and the first is a `snapshot`.
#[utoipa::path(get, path = "/ws", params(Resume), responses((status = 101, body = skillwire_protocol::Frame)))]
async fn connect(
    server: State,
    Extension(caller): Extension<Caller>,
    Query(resume): Query<Resume>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Failure> {
    let most = server.state.snapshot().settings().limits.sockets;
    let full = || EngineError::Busy(format!("{most} sockets are open. Close one, or raise `limits.sockets`"));
    let place = server.sockets.take(most).ok_or_else(full)?;
    let upgrade = upgrade
        .read_buffer_size(LARGEST_INCOMING)
        .max_message_size(LARGEST_INCOMING)
        .max_frame_size(LARGEST_INCOMING);
    Ok(upgrade.on_upgrade(move |socket| async move {
        tokio::select! {
            _ = feed(&server, &caller, socket, resume.since) => {}
            () = caller.dismissed(&server) => {}
        }
        drop(place);
    }))
}

/// Ends when the client leaves or stops reading.
async fn feed(
    server: &Arc<Server>,
    caller: &Caller,
    mut socket: WebSocket,
    mut since: Option<u64>,
) -> Option<()> {
    let text =
        |frame: Published| Utf8Bytes::try_from(caller.view(server, frame.json)).ok().map(Message::Text);
    let mut pings = tokio::time::interval_at(tokio::time::Instant::now() + PING_AFTER, PING_AFTER);
    loop {
        let (first, mut frames) = server.engine.connect(since).await.ok()?;
        since = Some(first.seq);
        send(&mut socket, [text(first)?]).await?;
        loop {
            tokio::select! {
                frame = frames.recv() => {
                    let mut batch = match frame {
                        Ok(frame) => vec![frame],
                        Err(RecvError::Lagged(_)) => break,
                        Err(RecvError::Closed) => return None,
                    };
                    // Whatever else is ready to publish goes first, and shares this write.
                    tokio::task::yield_now().await;
                    let wanted = frames.len().min(FRAMES_PER_WRITE);
                    batch.extend(std::iter::from_fn(|| frames.try_recv().ok()).take(wanted));
                    if batch.len() <= wanted {
                        // It fell behind in the middle of the batch.
                        break;
                    }
                    since = batch.last().map(|frame| frame.seq);
                    send(&mut socket, batch.into_iter().filter_map(text)).await?;
                }
                incoming = socket.recv() => drop(incoming?.ok()?),
                _ = pings.tick() => send(&mut socket, [Message::Ping(Default::default())]).await?,
            }
        }
    }
}

async fn send(socket: &mut WebSocket, messages: impl IntoIterator<Item = Message>) -> Option<()> {
    let write = async {
        for message in messages {
            socket.feed(message).await?;
        }
        socket.flush().await
    };
    tokio::time::timeout(WRITE_PATIENCE, write).await.ok()?.ok()
}
