//! A request as the model saw it.

use std::net::SocketAddr;

use axum::http::HeaderMap;
use serde_json::Value;

/// The accessors read both wire formats.
#[derive(Debug, Clone)]
pub struct Recorded {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
    /// The client's end of the connection.
    pub peer: SocketAddr,
}

impl Recorded {
    pub fn system(&self) -> String {
        let first = self.contents("system").next();
        text(first.unwrap_or(&self.body["system"]))
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        items(&self.body["tools"]).map(|tool| text(&tool.get("function").unwrap_or(tool)["name"])).collect()
    }

    /// The last message with the user's role, without its preface.
    pub fn last_user(&self) -> String {
        self.last_message().1
    }

    /// What goes before that message: the shortlist, and loaded context and memory.
    pub fn preface(&self) -> String {
        self.last_message().0
    }

    fn last_message(&self) -> (String, String) {
        let whole =
            self.contents("user").map(text).filter(|text| !text.is_empty()).last().unwrap_or_default();
        match whole.split_once("</skillwire-context>\n") {
            Some((preface, message)) => {
                (preface.into(), message.strip_prefix('\n').unwrap_or(message).into())
            }
            None => (String::new(), whole),
        }
    }

    /// Whether the text is anywhere in the request.
    pub fn has(&self, part: &str) -> bool {
        let quoted = Value::from(part).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }

    /// It asks for a summary of the conversation.
    pub fn is_for_summary(&self) -> bool {
        self.system().starts_with("Summarise the conversation")
    }

    /// Oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        let blocks = self.contents("user").flat_map(items).filter(|block| block["type"] == "tool_result");
        self.contents("tool").chain(blocks.map(|block| &block["content"])).map(text).collect()
    }

    /// The results that have come since the last message of the user's.
    pub fn new_results(&self) -> Vec<String> {
        let mut recent = self.clone();
        if let Some(messages) = recent.body["messages"].as_array_mut() {
            let is_written =
                |message: &Value| message["role"] == "user" && !text(&message["content"]).is_empty();
            messages.drain(..messages.iter().rposition(is_written).map_or(0, |place| place + 1));
        }
        recent.tool_results()
    }

    /// The tools and then the messages, in the order in which a provider's cache reads them.
    pub fn prompt(&self) -> String {
        let messages = items(&self.body["messages"]).map(Value::to_string);
        [self.body["tools"].to_string()].into_iter().chain(messages).collect()
    }

    fn contents(&self, role: &str) -> impl Iterator<Item = &Value> {
        items(&self.body["messages"])
            .filter(move |message| message["role"] == role)
            .map(|message| &message["content"])
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Content is a string or a list of blocks.
fn text(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => items(content).filter_map(|block| block["text"].as_str()).collect(),
    }
}
