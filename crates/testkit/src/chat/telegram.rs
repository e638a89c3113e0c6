//! The Bot API.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Ledger, Listening, Mishap, are_commands, bind, fields, fits, items, listen};

const LARGEST_DOWNLOAD: usize = 20 << 20;
/// The most bytes of descriptions that Telegram is known to have taken.
const LARGEST_MENU: usize = 4021;
const LARGEST_UPLOAD: u64 = 50 << 20;

type Reply = (StatusCode, Json<Value>);

pub struct FakeTelegram {
    pub url: String,
    pub ledger: Arc<Ledger>,
    shared: Arc<Shared>,
    _listening: Listening,
}

#[derive(Default)]
struct Shared {
    ledger: Arc<Ledger>,
    /// Those that the bot has not confirmed.
    updates: watch::Sender<Vec<Value>>,
    polls: watch::Sender<u64>,
    ids: AtomicU64,
    /// A file's id is its place here.
    files: Mutex<Vec<Bytes>>,
}

impl FakeTelegram {
    pub const TOKEN: &str = "4242:telegram-test-token";

    pub async fn start() -> Self {
        let ((listener, address), shared) = (bind().await, Arc::new(Shared::default()));
        let app = Router::new()
            .route("/{bot}/{method}", post(respond))
            .route("/file/{bot}/documents/{id}", get(download))
            .with_state(Arc::clone(&shared));
        Self {
            url: format!("http://{address}"),
            ledger: Arc::clone(&shared.ledger),
            shared,
            _listening: listen(listener, app),
        }
    }

    /// A person writes in a chat, which is a group if its id is negative. Gives the update.
    pub fn say(&self, chat: i64, person: u64, text: &str) -> Value {
        self.send(chat, person, json!({ "text": text }))
    }

    /// The same for a message with these fields.
    pub fn send(&self, chat: i64, person: u64, fields: Value) -> Value {
        self.deliver(json!({ "message": self.compose(chat, person, fields) }))
    }

    /// A message that the bot is not sent, for others to reply to.
    pub fn compose(&self, chat: i64, person: u64, mut fields: Value) -> Value {
        fields["message_id"] = self.shared.ids.fetch_add(1, Ordering::Relaxed).into();
        (fields["date"], fields["chat"], fields["from"]) = (1.into(), chat_of(chat), user(person));
        fields
    }

    /// A document, a size of a photo or the like, with these further fields.
    pub fn file(&self, bytes: impl Into<Bytes>, mut fields: Value) -> Value {
        let (mut files, bytes) = (self.shared.files.lock(), bytes.into());
        (fields["file_id"], fields["file_size"]) = (files.len().to_string().into(), bytes.len().into());
        files.push(bytes);
        fields
    }

    /// A person's client sends this data for a button in a chat.
    pub fn press(&self, chat: i64, person: u64, data: &Value) {
        let message = json!({ "message_id": 1, "date": 1, "chat": chat_of(chat) });
        let query = json!({ "id": "q", "from": user(person), "chat_instance": "c", "message": message, "data": data });
        self.deliver(json!({ "callback_query": query }));
    }

    pub fn deliver(&self, mut update: Value) -> Value {
        update["update_id"] = self.shared.ids.fetch_add(1, Ordering::Relaxed).into();
        self.shared.updates.send_modify(|updates| updates.push(update.clone()));
        update
    }

    /// Returns once the bot has confirmed every update.
    pub async fn drained(&self) {
        crate::eventually("the updates to be confirmed", async || {
            self.shared.updates.borrow().is_empty().then_some(())
        })
        .await;
    }

    /// The bot's message with this number, from 1.
    pub async fn message(&self, number: usize) -> Value {
        self.ledger.call("sendMessage", number).await
    }
}

fn user(id: u64) -> Value {
    json!({ "id": id, "is_bot": false, "first_name": format!("User {id}") })
}

fn chat_of(id: i64) -> Value {
    json!({ "id": id, "type": if id < 0 { "supergroup" } else { "private" } })
}

fn success(result: Value) -> Reply {
    (StatusCode::OK, Json(json!({ "ok": true, "result": result })))
}

fn failure(code: u16, description: &str) -> Reply {
    let mut body = json!({ "ok": false, "error_code": code, "description": description });
    if code == 429 {
        body["parameters"] = json!({ "retry_after": 1 });
    }
    (StatusCode::from_u16(code).unwrap(), Json(body))
}

