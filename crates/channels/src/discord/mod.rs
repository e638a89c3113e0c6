//! Discord: the gateway for what comes in, and the HTTP API for what goes out.

mod attachments;
mod connection;
mod events;
mod gateway;
mod missed;
mod roles;
mod text;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH};
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};
use skillwire_store::RemoteFile;
use url::Url;

use crate::chat::buttons::Button;
use crate::chat::commands::Command;
use crate::chat::http::{Http, Reply, TRANSFER_PATIENCE};
use crate::chat::{Bot, Fault, Outgoing, Service, Text, Upload};

const API_URL: &str = "https://discord.com/api/v10";
/// For a preview Discord fetches the link, and with it whatever a model has put in the address.
const SUPPRESS_EMBEDS: u32 = 1 << 2;
const ACTION_ROW: u8 = 1;
const BUTTON: u8 = 2;
const SECONDARY_STYLE: u8 = 2;
const BUTTONS_IN_ROW: usize = 5;
const STRING_OPTION: u8 = 3;
const ATTACHMENT_OPTION: u8 = 11;
/// Discord shows everyone the same commands. So skills are the choices of this one, which it asks for as each
/// person types.
const RUN_COMMAND: &str = "run";

pub struct Discord {
    api: Api,
    id: String,
    username: String,
    application: String,
    gateway_url: String,
    /// Discord has refused the privileged intent that shows the bot every message on a server.
    content_refused: AtomicBool,
    roles: roles::Roles,
}

struct Api {
    http: Arc<Http>,
    base: String,
    token: String,
}

impl Api {
    async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Reply, Fault> {
        self.http.turn().await;
        self.call_now(method, path, body).await
    }

    async fn call_now(&self, method: Method, path: &str, body: Option<Value>) -> Result<Reply, Fault> {
        let request = self.request(method.clone(), path);
        let request = match body {
            Some(body) => request.json(&body),
            None if method == Method::POST => request.header(CONTENT_LENGTH, 0),
            None => request,
        };
        self.reply_to(request).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .client
            .request(method, format!("{}{path}", self.base))
            .header(AUTHORIZATION, format!("Bot {}", self.token))
    }

    async fn reply_to(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        let reply = self.http.send(request).await?;
        if reply.status.is_success() {
            return Ok(reply);
        }
        let fault = self.http.fault(&reply, &reply.body["message"], &reply.body["retry_after"]);
        if let Fault::Limited(pause) = fault
            && reply.body["global"] != false
        {
            self.http.hold_all(pause);
        }
        Err(fault)
    }

    /// Waits out rate limits, because starting over would meet the same ones.
    async fn get_patiently(&self, path: &str) -> Result<Value, Fault> {
        loop {
            match self.call(Method::GET, path, None).await {
                Err(Fault::Limited(pause)) => tokio::time::sleep(pause).await,
                reply => return Ok(reply?.body),
            }
        }
    }

    async fn get<const N: usize>(&self, path: &str, fields: [&str; N]) -> Result<[String; N], Fault> {
        let body = self.call(Method::GET, path, None).await?.body;
        if !fields.iter().all(|field| body[field].is_string()) {
            return Err(Fault::Unavailable(format!("the answer to {path} is not Discord's")));
        }
        Ok(fields.map(|field| body[field].as_str().unwrap_or_default().to_owned()))
    }
}

impl Service for Discord {
    type Part = String;

    const REQUESTS_PER_SECOND: u32 = 50;
    const TYPING_EVERY: Duration = Duration::from_secs(8);
    /// Discord promises "a few minutes".
    const REMEMBERS_NONCES: Duration = Duration::from_secs(120);
    const LONGEST_DESCRIPTION: usize = 100;
    const HYPHEN: &str = "-";
    const HAS_PERSONAL_MENUS: bool = false;
    const LARGEST_UPLOAD: u64 = 20 << 20;

    async fn connect(http: Arc<Http>, url: Option<&Url>, token: &str) -> Result<Self, Fault> {
        let api = Api {
            http,
            base: url.map_or(API_URL, Url::as_str).trim_end_matches('/').into(),
            token: token.into(),
        };
        let [id, username] = api.get("/users/@me", ["id", "username"]).await?;
        let [application] = api.get("/applications/@me", ["id"]).await?;
        let [gateway_url] = api.get("/gateway/bot", ["url"]).await?;
        Ok(Self {
            api,
            id,
            username,
            application,
            gateway_url,
            content_refused: AtomicBool::new(false),
            roles: roles::Roles::default(),
        })
    }

