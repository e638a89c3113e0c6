//! The gateway session, which outlives its connections. It is also kept in the database, so that Discord replays
//! what came during a restart.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use reqwest::{Client, ClientBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillwire_protocol::BotState;
use tokio::time::Instant;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

use super::connection::{Closed, Connection, Payload};
use super::{Discord, events, missed};
use crate::chat::{Backoff, Bot, Fault, http};

// Opcodes.
const IDENTIFY: u8 = 2;
const RESUME: u8 = 6;
const RECONNECT: u8 = 7;
const INVALID_SESSION: u8 = 9;
const HEARTBEAT_ACK: u8 = 11;
// Intents.
const GUILD_MESSAGES: u32 = 1 << 9;
const DIRECT_MESSAGES: u32 = 1 << 12;
const MESSAGE_CONTENT: u32 = 1 << 15;
// Close codes.
const INVALID_SEQUENCE: u16 = 4007;
const SESSION_TIMED_OUT: u16 = 4009;
const INVALID_SHARD: u16 = 4010;
const AUTHENTICATION_FAILED: u16 = 4004;
const DISALLOWED_INTENTS: u16 = 4014;

/// Discord lets a bot begin one session in this time.
const BETWEEN_SESSIONS: Duration = Duration::from_secs(5);
/// Discord resets the token of a bot that identifies 1,000 times in a day, so connections that end sooner than
/// this are spaced out.
const STEADY: Duration = Duration::from_secs(120);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Resumable {
    session: Session,
    url: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Session {
    id: String,
    /// The number of the last event that was received.
    sequence: u64,
}

struct Gateway<'a> {
    bot: &'a Arc<Bot<Discord>>,
    client: Client,
    position: Option<Resumable>,
    may_identify_at: Instant,
    /// Whether the chats' histories have been read.
    has_caught_up: bool,
}

pub async fn follow(bot: &Arc<Bot<Discord>>) -> Result<Infallible, Fault> {
    let mut position = bot.store().bookmark(&bookmark_name(bot)).await?.value.flatten();
    if position.is_some() && missed::is_freshly_restored(bot).await? {
        position = None;
    }
    let client = http::client(ClientBuilder::http1_only).await?;
    let mut gateway =
        Gateway { bot, client, position, may_identify_at: Instant::now(), has_caught_up: false };
    let mut backoff = Backoff::new();
    loop {
        let connection = gateway.connect().await?;
        let opened = Instant::now();
        if let Closed(Some(frame)) = gateway.listen(connection).await? {
            gateway.heed(frame).await?;
        }
        bot.post.status.set(BotState::Connecting, None);
        if opened.elapsed() > STEADY {
            backoff = Backoff::new();
        }
        tokio::time::sleep(backoff.next()).await;
    }
}

