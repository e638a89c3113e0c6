//! Discord's HTTP API.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use axum::body::Bytes;
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::gateway::{Gateway, Upset};
use super::{Ledger, Listening, Mishap, are_commands, bind, fields, fits, items, listen};

/// A chat's bucket holds this many messages, and fills again after the pause.
const BUCKET: usize = 3;
const BUCKET_PAUSE: Duration = Duration::from_millis(300);
const LARGEST_UPLOAD: u64 = 20 << 20;

pub struct FakeDiscord {
    pub url: String,
    pub ledger: Arc<Ledger>,
    shared: Arc<Shared>,
    _listening: Listening,
}

struct Shared {
    gateway: Gateway,
    ids: AtomicU64,
    /// What people have written, oldest first, as the HTTP API gives it.
    history: Mutex<Vec<Value>>,
    sent: Mutex<HashMap<String, usize>>,
    /// An attachment's id is its place here.
    files: Mutex<Vec<Bytes>>,
}

impl FakeDiscord {
    /// The bot's own role. 50 is an ordinary one, and 51 another bot's.
    pub const ROLE: &str = "52";
    pub const TOKEN: &str = "discord.test.token";
    pub const ID: &str = "900";
    /// A file of this name is refused, as all are where the bot may not attach files.
    pub const REFUSED_FILE: &str = "refused.txt";

    /// `content_intent`: the bot has been granted the privileged intent.
    pub async fn start(content_intent: bool) -> Self {
        let ((listener, address), ledger) = (bind().await, Arc::new(Ledger::default()));
        let gateway = Gateway::new(format!("ws://{address}"), Arc::clone(&ledger), content_intent);
        let shared = Arc::new(Shared {
            gateway,
            ids: 0.into(),
            history: Mutex::default(),
            sent: Mutex::default(),
            files: Mutex::default(),
        });
        let connect = async |State(shared): State<Arc<Shared>>, upgrade: WebSocketUpgrade| {
            upgrade.on_upgrade(async move |socket| shared.gateway.serve(socket).await.unwrap_or_default())
        };
        let app = Router::new()
            .route("/", get(connect))
            .route("/resume/", get(connect))
            .route("/attachments/{id}", get(download))
            .fallback(respond);
        let _listening = listen(listener, app.with_state(Arc::clone(&shared)));
        Self { url: format!("http://{address}/api/v10"), ledger, shared, _listening }
    }

    /// A person writes in a chat, which is on a server if its id is 100 or more.
    pub fn say(&self, chat: u64, person: u64, text: &str) {
        self.send(chat, person, text, json!({}));
    }

    /// The same for a message with these further fields.
    pub fn send(&self, chat: u64, person: u64, text: &str, mut fields: Value) {
        let mentions = Vec::from_iter(text.contains(&format!("<@{}>", Self::ID)).then(|| user(Self::ID)));
        let roles = text.split("<@&").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        fields["mention_roles"] = roles.collect();
        fields["type"] = if fields["referenced_message"].is_null() { 0 } else { 19 }.into();
        (fields["author"], fields["content"], fields["mentions"]) =
            (user(person), text.into(), mentions.into());
        self.dispatch("MESSAGE_CREATE", chat, fields);
    }

    /// An attachment. If its address has expired, only a message that is fetched anew has one that works.
    pub fn attachment(&self, name: &str, bytes: impl Into<Bytes>, has_expired: bool) -> Value {
        let (mut files, bytes) = (self.shared.files.lock(), bytes.into());
        let (id, size) = (files.len(), bytes.len());
        files.push(bytes);
        let signature = if has_expired { "expired" } else { "valid" };
        let url = format!("{}/attachments/{id}?hm={signature}", self.url.trim_end_matches("/api/v10"));
        json!({ "id": id.to_string(), "filename": name, "size": size, "url": url })
    }

    /// `/run NAME` with a file.
    pub fn run_on(&self, chat: u64, person: u64, name: &str, attachment: &Value) {
        let id = attachment["id"].as_str().unwrap();
        let options = json!([{ "name": "name", "type": 3, "value": name }, { "name": "file", "type": 11, "value": id }]);
        let resolved = json!({ "attachments": { id: attachment } });
        self.interact(2, chat, person, json!({ "name": "run", "options": options, "resolved": resolved }));
    }

    pub fn command(&self, chat: u64, person: u64, name: &str, text: &str) {
        self.interact(
            2,
            chat,
            person,
            json!({ "name": name, "options": [{ "name": "text", "type": 3, "value": text }] }),
        );
    }

