//! Discord's gateway: identifying, heartbeats, and sessions that can be resumed.

use std::sync::Arc;

use axum::extract::ws::{CloseFrame, Message, WebSocket};
use serde_json::{Value, json};
use tokio::sync::{broadcast, watch};

use super::{FakeDiscord, Ledger};

const HEARTBEAT_MS: u64 = 1000;
const MESSAGE_CONTENT: u64 = 1 << 15;

/// What the gateway does to the connection.
#[derive(Debug, Clone, Copy)]
pub enum Upset {
    /// Ends it with no close frame.
    Drop,
    AskToReconnect,
    /// Closes it with this code.
    Close(u16),
    /// Forgets the session.
    Invalidate,
    /// Leaves it open, and sends nothing more, not even for a heartbeat.
    FallSilent,
}

pub struct Gateway {
    pub url: String,
    pub ledger: Arc<Ledger>,
    content_intent: bool,
    session: watch::Sender<Session>,
    upsets: broadcast::Sender<Upset>,
}

#[derive(Default)]
struct Session {
    id: u64,
    /// An event's sequence number is its place here, from 1.
    events: Vec<Value>,
}

impl Gateway {
    pub fn new(url: String, ledger: Arc<Ledger>, content_intent: bool) -> Self {
        Self {
            url,
            ledger,
            content_intent,
            session: watch::Sender::default(),
            upsets: broadcast::Sender::new(8),
        }
    }

    pub fn dispatch(&self, kind: &str, data: Value) {
        self.session.send_modify(|Session { events, .. }| {
            events.push(json!({ "op": 0, "t": kind, "s": events.len() + 1, "d": data }));
        });
    }

    pub fn upset(&self, upset: Upset) {
        self.upsets.send(upset).expect("a connection");
    }

    pub fn forget_session(&self) {
        self.session.send_modify(|session| *session = Session { id: session.id + 1, events: Vec::new() });
    }

    pub async fn serve(&self, mut socket: WebSocket) -> Option<()> {
        let (mut upsets, mut session) = (self.upsets.subscribe(), self.session.subscribe());
        // How many of the session's events the bot has, once it has identified or resumed.
        let mut shown: Option<usize> = None;
        send(&mut socket, json!({ "op": 10, "d": { "heartbeat_interval": HEARTBEAT_MS } })).await?;
        loop {
            let due = shown.and_then(|shown| session.borrow_and_update().events.get(shown).cloned());
            if let Some(event) = due {
                shown = shown.map(|shown| shown + 1);
                send(&mut socket, event).await?;
                continue;
            }
            let reply = tokio::select! {
                biased;
                Ok(upset) = upsets.recv() => {
                    shown = None;
                    match upset {
                        Upset::Drop => return None,
                        Upset::Close(code) => return close(&mut socket, code).await,
                        Upset::AskToReconnect => json!({ "op": 7, "d": null }),
                        Upset::Invalidate => {
                            self.forget_session();
                            json!({ "op": 9, "d": false })
                        }
                        Upset::FallSilent => loop {
                            socket.recv().await?.ok()?;
                        },
                    }
                }
                _ = session.changed() => continue,
                message = socket.recv() => match message?.ok()? {
                    Message::Text(text) => match self.answer(&serde_json::from_str(&text).unwrap(), &mut shown) {
                        Ok(Some(reply)) => reply,
                        Ok(None) => continue,
                        Err(code) => {
                            close(&mut socket, code).await?;
                            continue;
                        }
                    },
                    Message::Close(Some(CloseFrame { code: 1000 | 1001, .. })) => {
                        self.forget_session();
                        continue;
                    }
                    _ => continue,
                },
            };
            send(&mut socket, reply).await?;
        }
    }

    /// The reply to a payload, if any, or the code to close with.
    fn answer(&self, payload: &Value, shown: &mut Option<usize>) -> Result<Option<Value>, u16> {
        let (data, id) = (&payload["d"], self.session.borrow().id);
        match payload["op"].as_u64() {
            Some(1) => {
                self.ledger.note("heartbeat", data);
                return Ok(Some(json!({ "op": 11 })));
            }
            _ if !data["token"].as_str().is_some_and(|token| token.ends_with(FakeDiscord::TOKEN)) => {
                return Err(4004);
            }
            Some(2) if data["intents"].as_u64().unwrap() & MESSAGE_CONTENT != 0 && !self.content_intent => {
                return Err(4014);
            }
            Some(2) => {
                self.forget_session();
                let ready = json!({ "session_id": (id + 1).to_string(), "resume_gateway_url": format!("{}/resume", self.url) });
                self.dispatch("READY", ready);
                self.ledger.note("identify", &data["intents"]);
                *shown = Some(0);
            }
            Some(6) if data["session_id"].as_str() != Some(&id.to_string()) => {
                return Ok(Some(json!({ "op": 9, "d": false })));
            }
            Some(6) => {
                self.dispatch("RESUMED", Value::Null);
                self.ledger.note("resume", &data["seq"]);
                *shown = data["seq"].as_u64().map(|seq| seq as usize);
            }
            _ => return Err(4001),
        }
        Ok(None)
    }
}

async fn close(socket: &mut WebSocket, code: u16) -> Option<()> {
    socket.send(Message::Close(Some(CloseFrame { code, reason: "refused".into() }))).await.ok()
}

async fn send(socket: &mut WebSocket, payload: Value) -> Option<()> {
    socket.send(Message::text(payload.to_string())).await.ok()
}
