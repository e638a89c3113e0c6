//! Telegram's Bot API, with long polling.

mod media;
mod menu;
mod rich;
mod updates;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use reqwest::multipart::Form;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_store::RemoteFile;
use url::Url;

use crate::chat::buttons::Button;
use crate::chat::commands::Command;
use crate::chat::http::{Http, TRANSFER_PATIENCE};
use crate::chat::{Bot, Fault, Outgoing, Service, Text, Upload};

const API_URL: &str = "https://api.telegram.org";
/// Telegram asks for at most one message a second in a chat, and twenty a minute in a group.
const PAUSE_IN_CHAT: Duration = Duration::from_secs(1);
const PAUSE_IN_GROUP: Duration = Duration::from_secs(3);

pub struct Telegram {
    api: Api,
    id: u64,
    username: String,
}

struct Api {
    http: Arc<Http>,
    /// It holds the token.
    base: String,
    /// Where files are downloaded. It holds the token too.
    files: String,
}

/// A chat is written as its id, or as `ID/TOPIC` for a topic in a forum.
pub fn chat_and_topic(chat: &str) -> Option<(i64, Option<i32>)> {
    match chat.split_once('/') {
        Some((id, topic)) => Some((id.parse().ok()?, Some(topic.parse().ok()?))),
        None => Some((chat.parse().ok()?, None)),
    }
}

fn destination(chat: &str) -> Result<(i64, Option<i32>), Fault> {
    chat_and_topic(chat).ok_or_else(|| Fault::Refused("that is not the id of a Telegram chat".into()))
}

fn pause_after_message(chat: i64) -> Duration {
    if chat < 0 { PAUSE_IN_GROUP } else { PAUSE_IN_CHAT }
}

impl Api {
    async fn call(&self, method: &str, parameters: Value) -> Result<Value, Fault> {
        self.http.turn().await;
        self.call_now(method, parameters).await
    }

    /// Parameters that are null are left out.
    async fn call_now(&self, method: &str, mut parameters: Value) -> Result<Value, Fault> {
        if let Value::Object(parameters) = &mut parameters {
            parameters.retain(|_, value| !value.is_null());
        }
        self.result_of(self.request(method).json(&parameters)).await
    }

    fn request(&self, method: &str) -> RequestBuilder {
        self.http.client.post(format!("{}/{method}", self.base))
    }

    async fn result_of(&self, request: RequestBuilder) -> Result<Value, Fault> {
        let mut reply = self.http.send(request).await?;
        if reply.body["ok"] == true {
            Ok(reply.body["result"].take())
        } else if reply.status == StatusCode::NOT_FOUND && reply.body["ok"] == false {
            // The answer to a token of the wrong shape.
            Err(Fault::Unauthorized)
        } else {
            Err(self.http.fault(&reply, &reply.body["description"], &reply.body["parameters"]["retry_after"]))
        }
    }
}

impl Service for Telegram {
    type Part = rich::Part;

    const REQUESTS_PER_SECOND: u32 = 30;
    const TYPING_EVERY: Duration = Duration::from_secs(4);
    const REMEMBERS_NONCES: Duration = Duration::ZERO;
    const LONGEST_DESCRIPTION: usize = 256;
    const HYPHEN: &str = "_";
    const HAS_PERSONAL_MENUS: bool = true;
    const LARGEST_UPLOAD: u64 = 50 << 20;

    async fn connect(http: Arc<Http>, url: Option<&Url>, token: &str) -> Result<Self, Fault> {
        let url = url.map_or(API_URL, Url::as_str).trim_end_matches('/');
        let api = Api { http, base: format!("{url}/bot{token}"), files: format!("{url}/file/bot{token}") };
        let me = updates::User::deserialize(&api.call("getMe", json!({})).await?)
            .map_err(|_| Fault::Unavailable("the answer to getMe is not Telegram's".into()))?;
        Ok(Self { api, id: me.id, username: me.username.unwrap_or(me.first_name) })
    }

    fn account(&self) -> &str {
        &self.username
    }

    async fn listen(bot: &Arc<Bot<Self>>) -> Result<Infallible, Fault> {
        updates::poll(bot).await
    }

    fn parts(text: Text<'_>) -> Vec<rich::Part> {
        rich::parts(text)
    }

    async fn send(
        &self,
        Outgoing { chat, part, buttons, .. }: Outgoing<'_, rich::Part>,
    ) -> Result<Duration, Fault> {
        let (id, topic) = destination(chat)?;
        let message = |entities: Vec<&rich::Entity>| {
            json!({
                "chat_id": id,
                "message_thread_id": topic,
                "text": part.text,
                "entities": entities,
                // For a preview Telegram fetches the link, and with it whatever a model has put in the address.
                "link_preview_options": { "is_disabled": true },
                "reply_markup": (!buttons.is_empty()).then(|| keyboard(buttons)),
            })
        };
        let mut sent = self.api.call_now("sendMessage", message(part.entities.iter().collect())).await;
        // Telegram refuses a whole message over one link that it does not like.
        if matches!(sent, Err(Fault::Refused(_))) && part.entities.iter().any(|entity| entity.url.is_some()) {
            let unlinked = part.entities.iter().filter(|entity| entity.url.is_none()).collect();
            sent = self.api.call("sendMessage", message(unlinked)).await;
        }
        sent.map(|_| pause_after_message(id))
    }

    /// Images go as documents too, because Telegram would scale and compress a photo.
    async fn send_file(&self, chat: &str, file: Upload, _: &str) -> Result<Duration, Fault> {
        let (id, topic) = destination(chat)?;
        let mut form = Form::new().text("chat_id", id.to_string());
        if let Some(topic) = topic {
            form = form.text("message_thread_id", topic.to_string());
        }
        let request = self.api.request("sendDocument").multipart(form.part("document", file.part));
        self.api.result_of(request.timeout(TRANSFER_PATIENCE)).await.map(|_| pause_after_message(id))
    }

    async fn download(&self, _: &str, _: &str, file: &RemoteFile) -> Result<Response, Fault> {
        let found = match self.api.call("getFile", json!({ "file_id": file.source })).await {
            Err(Fault::Refused(cause)) if cause.contains("file is too big") => {
                return Err(Fault::Refused("Telegram lets a bot download at most 20 MiB".into()));
            }
            found => found?,
        };
        let path = found["file_path"]
            .as_str()
            .ok_or_else(|| Fault::Refused("Telegram gives no path for it".into()))?;
        self.api.http.download(&format!("{}/{path}", self.api.files)).await
    }

    async fn show_typing(&self, chat: &str) -> Result<(), Fault> {
        let (id, topic) = destination(chat)?;
        let action = json!({ "chat_id": id, "message_thread_id": topic, "action": "typing" });
        self.api.call("sendChatAction", action).await.map(drop)
    }

    async fn register(&self, commands: &[Command], person: Option<&str>) -> Result<(), Fault> {
        // A person's id is also that of their chat with the bot.
        let chat = person.map(destination).transpose()?;
        let scope = chat.map(|(id, _)| json!({ "type": "chat", "chat_id": id }));
        if commands.is_empty() {
            return self.api.call("deleteMyCommands", json!({ "scope": scope })).await.map(drop);
        }
        menu::set(&self.api, commands, scope).await
    }
}

fn keyboard(buttons: &[Button]) -> Value {
    let button = |it: &Button| json!({ "text": it.label, "callback_data": it.data });
    let rows: Value = buttons.chunks(2).map(|row| row.iter().map(button).collect::<Value>()).collect();
    json!({ "inline_keyboard": rows })
}
