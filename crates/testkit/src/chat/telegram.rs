//! The Bot API.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Ledger, Listening, Mishap, are_commands, bind, fits, items, listen};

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
}

impl FakeTelegram {
    pub const TOKEN: &str = "4242:telegram-test-token";

    pub async fn start() -> Self {
        let ((listener, address), shared) = (bind().await, Arc::new(Shared::default()));
        let app = Router::new().route("/{bot}/{method}", post(respond)).with_state(Arc::clone(&shared));
        Self {
            url: format!("http://{address}"),
            ledger: Arc::clone(&shared.ledger),
            shared,
            _listening: listen(listener, app),
        }
    }

    /// A person writes in a chat, which is a group if its id is negative. Gives the update.
    pub fn say(&self, chat: i64, person: u64, text: &str) -> Value {
        let id = self.shared.ids.fetch_add(1, Ordering::Relaxed);
        let message =
            json!({ "message_id": id, "date": 1, "chat": chat_of(chat), "from": user(person), "text": text });
        self.deliver(json!({ "message": message }))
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
    Json(body): Json<Value>,
) -> Reply {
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
        "sendMessage" => offence_in(&body),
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
    let chat = body["chat_id"].to_string();
    let mishap = (method == "sendMessage").then(|| shared.ledger.fate(&chat)).flatten();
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
