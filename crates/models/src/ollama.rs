//! What only Ollama's own API tells.

use async_openai::config::Config;
use serde::Deserialize;
use serde_json::json;

use crate::{http, provider::Provider};

const LONGEST_DESCRIPTION: usize = 8 << 20;

/// Given an image, a model with no vision may get a mark in its place and no error, so Ollama is asked first.
/// None if it does not say.
pub(crate) async fn has_vision(provider: &Provider, model: &str) -> Option<bool> {
    #[derive(Deserialize)]
    struct Description {
        capabilities: Vec<String>,
    }

    let clients = provider.clients().await.ok()?;
    let address = clients.openai.config();
    let url = format!("{}/api/show", address.api_base().trim_end_matches("/v1"));
    let request = clients.http.post(url).query(&address.query()).headers(address.headers());
    let response =
        request.json(&json!({ "model": model })).timeout(provider.limits.connect).send().await.ok()?;
    let body = http::body(response, LONGEST_DESCRIPTION).await.ok()?;
    Some(serde_json::from_slice::<Description>(&body).ok()?.capabilities.iter().any(|name| name == "vision"))
}
