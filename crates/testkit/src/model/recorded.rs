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

    pub fn last_user(&self) -> String {
        self.contents("user").map(text).filter(|text| !text.is_empty()).last().unwrap_or_default()
    }

    /// Oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        let blocks = self.contents("user").flat_map(items).filter(|block| block["type"] == "tool_result");
        self.contents("tool").chain(blocks.map(|block| &block["content"])).map(text).collect()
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