    fn account(&self) -> &str {
        &self.username
    }

    async fn listen(bot: &Arc<Bot<Self>>) -> Result<Infallible, Fault> {
        gateway::follow(bot).await
    }

    fn parts(text: Text<'_>) -> Vec<String> {
        text::parts(text)
    }

    async fn send(
        &self,
        Outgoing { chat, part, buttons, nonce }: Outgoing<'_, String>,
    ) -> Result<Duration, Fault> {
        let mut body = message(part, 0);
        body["components"] = rows(buttons);
        self.create_message(chat, body, nonce, |request, body| request.json(body)).await
    }

    async fn send_file(
        &self,
        chat: &str,
        Upload { name, part }: Upload,
        nonce: &str,
    ) -> Result<Duration, Fault> {
        let mut body = message("", 0);
        body["attachments"] = json!([{ "id": 0, "filename": name }]);
        let attach = |request: RequestBuilder, body: &Value| {
            let form = Form::new().text("payload_json", body.to_string());
            request.multipart(form.part("files[0]", part)).timeout(TRANSFER_PATIENCE)
        };
        self.create_message(chat, body, nonce, attach).await
    }

    async fn download(&self, chat: &str, origin: &str, file: &RemoteFile) -> Result<Response, Fault> {
        attachments::download(&self.api, chat, origin, &file.source).await
    }

    async fn show_typing(&self, chat: &str) -> Result<(), Fault> {
        self.api.call(Method::POST, &format!("/channels/{chat}/typing"), None).await.map(drop)
    }

    async fn register(&self, commands: &[Command], _: Option<&str>) -> Result<(), Fault> {
        let option = json!({ "type": STRING_OPTION, "name": "text", "description": "What to work on" });
        let command =
            |it: &Command| json!({ "name": it.name, "description": it.description, "options": [option] });
        let path = format!("/applications/{}/commands", self.application);
        let name = json!({
            "type": STRING_OPTION, "name": "name", "description": "What to run", "required": true, "autocomplete": true,
        });
        let file = json!({ "type": ATTACHMENT_OPTION, "name": "file", "description": "A file to work on" });
        let run = json!({ "name": RUN_COMMAND, "description": "Run a skill, command or pipeline", "options": [name, option, file] });
        let all = commands.iter().map(command).chain((!commands.is_empty()).then_some(run));
        self.api.call(Method::PUT, &path, Some(all.collect())).await.map(drop)
    }
}

impl Discord {
    /// `attach` gives the request its body, from the message's JSON. Gives the pause before the chat's next message.
    async fn create_message(
        &self,
        chat: &str,
        mut body: Value,
        nonce: &str,
        attach: impl FnOnce(RequestBuilder, &Value) -> RequestBuilder,
    ) -> Result<Duration, Fault> {
        (body["nonce"], body["enforce_nonce"]) = (nonce.into(), true.into());
        let request = self.api.request(Method::POST, &format!("/channels/{chat}/messages"));
        let reply = self.api.reply_to(attach(request, &body)).await?;
        let exhausted = reply.headers.get("x-ratelimit-remaining").is_some_and(|remaining| remaining == "0");
        Ok(reply.seconds("x-ratelimit-reset-after").filter(|_| exhausted).unwrap_or_default())
    }
}

/// A message that pings nobody, whatever it says.
fn message(content: &str, flags: u32) -> Value {
    json!({ "content": content, "allowed_mentions": { "parse": [] }, "flags": SUPPRESS_EMBEDS | flags })
}

fn rows(buttons: &[Button]) -> Value {
    let button = |it: &Button| json!({ "type": BUTTON, "style": SECONDARY_STYLE, "label": it.label, "custom_id": it.data });
    let row = |buttons: &[Button]| json!({ "type": ACTION_ROW, "components": buttons.iter().map(button).collect::<Value>() });
    buttons.chunks(BUTTONS_IN_ROW).map(row).collect()
}
