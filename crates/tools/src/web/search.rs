//! `web_search`, over SearXNG, Brave, Tavily or Serper.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::header::ACCEPT;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{GROUP, LazyClient, body, explain, parse_url};
use crate::call::{Job, Outcome, Rejection, ToolOutput};
use crate::text::{clip, one_line};
use crate::tool::Tool;
use crate::{SearchConfig, SearchProvider, ToolsError};

/// Starts the lines that hold a result's address. No other line of the output can start with it.
pub const RESULT_URL_PREFIX: &str = "URL: ";

/// What differs between the services, apart from the request.
struct Dialect {
    origin: Option<&'static str>,
    path: &'static str,
    key_variable: Option<&'static str>,
    /// A JSON pointer to the list of results, and the keys of a result's address and summary.
    results: [&'static str; 3],
}

fn dialect(provider: SearchProvider) -> Dialect {
    let (origin, path, key_variable, results) = match provider {
        SearchProvider::Searxng => (None, "/search", None, ["/results", "url", "content"]),
        SearchProvider::Brave => (
            Some("https://api.search.brave.com"),
            "/res/v1/web/search",
            Some("BRAVE_API_KEY"),
            ["/web/results", "url", "description"],
        ),
        SearchProvider::Tavily => (
            Some("https://api.tavily.com"),
            "/search",
            Some("TAVILY_API_KEY"),
            ["/results", "url", "content"],
        ),
        SearchProvider::Serper => (
            Some("https://google.serper.dev"),
            "/search",
            Some("SERPER_API_KEY"),
            ["/organic", "link", "snippet"],
        ),
    };
    Dialect { origin, path, key_variable, results }
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    query: String,
    /// How many results, 1 to 20. Default: 8.
    count: Option<usize>,
}

pub fn tool(config: Option<&SearchConfig>, timeout: Duration) -> Result<Tool, ToolsError> {
    let service = match config {
        Some(config) => Service::new(config, endpoint(config).map_err(ToolsError::Search)?, timeout).map(Arc::new),
        None => Err("No search service is set up. Choose one in the page's settings, or under web.search in config.yaml.".into()),
    };
    let unavailable = service.as_ref().err().cloned();
    let description = "Search the web. Gives titles, addresses and summaries.";
    let tool = Tool::built_in(GROUP, "web_search", description, move |arguments: Arguments, bounds| {
        if arguments.query.trim().is_empty() {
            return Err(Rejection::invalid("`query` is empty."));
        }
        let count = arguments.count.unwrap_or(8).clamp(1, 20);
        Ok(Search {
            verbatim: bounds.verbatim,
            service: service.clone().map_err(Rejection::Refused)?,
            query: arguments.query,
            count,
        })
    });
    Ok(Tool { unavailable, ..tool.reading(skillwire_protocol::Reads::SearchResults) })
}

impl SearchConfig {
    /// Makes one search, to learn whether the service works.
    pub async fn try_out(&self, timeout: Duration) -> Result<(), String> {
        let service = Service::new(self, endpoint(self)?, timeout)
            .map_err(|_| "The search service needs a key. Enter it.")?;
        let search =
            Search { service: Arc::new(service), query: "weather".into(), count: 1, verbatim: false };
        search.results().await.map(drop)
    }
}

/// The configured URL may be the service's root or its search endpoint.
fn endpoint(config: &SearchConfig) -> Result<Url, String> {
    let dialect = dialect(config.provider);
    let text = config
        .url
        .as_deref()
        .or(dialect.origin)
        .ok_or("SearXNG needs `url`, the address of your instance.")?;
    let mut url = parse_url(text).map_err(|problem| format!("`url` is wrong. {problem}"))?;
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&if path.ends_with("/search") { path } else { path + dialect.path });
    Ok(url)
}

fn key_variable(config: &SearchConfig) -> Option<&str> {
    config.api_key_env.as_deref().or(dialect(config.provider).key_variable)
}

fn key(config: &SearchConfig) -> Option<String> {
    let key = config.api_key.clone().or_else(|| std::env::var(key_variable(config)?).ok());
    key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
}

pub fn secrets(config: &SearchConfig) -> Vec<String> {
    let in_address = endpoint(config).map(|url| skillwire_common::keys::in_url(&url));
    in_address.into_iter().flatten().chain(key(config)).collect()
}

struct Service {
    provider: SearchProvider,
    url: Url,
    key: Option<String>,
    client: LazyClient,
}

impl Service {
    fn new(config: &SearchConfig, url: Url, timeout: Duration) -> Result<Self, String> {
        let key = key(config);
        if let (None, Some(variable)) = (&key, key_variable(config)) {
            return Err(format!(
                "The search service has no key. Set {variable}, or web.search.api_key in config.yaml."
            ));
        }
        // A redirect would carry the key's header to another host.
        let client = LazyClient::new(move |builder| builder.timeout(timeout).redirect(Policy::none()));
        Ok(Self { provider: config.provider, url, key, client })
    }
}

struct Search {
    service: Arc<Service>,
    query: String,
    count: usize,
    verbatim: bool,
}

impl Search {
    fn request(&self, client: &Client) -> RequestBuilder {
        let Self { service, query, count, .. } = self;
        let url = service.url.clone();
        let key = service.key.as_deref().unwrap_or_default();
        match service.provider {
            SearchProvider::Searxng => client.get(url).query(&json!({ "q": query, "format": "json" })),
            SearchProvider::Brave => client
                .get(url)
                .header("X-Subscription-Token", key)
                .query(&json!({ "q": query, "count": count, "text_decorations": false })),
            SearchProvider::Tavily => {
                client.post(url).bearer_auth(key).json(&json!({ "query": query, "max_results": count }))
            }
            SearchProvider::Serper => {
                client.post(url).header("X-API-KEY", key).json(&json!({ "q": query, "num": count }))
            }
        }
    }

    async fn results(self) -> Outcome {
        let request = self.request(self.service.client.get().await?).header(ACCEPT, "application/json");
        let response = request.send().await.map_err(explain)?;
        let status = response.status();
        let bytes = body(response, super::MAX_BODY_BYTES).await?;
        if !status.is_success() {
            let advice = match (self.service.provider, status) {
                (SearchProvider::Searxng, StatusCode::FORBIDDEN) => {
                    "Add json to search.formats in the instance's settings.yml.".into()
                }
                (_, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => "Check its key.".into(),
                _ if status.is_redirection() => "Give it the address that it moved to.".into(),
                _ => clip(one_line(&String::from_utf8_lossy(&bytes)), 300),
            };
            return Err(format!("The search service answered {status}. {advice}"));
        }
        let answer: Value = serde_json::from_slice(&bytes)
            .map_err(|_| "The search service did not answer in JSON. Check its address.")?;

        let [list, address, summary] = dialect(self.service.provider).results;
        let results =
            answer.pointer(list).and_then(Value::as_array).into_iter().flatten().filter_map(|result| {
                let text = |key: &str| clip(one_line(result[key].as_str().unwrap_or_default()), 1000);
                let url =
                    parse_url(result[address].as_str()?).ok().filter(|url| url.as_str().len() <= 2048)?;
                Some(format!(
                    "Title: {}\n{RESULT_URL_PREFIX}{url}\nSummary: {}",
                    text("title"),
                    text(summary)
                ))
            });
        let results: Vec<String> = results.take(self.count).collect();
        Ok(if results.is_empty() && !self.verbatim { "No results.".into() } else { results.join("\n\n") })
    }
}

impl Job for Search {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        self.results().map(Into::into).boxed()
    }
}