    /// `/run NAME TEXT`.
    pub fn run(&self, chat: u64, person: u64, name: &str, text: &str) {
        let options = json!([{ "name": "name", "type": 3, "value": name }, { "name": "text", "type": 3, "value": text }]);
        self.interact(2, chat, person, json!({ "name": "run", "options": options }));
    }

    /// Asks for the choices that go with the start of a name after `/run`.
    pub fn complete(&self, chat: u64, person: u64, typed: &str) {
        let options = json!([{ "name": "name", "type": 3, "value": typed, "focused": true }]);
        self.interact(4, chat, person, json!({ "name": "run", "options": options }));
    }

    pub fn press(&self, chat: u64, person: u64, custom_id: &Value) {
        self.interact(3, chat, person, json!({ "component_type": 2, "custom_id": custom_id }));
    }

    /// What happens some minutes after the bot has gone.
    pub fn end_session(&self) {
        self.shared.gateway.forget_session();
    }

    pub fn upset(&self, upset: Upset) {
        self.shared.gateway.upset(upset);
    }

    /// The bot's message with this number, from 1, with its chat as `channel_id`.
    pub async fn message(&self, number: usize) -> Value {
        self.ledger.call("message", number).await
    }

    fn interact(&self, kind: u8, chat: u64, person: u64, data: Value) {
        let (key, who) =
            if chat >= 100 { ("member", json!({ "user": user(person) })) } else { ("user", user(person)) };
        self.dispatch(
            "INTERACTION_CREATE",
            chat,
            json!({ "type": kind, "token": "t", key: who, "data": data }),
        );
    }

    fn dispatch(&self, kind: &str, chat: u64, mut event: Value) {
        let since_2015 = UNIX_EPOCH.elapsed().unwrap().as_millis() as u64 - 1_420_070_400_000;
        event["id"] =
            ((since_2015 << 22) + self.shared.ids.fetch_add(1, Ordering::Relaxed)).to_string().into();
        event["channel_id"] = chat.to_string().into();
        if kind == "MESSAGE_CREATE" {
            self.shared.history.lock().push(event.clone());
        }
        if chat >= 100 {
            event["guild_id"] = "5".into();
        }
        self.shared.gateway.dispatch(kind, event);
    }
}

fn user(id: impl ToString) -> Value {
    json!({ "id": id.to_string(), "username": format!("user{}", id.to_string()) })
}

fn failure(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({ "message": message, "code": 0 }))).into_response()
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    if headers["authorization"] != format!("Bot {}", FakeDiscord::TOKEN) {
        return failure(401, "401: Unauthorized");
    }
    let (ledger, mut body) = (&shared.gateway.ledger, with_file(fields(&headers, body).await));
    let path: Vec<&str> = uri.path().trim_start_matches("/api/v10/").split('/').collect();
    let (kind, valid) = match (method.as_str(), path.as_slice()) {
        ("GET", ["users", "@me"]) => return Json(user(FakeDiscord::ID)).into_response(),
        ("GET", ["applications", "@me"]) => return Json(json!({ "id": "77" })).into_response(),
        ("GET", ["gateway", "bot"]) => {
            return Json(json!({ "url": shared.gateway.url, "shards": 1 })).into_response();
        }
        ("GET", ["guilds", "5", "roles"]) => {
            let roles = json!([
                { "id": "50" },
                { "id": "51", "tags": { "bot_id": "1" } },
                { "id": FakeDiscord::ROLE, "tags": { "bot_id": FakeDiscord::ID.to_string() } },
            ]);
            return Json(roles).into_response();
        }
        ("GET", ["channels", chat]) => {
            let is_on_server = chat.parse::<u64>().unwrap() >= 100;
            let channel =
                if is_on_server { json!({ "type": 0, "guild_id": "5" }) } else { json!({ "type": 1 }) };
            return Json(channel).into_response();
        }
        ("GET", ["channels", chat, "messages"]) => return history(&shared, chat, uri.query().unwrap()),
        ("GET", ["channels", _, "messages", id]) => {
            let found =
                shared.history.lock().iter().find(|message| message["id"] == *id).map(Value::to_string);
            return found.map_or_else(
                || failure(404, "Unknown Message"),
                |message| message.replace("hm=expired", "hm=valid").into_response(),
            );
        }
        ("PUT", ["applications", "77", "commands"]) => {
            ("commands", are_commands(items(&body), "name", "-_", 100))
        }
        ("POST", ["channels", _, "typing"]) => ("typing", headers.contains_key("content-length")),
        ("POST", ["channels", chat, "messages"]) if is_message(&body) && fits(&body["nonce"], 25) => {
            body["channel_id"] = (*chat).into();
            return create_message(&shared, chat, &body).await;
        }
        ("POST", ["interactions", _, "t", "callback"]) => (
            "callback",
            if body["type"] == 7 {
                are_rows(&body["data"])
            } else if body["type"] == 8 {
                let choices = items(&body["data"]["choices"]);
                choices.len() <= 25 && choices.iter().all(|choice| fits(&choice["name"], 100))
            } else {
                body["type"] == 4 && is_message(&body["data"])
            },
        ),
        _ => ("", false),
    };
    if !valid {
        ledger.offence(&format!("{method} {uri}: {body}"));
        return failure(400, "Invalid Form Body");
    }
    ledger.note(kind, &body);
    StatusCode::NO_CONTENT.into_response()
}

