//! Messages, slash commands and presses of buttons. Only the fields that are used are read, so that a change
//! to any other loses no message.

use std::sync::Arc;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_store::ChatMessage;

use super::attachments::{Attachment, Contents};
use super::{Discord, RUN_COMMAND, rows, text};
use crate::chat::buttons::{Button, Pressed};
use crate::chat::split::shortened;
use crate::chat::{Bot, Fault, Incoming, Sender, Text};

/// The types of message that a person wrote: ordinary ones and replies. The rest tell of pins, joins and so on.
const WRITTEN: [u8; 2] = [0, 19];
const COMMAND: u8 = 2;
const COMPONENT: u8 = 3;
const AUTOCOMPLETE: u8 = 4;
const REPLY_WITH_MESSAGE: u8 = 4;
const UPDATE_MESSAGE: u8 = 7;
const OFFER_CHOICES: u8 = 8;
const MOST_CHOICES: usize = 25;
const LONGEST_CHOICE: usize = 100;
const EPHEMERAL: u32 = 1 << 6;
const LONGEST_ECHO: usize = 300;

#[derive(Deserialize)]
struct User {
    id: String,
    username: String,
    #[serde(default)]
    bot: bool,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    r#type: u8,
    channel_id: String,
    guild_id: Option<String>,
    author: User,
    #[serde(flatten)]
    contents: Contents,
    #[serde(default)]
    mentions: Vec<User>,
    #[serde(default)]
    mention_roles: Vec<String>,
}

#[derive(Deserialize)]
struct Interaction {
    id: String,
    r#type: u8,
    token: String,
    channel_id: String,
    /// Set on a server, and `user` in a direct message.
    member: Option<Member>,
    user: Option<User>,
    data: Value,
}

#[derive(Deserialize)]
struct Member {
    user: User,
}

impl From<User> for Sender {
    fn from(User { id, username, .. }: User) -> Self {
        Self { id, name: username }
    }
}

/// On a server, only a command or a mention is meant for the bot. A reply to it counts as a mention, and so does
/// one of its role.
pub async fn message(bot: &Bot<Discord>, event: Value) -> Result<(), Fault> {
    let Ok(message) = Message::deserialize(event) else { return Ok(()) };
    if message.author.bot || !WRITTEN.contains(&message.r#type) {
        return Ok(());
    }
    let own = &bot.service.id;
    let content = message.contents.content.trim();
    let role = match message.guild_id.as_ref().filter(|_| !content.is_empty()) {
        Some(guild) => bot.service.own_role(guild, &message.mention_roles).await?,
        None => None,
    };
    let mut mentions =
        [format!("<@{own}>"), format!("<@!{own}>")].into_iter().chain(role.map(|role| format!("<@&{role}>")));
    let text = mentions.find_map(|mention| content.strip_prefix(&mention)).unwrap_or(content).to_owned();
    let is_meant = message.guild_id.is_none()
        || role.is_some()
        || text.starts_with(['/', '!'])
        || message.mentions.iter().any(|user| user.id == *own);
    if is_meant {
        bot.accept(Incoming {
            origin: message.id,
            chat: message.channel_id,
            sender: message.author.into(),
            message: ChatMessage {
                text,
                files: message.contents.files(),
                quote: message.contents.quoted(),
                album: None,
            },
        })
        .await?;
    }
    Ok(())
}

/// Discord wants a response within three seconds. The answer itself comes later, as an ordinary message.
pub async fn interaction(bot: &Arc<Bot<Discord>>, event: Value) -> Result<(), Fault> {
    let Ok(Interaction { id, r#type, token, channel_id: chat, member, user, data }) =
        Interaction::deserialize(event)
    else {
        return Ok(());
    };
    let Some(user) = member.map(|member| member.user).or(user) else { return Ok(()) };
    let field = |pointer: &str| data.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let option = |name: &str| {
        let mut options = data["options"].as_array().into_iter().flatten();
        options
            .find(|option| option["name"] == name)
            .and_then(|option| option["value"].as_str())
            .unwrap_or_default()
    };
    let (kind, content) = match r#type {
        AUTOCOMPLETE => {
            let commands = bot.suggestions(&user.id, option("name"), MOST_CHOICES).await?;
            let choices = commands.iter().map(|command| {
                let label = shortened(&format!("{}: {}", command.name, command.description), LONGEST_CHOICE);
                json!({ "name": label, "value": command.name })
            });
            (OFFER_CHOICES, json!({ "choices": choices.collect::<Value>() }))
        }
        COMMAND => {
            let name = if field("/name") == RUN_COMMAND { option("name") } else { field("/name") };
            let text = format!("/{} {}", name.trim().trim_start_matches('/'), option("text"));
            let echo = text::parts(Text::Plain(&shortened(&text, LONGEST_ECHO))).concat();
            let attachment = Attachment::deserialize(&data["resolved"]["attachments"][option("file")]);
            let message = ChatMessage {
                text,
                files: attachment.iter().map(Attachment::file).collect(),
                ..ChatMessage::default()
            };
            if !bot.accept(Incoming { origin: id.clone(), chat, sender: user.into(), message }).await? {
                return Ok(());
            }
            (REPLY_WITH_MESSAGE, super::message(&echo, 0))
        }
        COMPONENT => match bot.press(&chat, &user.id, field("/custom_id")).await? {
            Pressed::Settled(label) => {
                let mut components = rows(&[Button { label, data: "settled".into() }]);
                components[0]["components"][0]["disabled"] = true.into();
                (UPDATE_MESSAGE, json!({ "components": components }))
            }
            refusal => (REPLY_WITH_MESSAGE, super::message(refusal.text(), EPHEMERAL)),
        },
        _ => return Ok(()),
    };
    let bot = Arc::clone(bot);
    let response = json!({ "type": kind, "data": content });
    // It is outside the bot's rate limit, and what was accepted stands whether or not it arrives.
    tokio::spawn(async move {
        let _ = bot
            .service
            .api
            .call_now(Method::POST, &format!("/interactions/{id}/{token}/callback"), Some(response))
            .await;
    });
    Ok(())
}
