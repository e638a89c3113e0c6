//! Telegram and Discord on loopback, with the limits and errors that their documentation gives.

mod discord;
mod gateway;
mod telegram;

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::HeaderMap;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub use discord::FakeDiscord;
pub use gateway::Upset;
pub use telegram::FakeTelegram;

use crate::eventually;

/// What happens to the next message that the bot sends, or to its next download from Telegram.
pub enum Mishap {
    /// It is refused with a 429, for a second.
    RateLimit,
    /// It is refused with this status.
    Status(u16),
    /// It arrives, and the bot never hears so.
    NoAnswer,
}

/// What the bot has done.
#[derive(Default)]
pub struct Ledger(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    calls: Vec<(String, Value)>,
    offences: Vec<String>,
    mishaps: VecDeque<Mishap>,
    barred_until: HashMap<String, Instant>,
}

impl Ledger {
    /// The bodies of the calls of one kind that were accepted.
    pub fn calls(&self, kind: &str) -> Vec<Value> {
        self.0.lock().calls.iter().filter(|(name, _)| name == kind).map(|(_, body)| body.clone()).collect()
    }

    /// The call of this kind with this number, from 1, once it has come.
    pub async fn call(&self, kind: &str, number: usize) -> Value {
        eventually(&format!("{kind} number {number}"), async || {
            self.assert_no_offence();
            self.calls(kind).into_iter().nth(number - 1)
        })
        .await
    }

    pub fn upcoming(&self, mishap: Mishap) {
        self.0.lock().mishaps.push_back(mishap);
    }

    /// The bot has broken no limit, pinged nobody, and waited whenever it was told to.
    pub fn assert_no_offence(&self) {
        let offences = self.0.lock().offences.clone();
        assert!(offences.is_empty(), "{offences:#?}");
    }

    fn note(&self, kind: &str, body: &Value) -> usize {
        let calls = &mut self.0.lock().calls;
        calls.push((kind.into(), body.clone()));
        calls.len()
    }

    fn offence(&self, what: &str) {
        self.0.lock().offences.push(what.into());
    }

    fn bar(&self, chat: &str, pause: Duration) {
        self.0.lock().barred_until.insert(chat.into(), Instant::now() + pause);
    }

    /// What is to happen to a message to this chat.
    fn fate(&self, chat: &str) -> Option<Mishap> {
        if self.0.lock().barred_until.get(chat).is_some_and(|until| Instant::now() < *until) {
            self.offence("a message came before the rate limit was over");
        }
        let mishap = self.0.lock().mishaps.pop_front();
        if let Some(Mishap::RateLimit) = mishap {
            self.bar(chat, Duration::from_secs(1));
        }
        mishap
    }
}

/// Stops listening when dropped.
struct Listening(JoinHandle<()>);

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn bind() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

fn listen(listener: TcpListener, app: axum::Router) -> Listening {
    Listening(tokio::spawn(async move {
        axum::serve(listener, app.layer(axum::extract::DefaultBodyLimit::disable())).await.unwrap()
    }))
}

/// A request's JSON, or the fields of its form. There a file is its `name`, its `size`, and its start as `text`.
async fn fields(headers: &HeaderMap, body: Bytes) -> Value {
    let content_type = headers.get("content-type").map_or("", |value| value.to_str().unwrap());
    let Ok(boundary) = multer::parse_boundary(content_type) else {
        return serde_json::from_slice(&body).unwrap_or_default();
    };
    let mut form = multer::Multipart::new(futures_util::stream::iter([std::io::Result::Ok(body)]), boundary);
    let mut fields = json!({});
    while let Some(field) = form.next_field().await.unwrap() {
        let (key, name) = (field.name().unwrap().to_owned(), field.file_name().map(str::to_owned));
        let bytes = field.bytes().await.unwrap();
        fields[key] = match name {
            Some(name) => {
                json!({ "name": name, "size": bytes.len(), "text": String::from_utf8_lossy(&bytes[..bytes.len().min(100)]) })
            }
            None => std::str::from_utf8(&bytes).unwrap().into(),
        };
    }
    fields
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Whether it is a text of 1 to `most` UTF-16 units that is not blank.
fn fits(text: &Value, most: usize) -> bool {
    text.as_str().is_some_and(|text| !text.trim().is_empty() && text.encode_utf16().count() <= most)
}

/// Whether there are at most 100, each with a name of its own that is lower case, digits and these marks.
fn are_commands(commands: &[Value], key: &str, marks: &str, longest_description: usize) -> bool {
    let names: std::collections::HashSet<&str> =
        commands.iter().filter_map(|command| command[key].as_str()).collect();
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || marks.contains(c);
    commands.len() <= 100
        && names.len() == commands.len()
        && names.iter().all(|name| (1..=32).contains(&name.len()) && name.chars().all(is_legal))
        && commands.iter().all(|command| fits(&command["description"], longest_description))
}