/// The message in a form's `payload_json`, with the form's first file as `file`.
fn with_file(mut fields: Value) -> Value {
    let Some(payload) = fields["payload_json"].as_str() else { return fields };
    let mut message: Value = serde_json::from_str(payload).unwrap();
    message["file"] = fields["files[0]"].take();
    message
}

async fn download(
    State(shared): State<Arc<Shared>>,
    Path(id): Path<usize>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    if headers.contains_key("authorization") {
        shared.gateway.ledger.offence("the token went to the host of the files");
    }
    shared.gateway.ledger.note("download", &id.into());
    if uri.query() != Some("hm=valid") {
        return (StatusCode::NOT_FOUND, "This content is no longer available.").into_response();
    }
    shared.files.lock()[id].clone().into_response()
}

/// The oldest messages after an id, newest first.
fn history(shared: &Shared, chat: &str, query: &str) -> Response {
    let number = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse::<u64>().ok());
    let (Some(after), Some(limit @ 1..=100)) = (number("after="), number("limit=")) else {
        return failure(400, "Invalid Form Body");
    };
    let is_wanted = |message: &&Value| {
        message["channel_id"] == chat && message["id"].as_str().unwrap().parse::<u64>().unwrap() > after
    };
    let mut page: Vec<Value> =
        shared.history.lock().iter().filter(is_wanted).take(limit as usize).cloned().collect();
    page.reverse();
    Json(page).into_response()
}

async fn create_message(shared: &Shared, chat: &str, body: &Value) -> Response {
    let ledger = &shared.gateway.ledger;
    if body["file"]["name"] == FakeDiscord::REFUSED_FILE {
        return failure(403, "Missing Permissions");
    }
    let mishap = ledger.fate(chat);
    match mishap {
        Some(Mishap::RateLimit) => {
            let body =
                json!({ "message": "You are being rate limited.", "retry_after": 1.0, "global": false });
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")], Json(body)).into_response();
        }
        Some(Mishap::Status(status)) => return failure(status, "Something is wrong"),
        _ => {}
    }
    let repeats = body["enforce_nonce"] == true
        && ledger.calls("message").iter().any(|it| it["nonce"] == body["nonce"]);
    ledger.note(if repeats { "repeat" } else { "message" }, body);
    if mishap.is_some() {
        std::future::pending::<()>().await;
    }
    let used = *shared.sent.lock().entry(chat.into()).and_modify(|count| *count += 1).or_insert(1);
    let remaining = BUCKET - 1 - (used - 1) % BUCKET;
    if remaining == 0 {
        ledger.bar(chat, BUCKET_PAUSE);
    }
    let reset_after = BUCKET_PAUSE.as_secs_f64().to_string();
    ([("x-ratelimit-remaining", remaining.to_string()), ("x-ratelimit-reset-after", reset_after)], Json(body))
        .into_response()
}

/// Without an empty `parse`, every mention in the text would ping.
fn is_message(body: &Value) -> bool {
    let has_file = body["file"]["size"].as_u64().is_some_and(|size| size <= LARGEST_UPLOAD)
        && body["attachments"][0]["id"] == 0;
    (if body["file"].is_null() { fits(&body["content"], 2000) } else { has_file })
        && body["allowed_mentions"] == json!({ "parse": [] })
        && are_rows(body)
}

fn are_rows(body: &Value) -> bool {
    let is_button = |button: &Value| fits(&button["label"], 80) && fits(&button["custom_id"], 100);
    let is_row = |row: &[Value]| (1..=5).contains(&row.len()) && row.iter().all(is_button);
    items(&body["components"]).len() <= 5
        && items(&body["components"]).iter().all(|row| is_row(items(&row["components"])))
}