async fn respond(
    State(shared): State<Arc<Shared>>,
    Path((bot, method)): Path<(String, String)>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let body = fields(&headers, body).await;
    if bot.strip_prefix("bot") != Some(FakeTelegram::TOKEN) {
        return failure(401, "Unauthorized");
    }
    let offence = match method.as_str() {
        "getMe" => {
            return success(
                json!({ "id": 4242, "is_bot": true, "first_name": "Wire", "username": "wire_bot" }),
            );
        }
        "getUpdates" => return poll(&shared, &body).await,
        "getFile" => return locate(&shared, &body),
        "sendMessage" => offence_in(&body),
        "sendDocument" => match body["document"]["size"].as_u64() {
            None => Some("there is no document in the request"),
            Some(0) => Some("file must be non-empty"),
            Some(size) => (size > LARGEST_UPLOAD).then_some("the file is too large"),
        },
        "setMyCommands" if menu_bytes(&body) > LARGEST_MENU => Some("BOT_COMMANDS_TOO_MUCH"),
        "setMyCommands" => {
            (!are_commands(items(&body["commands"]), "command", "_", 256)).then_some("invalid commands")
        }
        "answerCallbackQuery" => (!fits(&body["text"], 200)).then_some("the answer is too long"),
        "sendChatAction" | "editMessageReplyMarkup" | "deleteMyCommands" => None,
        _ => Some("no such method"),
    };
    if let Some(offence) = offence {
        shared.ledger.offence(&format!("{method}: {offence}: {body}"));
        return failure(400, &format!("Bad Request: {offence}"));
    }
    let chat = body["chat_id"].to_string().replace('"', "");
    let mishap =
        matches!(&*method, "sendMessage" | "sendDocument").then(|| shared.ledger.fate(&chat)).flatten();
    match mishap {
        Some(Mishap::RateLimit) => return failure(429, "Too Many Requests: retry after 1"),
        Some(Mishap::Status(code)) => return failure(code, "Something is wrong"),
        _ => {}
    }
    let number = shared.ledger.note(&method, &body);
    if mishap.is_some() {
        std::future::pending::<()>().await;
    }
    success(json!({ "message_id": number }))
}

fn locate(shared: &Shared, request: &Value) -> Reply {
    shared.ledger.note("getFile", request);
    let id = request["file_id"].as_str().unwrap();
    match id.parse().ok().and_then(|place: usize| Some(shared.files.lock().get(place)?.len())) {
        None => failure(400, "Bad Request: invalid file_id"),
        Some(size) if size > LARGEST_DOWNLOAD => failure(400, "Bad Request: file is too big"),
        Some(size) => {
            success(json!({ "file_id": id, "file_size": size, "file_path": format!("documents/{id}") }))
        }
    }
}

async fn download(
    State(shared): State<Arc<Shared>>,
    Path((bot, id)): Path<(String, usize)>,
) -> Result<Bytes, Reply> {
    if bot.strip_prefix("bot") != Some(FakeTelegram::TOKEN) {
        return Err(failure(404, "Not Found"));
    }
    let mishap = shared.ledger.fate("");
    shared.ledger.note("download", &id.into());
    match mishap {
        Some(Mishap::NoAnswer) => std::future::pending().await,
        Some(Mishap::Status(code)) => Err(failure(code, "Something is wrong")),
        Some(Mishap::RateLimit) => Err(failure(429, "Too Many Requests: retry after 1")),
        None => Ok(shared.files.lock()[id].clone()),
    }
}

/// An offset confirms the updates before it, and a new poll ends the one that is waiting.
async fn poll(shared: &Shared, request: &Value) -> Reply {
    let offset = request["offset"].as_u64();
    shared.updates.send_modify(|updates| updates.retain(|update| update["update_id"].as_u64() >= offset));
    shared.polls.send_modify(|polls| *polls += 1);
    let (mut updates, mut polls) = (shared.updates.subscribe(), shared.polls.subscribe());
    tokio::select! {
        _ = async { drop(updates.wait_for(|updates| !updates.is_empty()).await) } => {}
        () = tokio::time::sleep(Duration::from_secs(request["timeout"].as_u64().unwrap_or(0))) => {}
        _ = polls.changed() => return failure(409, "Conflict: terminated by other getUpdates request"),
    }
    success(shared.updates.borrow().iter().take(100).cloned().collect())
}

fn offence_in(message: &Value) -> Option<&'static str> {
    let text: Vec<u16> = message["text"].as_str().unwrap_or_default().encode_utf16().collect();
    let entities = items(&message["entities"]);
    let span = |entity: &Value| {
        let [offset, length] = ["offset", "length"].map(|key| entity[key].as_u64().unwrap() as usize);
        offset..offset + length
    };
    let is_code = |entity: &&Value| entity["type"] == "code" || entity["type"] == "pre";
    let covering = |place: usize| entities.iter().filter(move |entity| span(entity).contains(&place));
    let is_word = |place: usize| {
        text.get(place).is_some_and(|unit| u8::try_from(*unit).is_ok_and(|c| c.is_ascii_alphanumeric()))
    };
    let mentions = (0..text.len()).any(|at| {
        text[at] == u16::from(b'@')
            && is_word(at + 1)
            && !is_word(at.wrapping_sub(1))
            && !covering(at).any(|it| is_code(&it))
    });
    let mut buttons = items(&message["reply_markup"]["inline_keyboard"]).iter().flat_map(items);
    let checks = [
        (!fits(&message["text"], 4096), "the text is empty or too long"),
        (!message["parse_mode"].is_null(), "markup is not expected"),
        (
            entities
                .iter()
                .any(|it| text.get(span(it)).is_none_or(|units| String::from_utf16(units).is_err())),
            "bad entity",
        ),
        (
            entities.iter().filter(is_code).any(|code| span(code).any(|at| covering(at).count() > 1)),
            "code is nested",
        ),
        (
            mentions
                || entities.iter().any(|it| it["url"].as_str().is_some_and(|url| url.starts_with("tg:"))),
            "it pings",
        ),
        (buttons.any(|button| button["callback_data"].as_str().unwrap().len() > 64), "BUTTON_DATA_INVALID"),
    ];
    checks.into_iter().find(|(broken, _)| *broken).map(|(_, offence)| offence)
}

fn menu_bytes(body: &Value) -> usize {
    items(&body["commands"]).iter().filter_map(|command| command["description"].as_str()).map(str::len).sum()
}
