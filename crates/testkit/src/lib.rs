//! A scripted model server and a test app. Everything here panics on failure, as a test would.

mod app;
mod chat;
mod embeddings;
mod home;
mod mcp;
mod mcp_client;
mod model;
mod socket;

use std::time::Duration;

pub use app::App;
pub use chat::{FakeDiscord, FakeTelegram, Ledger, Mishap, Upset};
pub use embeddings::toy_vector;
pub use home::{Home, Printed};
pub use mcp::ScriptedMcp;
pub use mcp_client::McpClient;
pub use model::{Answer, Gate, Recorded, ScriptedModel};
pub use socket::Socket;

/// How long anything may take before a test gives up. It only has to be longer than a loaded machine needs.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asks again until there is an answer.
pub async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = std::time::Instant::now() + PATIENCE;
    loop {
        if let Some(answer) = attempt().await {
            return answer;
        }
        assert!(std::time::Instant::now() < deadline, "timed out waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// The events of one type in a run as the API gives it.
pub fn events<'a>(run: &'a serde_json::Value, kind: &str) -> Vec<&'a serde_json::Value> {
    run["events"]
        .as_array()
        .expect("a run with its events")
        .iter()
        .filter(|event| event["type"] == kind)
        .collect()
}
