//! The gateway connection. twilight keeps it alive and resumes it. The session is also kept in the database,
//! so that Discord replays what came during a restart.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillwire_plumbing::http::with_causes;
use skillwire_protocol::BotState;
use twilight_gateway::error::ReceiveMessageErrorType;
use twilight_gateway::{CloseFrame, ConfigBuilder, Intents, Message, Session, Shard, ShardId, ShardState};

use super::{Discord, events, missed};
use crate::chat::http::load_certificates;
use crate::chat::{Backoff, Bot, Fault};

const HEARTBEAT_ACK: u8 = 11;
const AUTHENTICATION_FAILED: u16 = 4004;
const DISALLOWED_INTENTS: u16 = 4014;
/// Discord resets the token of a bot that identifies 1,000 times in a day, so connections that end sooner than
/// this are spaced out.
const STEADY: Duration = Duration::from_secs(120);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Resumable {
    session: Session,
    url: Option<String>,
}

#[derive(Deserialize)]
struct Payload {
    op: u8,
    t: Option<String>,
    #[serde(default)]
    d: Value,
}

pub async fn follow(bot: &Arc<Bot<Discord>>) -> Result<Infallible, Fault> {
    let (mut shard, mut backoff, mut opened) = (open(bot).await?, Backoff::new(), Instant::now());
    // Whether nothing has been missed up to the latest event, and whether the chats' histories have been read.
    let mut is_current = false;
    let mut has_caught_up = false;
    while let Some(message) = shard.next().await {
        match message {
            Ok(Message::Text(text)) => {
                let Ok(Payload { op, t, d }) = serde_json::from_str(&text) else { continue };
                match t.as_deref() {
                    Some(kind @ ("READY" | "RESUMED")) => {
                        remember(bot, position(&shard)).await?;
                        // A session that an earlier attempt began may still have its gap before it.
                        if kind == "READY" || !has_caught_up {
                            missed::catch_up(bot).await?;
                        }
                        has_caught_up = true;
                        is_current = true;
                        bot.post.status.set(BotState::Connected, None);
                    }
                    Some("MESSAGE_CREATE") => events::message(bot, d).await?,
                    Some("INTERACTION_CREATE") => events::interaction(bot, d).await?,
                    // A position that is a little behind only replays messages that the inbox knows.
                    _ if op == HEARTBEAT_ACK && is_current => {
                        remember(bot, position(&shard)).await?;
                        missed::note_heard(bot).await?;
                    }
                    _ => {}
                }
            }
            Ok(Message::Close(frame)) if shard.state() == ShardState::FatallyClosed => {
                is_current = false;
                remember(bot, None).await?;
                refused(bot, frame)?;
                shard = open(bot).await?;
            }
            Ok(Message::Close(_)) => {
                is_current = false;
                bot.post.status.set(BotState::Connecting, None);
                if opened.elapsed() > STEADY {
                    backoff = Backoff::new();
                }
                tokio::time::sleep(backoff.next()).await;
                opened = Instant::now();
            }
            Err(error) if matches!(error.kind(), ReceiveMessageErrorType::Reconnect) => {
                bot.post.status.set(BotState::Failed, Some(with_causes(&error)));
            }
            Err(_) => tracing::debug!(target: "channels", "{}: cannot read a gateway event", bot.post.name),
        }
    }
    Err(Fault::Unavailable("the gateway closed the connection".into()))
}

/// Discord will not take this connection again. It is an error unless asking for less can help.
fn refused(bot: &Bot<Discord>, frame: Option<CloseFrame<'_>>) -> Result<(), Fault> {
    let (code, reason) = frame.map(|frame| (frame.code, frame.reason)).unwrap_or_default();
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
        _ => Err(Fault::Refused(format!("the gateway refuses the bot: {reason} ({code})"))),
    }
}

async fn open(bot: &Bot<Discord>) -> Result<Shard, Fault> {
    let Discord { api, gateway_url, content_refused, .. } = &bot.service;
    let mut intents = Intents::GUILD_MESSAGES | Intents::DIRECT_MESSAGES;
    intents.set(Intents::MESSAGE_CONTENT, !content_refused.load(Ordering::Relaxed));
    let token = api.token.clone();
    let mut config = load_certificates(move || ConfigBuilder::new(token, intents)).await?;
    if let Some(Some(Resumable { session, url })) = bot.store().bookmark(&bookmark_name(bot)).await?.value
        && !missed::is_freshly_restored(bot).await?
    {
        config = config.session(session).resume_url(url.unwrap_or_else(|| gateway_url.clone()));
    }
    Ok(Shard::with_config(ShardId::ONE, config.proxy_url(gateway_url.trim_end_matches('/').into()).build()))
}

fn position(shard: &Shard) -> Option<Resumable> {
    Some(Resumable { session: shard.session()?.clone(), url: shard.resume_url().map(str::to_owned) })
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
