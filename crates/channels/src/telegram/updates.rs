//! Polls Telegram for updates, and passes messages and button presses to the bot.

use std::convert::Infallible;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use skillwire_protocol::BotState;
use skillwire_store::{Album, ChatMessage, Quote};

use super::media::Media;
use super::{Telegram, keyboard};
use crate::chat::buttons::Pressed;
use crate::chat::{Bot, Fault, Incoming, Sender};

const LONG_POLL_SECONDS: u32 = 30;

// The Bot API's types of the same names, with only the fields that are read.

#[derive(Deserialize)]
pub struct User {
    pub id: u64,
    is_bot: bool,
    pub first_name: String,
    last_name: Option<String>,
    pub username: Option<String>,
}

#[derive(Deserialize)]
struct Chat {
    id: i64,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Message {
    message_id: i64,
    message_thread_id: Option<i32>,
    is_topic_message: Option<bool>,
    chat: Chat,
    from: Option<User>,
    sender_chat: Option<IgnoredAny>,
    reply_to_message: Option<Box<Message>>,
    text: Option<String>,
    caption: Option<String>,
    media_group_id: Option<String>,
    /// The words that the person has picked out of the message that they reply to.
    quote: Option<TextQuote>,
    /// The file of a message in another chat that this one replies to.
    external_reply: Option<Media>,
    #[serde(flatten)]
    media: Media,
}

#[derive(Deserialize)]
struct TextQuote {
    text: String,
}

#[derive(Deserialize)]
struct CallbackQuery {
    id: String,
    from: User,
    message: Option<Message>,
    data: Option<String>,
}

/// Asking for the updates from an offset on tells Telegram to forget those before it. By then they are stored.
pub async fn poll(bot: &Arc<Bot<Telegram>>) -> Result<Infallible, Fault> {
    let mut offset = None;
    // The first poll does not wait, so that it shows at once whether the bot is connected.
    let mut timeout = None;
    loop {
        // After a quiet week Telegram picks the next id at random, so an offset is used only once.
        let request = json!({ "offset": offset.take(), "timeout": timeout, "allowed_updates": ["message", "callback_query"] });
        let updates = bot.service.api.call("getUpdates", request).await?;
        if timeout.replace(LONG_POLL_SECONDS).is_none() {
            bot.post.status.set(BotState::Connected, None);
        }
        // Read one by one, so that an update of a new shape holds up no other.
        for update in updates.as_array().into_iter().flatten() {
            if let Ok(message) = Message::deserialize(&update["message"]) {
                if let Some(incoming) = bot.service.incoming(&message) {
                    bot.accept(incoming).await?;
                }
            } else if let Ok(query) = CallbackQuery::deserialize(&update["callback_query"]) {
                press(bot, query).await?;
            } else {
                tracing::debug!(target: "channels", "{}: cannot read update {}", bot.post.name, update["update_id"]);
            }
            offset = update["update_id"].as_i64().map(|id| id.saturating_add(1));
        }
    }
}

fn chat_of(message: &Message) -> String {
    match message.message_thread_id.filter(|_| message.is_topic_message == Some(true)) {
        Some(topic) => format!("{}/{topic}", message.chat.id),
        None => message.chat.id.to_string(),
    }
}

impl Message {
    fn written(&self) -> Option<&str> {
        self.text.as_deref().or(self.caption.as_deref())
    }

    /// In a forum every message replies to the one that opened its topic, which has neither text nor file.
    fn quoted(&self) -> Option<Quote> {
        let earlier = self.reply_to_message.as_deref();
        let picked = self.quote.as_ref().map(|quote| quote.text.as_str());
        let text = picked.or_else(|| earlier?.written()).unwrap_or_default().to_owned();
        let files = match (earlier, &self.external_reply) {
            (Some(earlier), _) => earlier.media.files(earlier.message_id),
            (None, Some(media)) => media.files(self.message_id),
            (None, None) => Vec::new(),
        };
        let author = earlier.and_then(|earlier| Some(earlier.from.as_ref()?.first_name.clone()));
        (!text.is_empty() || !files.is_empty()).then_some(Quote { author, text, files })
    }
}

impl Telegram {
    /// In a group, only a command, a mention or a reply to the bot is meant for it.
    fn incoming(&self, message: &Message) -> Option<Incoming> {
        // What is sent in a group's or channel's name has a stand-in as its sender, the same for everyone.
        let from = message.from.as_ref().filter(|from| !from.is_bot && message.sender_chat.is_none())?;
        let files = message.media.files(message.message_id);
        let written = message.written().or((!files.is_empty()).then_some(""))?;
        let (text, is_named) = without_name(written.trim(), &self.username)?;
        let answered = message.reply_to_message.as_ref().and_then(|earlier| earlier.from.as_ref());
        let is_meant = message.chat.kind == "private"
            || is_named
            || text.starts_with(['/', '!'])
            || answered.is_some_and(|author| author.id == self.id);
        let handle = from.username.as_ref().map(|name| format!("@{name}"));
        let name = [Some(from.first_name.clone()), from.last_name.clone(), handle].into_iter().flatten();
        let album = message.media_group_id.clone().map(|id| Album { id, is_addressed: is_meant });
        (is_meant || album.is_some()).then(|| Incoming {
            origin: format!("{}:{}:{}", self.id, message.chat.id, message.message_id),
            chat: chat_of(message),
            sender: Sender { id: from.id.to_string(), name: name.collect::<Vec<_>>().join(" ") },
            message: ChatMessage { text, files, quote: message.quoted(), album },
        })
    }
}

/// The text without a leading `@bot` or the `@bot` of `/name@bot`, and whether it names the bot. `None` for a
/// command to another bot.
fn without_name(text: &str, username: &str) -> Option<(String, bool)> {
    let (first, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let is_own =
        |name: &str| name.trim_end_matches(|c: char| c.is_ascii_punctuation()).eq_ignore_ascii_case(username);
    Some(match first.split_once('@') {
        Some((command, name)) if command.starts_with('/') => {
            (is_own(name).then(|| format!("{command}{rest}"))?, true)
        }
        Some(("", name)) if is_own(name) => (rest.trim_start().to_owned(), true),
        _ => (text.to_owned(), text.split_whitespace().filter_map(|word| word.strip_prefix('@')).any(is_own)),
    })
}

async fn press(bot: &Arc<Bot<Telegram>>, query: CallbackQuery) -> Result<(), Fault> {
    let Some(message) = query.message else { return Ok(()) };
    let pressed =
        bot.press(&chat_of(&message), &query.from.id.to_string(), &query.data.unwrap_or_default()).await?;
    let bot = Arc::clone(bot);
    // The decision stands whether or not these two arrive.
    tokio::spawn(async move {
        let answer = json!({ "callback_query_id": query.id, "text": pressed.text() });
        let _ = bot.service.api.call("answerCallbackQuery", answer).await;
        if let Pressed::Settled(_) = pressed {
            let edit = json!({ "chat_id": message.chat.id, "message_id": message.message_id, "reply_markup": keyboard(&[]) });
            let _ = bot.service.api.call("editMessageReplyMarkup", edit).await;
        }
    });
    Ok(())
}
