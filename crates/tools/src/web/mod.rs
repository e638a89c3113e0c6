//! Searching the web and reading pages.

mod address;
mod fetch;
mod readable;
mod search;

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response};
use skillwire_common::http::{self, with_causes};
use tokio::sync::OnceCell;
use url::Url;

pub(crate) use self::search::{RESULT_URL_PREFIX, secrets as search_secrets};
use crate::call::blocking;
use crate::tool::Tool;
use crate::{ToolsError, WebConfig};

const GROUP: &str = "web";
const MAX_BODY_BYTES: usize = 5 * 1024 * 1024;

pub(crate) fn tools(config: &WebConfig) -> Result<[Tool; 2], ToolsError> {
    let timeout = Duration::from_secs(config.timeout_seconds.unwrap_or(30));
    Ok([search::tool(config.search.as_ref(), timeout)?, fetch::tool(config, timeout)])
}

/// An `http` or `https` URL. With no scheme, as people write addresses, it is `https`.
pub(crate) fn parse_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']));
    let url = if has_scheme { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
    match url.map_err(|error| format!("That is not a URL: {error}."))? {
        url if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("Only http and https URLs work.".into()),
    }
}

/// An HTTP client that is built on first use, because loading certificates takes longer than the server's start.
pub(crate) struct LazyClient {
    configure: Arc<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>,
    client: OnceCell<Client>,
}

impl LazyClient {
    pub fn new(configure: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static) -> Self {
        Self { configure: Arc::new(configure), client: OnceCell::new() }
    }

    pub async fn get(&self) -> Result<&Client, String> {
        let configure = Arc::clone(&self.configure);
        let build = move || {
            configure(http::client())
                .build()
                .map_err(|error| format!("No HTTP client: {}", with_causes(&error)))
        };
        self.client.get_or_try_init(|| blocking(build)).await
    }
}

/// The body after decompression, refused as soon as it passes the limit.
async fn body(mut response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explain)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limit {
            return Err(format!("The answer is larger than {} MiB.", limit >> 20));
        }
    }
    Ok(bytes)
}

fn explain(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "The server did not answer in time.".into();
    }
    format!("The request failed: {}", with_causes(&error.without_url()))
}