impl Gateway<'_> {
    async fn connect(&self) -> Result<Connection, Fault> {
        if self.position.is_none() {
            tokio::time::sleep_until(self.may_identify_at).await;
        }
        if let Some(Resumable { url: Some(url), .. }) = &self.position
            && let Ok(connection) = Connection::open(&self.client, url).await
        {
            return Ok(connection);
        }
        Connection::open(&self.client, &self.bot.service.gateway_url).await
    }

    /// The payload that resumes the session, or begins one.
    fn introduction(&self) -> (u8, Value) {
        let Discord { api, content_refused, .. } = &self.bot.service;
        if let Some(Resumable { session, .. }) = &self.position {
            return (
                RESUME,
                json!({ "token": api.token, "session_id": session.id, "seq": session.sequence }),
            );
        }
        let content = if content_refused.load(Ordering::Relaxed) { 0 } else { MESSAGE_CONTENT };
        let intents = GUILD_MESSAGES | DIRECT_MESSAGES | content;
        let properties = json!({ "os": std::env::consts::OS, "browser": "skillwire", "device": "skillwire" });
        (IDENTIFY, json!({ "token": api.token, "intents": intents, "properties": properties }))
    }

    /// Handles events until the connection ends. It is dropped with no close frame, which keeps the session open.
    async fn listen(&mut self, mut connection: Connection) -> Result<Closed, Fault> {
        let bot = self.bot;
        let (op, introduction) = self.introduction();
        if let Err(closed) = connection.send(op, introduction).await {
            return Ok(closed);
        }
        // Whether nothing has been missed up to the latest event.
        let mut is_current = false;
        loop {
            let last = self.position.as_ref().map(|position| position.session.sequence);
            let payload = match connection.receive(last).await {
                Ok(payload) => payload,
                Err(closed) => return Ok(closed),
            };
            self.advance(&payload);
            match (payload.op, payload.event.as_deref()) {
                (_, Some(event @ ("READY" | "RESUMED"))) => {
                    remember(bot, self.position.clone()).await?;
                    // A session that an earlier attempt began may still have its gap before it.
                    if event == "READY" || !self.has_caught_up {
                        missed::catch_up(bot).await?;
                    }
                    self.has_caught_up = true;
                    is_current = true;
                    bot.post.status.set(BotState::Connected, None);
                }
                (_, Some("MESSAGE_CREATE")) => events::message(bot, payload.data).await?,
                (_, Some("INTERACTION_CREATE")) => events::interaction(bot, payload.data).await?,
                // A position that is a little behind only replays messages that the inbox knows.
                (HEARTBEAT_ACK, _) if is_current => {
                    remember(bot, self.position.clone()).await?;
                    missed::note_heard(bot).await?;
                }
                (RECONNECT | INVALID_SESSION, _) => return Ok(Closed(None)),
                _ => {}
            }
        }
    }

    /// Notes what a payload says of the session: that it begins, goes on or is over.
    fn advance(&mut self, Payload { op, sequence, event, data }: &Payload) {
        let text = |field: &str| data[field].as_str().map(str::to_owned);
        if event.as_deref() == Some("READY") {
            let session = text("session_id").map(|id| Session { id, sequence: 0 });
            self.position = session.map(|session| Resumable { session, url: text("resume_gateway_url") });
            self.may_identify_at = Instant::now() + BETWEEN_SESSIONS;
        } else if *op == INVALID_SESSION && *data != true {
            self.position = None;
        }
        if let (Some(position), Some(sequence)) = (&mut self.position, sequence) {
            position.session.sequence = *sequence;
        }
    }

    /// Handles the gateway's close code. A refusal is an error, unless connecting with fewer intents can help.
    async fn heed(&mut self, CloseFrame { code, reason }: CloseFrame) -> Result<(), Fault> {
        let bot = self.bot;
        let code = u16::from(code);
        let is_refusal = matches!(code, AUTHENTICATION_FAILED | INVALID_SHARD..=DISALLOWED_INTENTS);
        if is_refusal || matches!(code, INVALID_SEQUENCE | SESSION_TIMED_OUT) {
            self.position = None;
            remember(bot, None).await?;
        }
        match code {
            AUTHENTICATION_FAILED => Err(Fault::Unauthorized),
            DISALLOWED_INTENTS if !bot.service.content_refused.swap(true, Ordering::Relaxed) => {
                tracing::warn!(
                    target: "channels",
                    "{}: the bot lacks the Message Content intent, so on servers it reads only slash commands and mentions",
                    bot.post.name
                );
                Ok(())
            }
            _ if is_refusal => Err(Fault::Refused(format!("the gateway refuses the bot: {reason} ({code})"))),
            _ => Ok(()),
        }
    }
}

async fn remember(bot: &Bot<Discord>, position: Option<Resumable>) -> Result<(), Fault> {
    let bookmark = bot.store().bookmark(&bookmark_name(bot)).await?;
    if bookmark.value.as_ref() != Some(&position) {
        bot.store().move_bookmark(&bookmark, &position).await?;
    }
    Ok(())
}

fn bookmark_name(bot: &Bot<Discord>) -> String {
    format!("discord:{}", bot.service.id)
}
