//! One WebSocket connection to Discord's gateway: the handshake, heartbeats and payloads.

use std::error::Error;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Client, StatusCode, Upgraded};
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_common::http::with_causes;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role};

use crate::chat::Fault;

const HEARTBEAT: u8 = 1;
const HELLO: u8 = 10;
/// From the first byte to the gateway's greeting.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Connection {
    socket: WebSocketStream<Upgraded>,
    heartbeat_interval: Duration,
    next_heartbeat: Instant,
    /// Nothing has come since the last heartbeat. If that lasts until the next one, the connection is dead.
    is_silent: bool,
}

#[derive(Deserialize)]
pub struct Payload {
    pub op: u8,
    #[serde(rename = "s")]
    pub sequence: Option<u64>,
    #[serde(rename = "t")]
    pub event: Option<String>,
    #[serde(rename = "d", default)]
    pub data: Value,
}

/// The connection has ended, with the gateway's reason if it gave one.
pub struct Closed(pub Option<CloseFrame>);

impl Connection {
    /// The client must speak HTTP/1.1, since no other version can be upgraded.
    pub async fn open(client: &Client, url: &str) -> Result<Self, Fault> {
        let cause = match timeout(PATIENCE, Self::handshake(client, url)).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(error)) => with_causes(&*error),
            Err(_) => "it does not answer".into(),
        };
        Err(Fault::Unavailable(format!("cannot connect to the gateway: {cause}")))
    }

    async fn handshake(client: &Client, url: &str) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let url = url.strip_prefix("ws").map_or_else(|| url.to_owned(), |rest| format!("http{rest}"));
        let response = client
            .get(format!("{}/?v=10&encoding=json", url.trim_end_matches('/')))
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, 13)
            .header(SEC_WEBSOCKET_KEY, generate_key())
            .send()
            .await?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(format!("it answers {}", response.status()).into());
        }
        let mut socket =
            WebSocketStream::from_raw_socket(response.upgrade().await?, Role::Client, None).await;
        let hello = read(&mut socket).await.ok().filter(|payload| payload.op == HELLO);
        let millis = hello.and_then(|hello| u32::deserialize(&hello.data["heartbeat_interval"]).ok());
        let heartbeat_interval = Duration::from_millis(millis.ok_or("it sends no greeting")?.into());
        // Discord asks for a random first pause, so that bots that connect together do not beat together.
        let next_heartbeat = Instant::now() + heartbeat_interval.mul_f64(rand::random());
        Ok(Self { socket, heartbeat_interval, next_heartbeat, is_silent: false })
    }

    pub async fn send(&mut self, op: u8, data: Value) -> Result<(), Closed> {
        let payload = Message::text(json!({ "op": op, "d": data }).to_string());
        self.socket.send(payload).await.map_err(|_| Closed(None))
    }

    /// Sends heartbeats while it waits. They carry the number of the last event that was received.
    pub async fn receive(&mut self, sequence: Option<u64>) -> Result<Payload, Closed> {
        loop {
            tokio::select! {
                biased;
                () = sleep_until(self.next_heartbeat) => {
                    if std::mem::replace(&mut self.is_silent, true) {
                        return Err(Closed(None));
                    }
                    self.next_heartbeat = Instant::now() + self.heartbeat_interval;
                }
                payload = read(&mut self.socket) => {
                    self.is_silent = false;
                    if !payload.as_ref().is_ok_and(|payload| payload.op == HEARTBEAT) {
                        return payload;
                    }
                }
            }
            self.send(HEARTBEAT, json!(sequence)).await?;
        }
    }
}

async fn read(socket: &mut WebSocketStream<Upgraded>) -> Result<Payload, Closed> {
    loop {
        match socket.next().await {
            Some(Ok(Message::Text(text))) => match serde_json::from_str(&text) {
                Ok(payload) => return Ok(payload),
                Err(_) => tracing::debug!(target: "channels", "cannot read an event of Discord's gateway"),
            },
            Some(Ok(Message::Close(frame))) => return Err(Closed(frame)),
            Some(Ok(_)) => {}
            Some(Err(_)) | None => return Err(Closed(None)),
        }
    }
}
