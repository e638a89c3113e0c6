//! Messages that were written while the bot had no gateway session.
//!
//! Discord replays events only to a session that is resumed, and a session lasts for minutes. After a longer gap,
//! the messages are read from each chat's history.

use std::collections::BTreeSet;

use serde_json::Value;
use skillwire_store::now;

use super::{Discord, events};
use crate::chat::{Bot, Fault};

/// As far back as Telegram keeps a bot's messages, and well within what the inbox remembers.
const LONGEST_GAP_MS: u64 = 24 * 3_600_000;
/// Discord's clock may be behind this machine's. The inbox knows the messages that are read twice.
const OVERLAP_MS: u64 = 10_000;
const PAGE: usize = 100;
/// An id holds the milliseconds since the start of 2015 in all but its lowest 22 bits.
const ID_EPOCH_MS: u64 = 1_420_070_400_000;
const ID_TIME_SHIFT: u32 = 22;

/// Notes that every message up to now has been seen.
pub async fn note_heard(bot: &Bot<Discord>) -> Result<(), Fault> {
    let bookmark = bot.store().bookmark::<u64>(&bookmark_name(bot)).await?;
    bot.store().move_bookmark(&bookmark, &now()).await?;
    Ok(())
}

/// Whether the bot has not listened since a restore. The backup's session would then replay messages that the
/// server which it came from has answered.
pub async fn is_freshly_restored(bot: &Bot<Discord>) -> Result<bool, Fault> {
    Ok(heard_until(bot).await?.unwrap_or(0) < bot.store().restored_at().await?)
}

/// Takes the messages since the bot last listened, in the chats that it knows. Discord has no list of the others.
pub async fn catch_up(bot: &Bot<Discord>) -> Result<(), Fault> {
    if let Some(heard) = heard_until(bot).await? {
        let earliest = bot.store().restored_at().await?.max(now().saturating_sub(LONGEST_GAP_MS));
        let since = heard.saturating_sub(OVERLAP_MS).max(earliest);
        for chat in known_chats(bot).await? {
            match read_chat(bot, chat, since.saturating_sub(ID_EPOCH_MS) << ID_TIME_SHIFT).await {
                Err(Fault::Refused(cause)) => tracing::warn!(
                    target: "channels",
                    "{}: cannot read what was written in chat {chat} while the bot was away: {cause}",
                    bot.post.name
                ),
                other => other?,
            }
        }
    }
    note_heard(bot).await
}

/// As numbers, because any client can name a conversation, and these go into the paths of requests.
async fn known_chats(bot: &Bot<Discord>) -> Result<BTreeSet<u64>, Fault> {
    let prefix = format!("{}:", bot.post.name);
    let conversations = bot.store().conversation_ids(&prefix).await?;
    let talked_in = conversations.iter().filter_map(|id| id.strip_prefix(&prefix)?.parse().ok());
    Ok(talked_in.chain(bot.post.config.chats().filter_map(|chat| chat.parse().ok())).collect())
}

async fn read_chat(bot: &Bot<Discord>, chat: u64, mut after: u64) -> Result<(), Fault> {
    let api = &bot.service.api;
    let mut guild: Option<Value> = None;
    loop {
        let page =
            api.get_patiently(&format!("/channels/{chat}/messages?after={after}&limit={PAGE}")).await?;
        let messages = page.as_array().map_or(&[][..], Vec::as_slice);
        // A page has the oldest messages after the id, newest first.
        for message in messages.iter().rev() {
            // The history leaves out the field that tells a server's chat from a direct one.
            let guild = match &mut guild {
                Some(guild) => guild,
                unknown => {
                    unknown.insert(api.get_patiently(&format!("/channels/{chat}")).await?["guild_id"].take())
                }
            };
            let Value::Object(mut fields) = message.clone() else { continue };
            fields.insert("guild_id".into(), guild.clone());
            events::message(bot, fields.into()).await?;
        }
        match messages.first().and_then(|newest| newest["id"].as_str()?.parse().ok()) {
            Some(newest) if messages.len() == PAGE && newest > after => after = newest,
            _ => return Ok(()),
        }
    }
}

async fn heard_until(bot: &Bot<Discord>) -> Result<Option<u64>, Fault> {
    Ok(bot.store().bookmark(&bookmark_name(bot)).await?.value)
}

fn bookmark_name(bot: &Bot<Discord>) -> String {
    format!("discord:{}:heard", bot.service.id)
}
