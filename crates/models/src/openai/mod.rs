//! OpenAI's chat completions, as OpenAI and the servers that imitate it speak them.

mod parts;
mod reply;
mod request;

use std::time::Duration;

use reqwest::Response;
use serde::Deserialize;

pub(crate) use reply::decode;

use crate::{
    http::{self, Fault},
    provider::Provider,
    remote::Call,
};

const LONGEST_MODEL_LIST: usize = 8 << 20;

pub(crate) async fn send(call: Call<'_>) -> Result<Response, Fault> {
    let client = &call.provider.clients().await?.openai;
    http::response(client.chat().create_byot(request::Body::new(call)).await)
}

/// The models that a server lists, without those that only embed.
pub(crate) async fn chat_models(provider: &Provider, wait: Duration) -> Result<Vec<String>, Fault> {
    #[derive(Deserialize)]
    struct List {
        /// Null from an Ollama with no models. The field itself must be there.
        #[serde(deserialize_with = "Option::deserialize")]
        data: Option<Vec<Listed>>,
    }
    #[derive(Deserialize)]
    struct Listed {
        id: String,
    }

    let fetch = async {
        let client = &provider.clients().await?.openai;
        http::body(http::response(client.models().list_byot().await)?, LONGEST_MODEL_LIST).await
    };
    let body = tokio::time::timeout(wait, fetch).await.map_err(|_| Fault::Timeout("connect", wait))??;
    let list: List =
        serde_json::from_slice(&body).map_err(|_| Fault::NotAnApi("it lists no models".into()))?;
    let embeds = |id: &str| ["embed", "minilm", "bge-"].iter().any(|mark| id.to_lowercase().contains(mark));
    Ok(list.data.into_iter().flatten().map(|model| model.id).filter(|id| !embeds(id)).collect())
}
