//! A provider's pool of connections, and the requests that carry its key.

use async_openai::{Client, config::Config, error::OpenAIError, middleware::HttpRequestFactory};
use reqwest::{
    Response,
    header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue},
    redirect,
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::OnceCell;

use super::{Fault, Refusal};
use crate::{ModelError, ProviderKind, provider::Provider};

const ANTHROPIC_VERSION: &str = "2023-06-01";

/// Made on first use, since loading the system's certificates takes a while.
#[derive(Default)]
pub(crate) struct Connection(OnceCell<Clients>);

pub(crate) struct Clients {
    pub http: reqwest::Client,
    /// Its calls go through [`response`].
    pub openai: Client<ClientConfig>,
}

/// Stands in for async-openai's own configuration, which reads `OPENAI_*` variables whatever the server is.
pub(crate) struct ClientConfig {
    base: String,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    key: SecretString,
}

impl Config for ClientConfig {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        [&self.base, path].concat()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        self.query.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    fn api_base(&self) -> &str {
        &self.base
    }

    fn api_key(&self) -> &SecretString {
        &self.key
    }
}

impl Provider {
    pub fn require_key(&self) -> Result<(), ModelError> {
        match (&self.key, &self.key_env) {
            (None, Some(variable)) => {
                Err(ModelError::MissingKey { provider: self.name.clone(), variable: variable.clone() })
            }
            _ => Ok(()),
        }
    }

    pub async fn clients(&self) -> Result<&Clients, Fault> {
        match self.connection.0.get() {
            Some(clients) => Ok(clients),
            None => Box::pin(self.connection.0.get_or_try_init(|| self.connect())).await,
        }
    }

    async fn connect(&self) -> Result<Clients, Fault> {
        let builder = skillwire_common::http::client()
            // A redirect would take the key, or at least the conversation, to another server.
            .redirect(redirect::Policy::none())
            .connect_timeout(self.limits.connect)
            .tcp_nodelay(true)
            // A compressing proxy holds tokens back.
            .no_gzip();
        let http = if self.base_url.scheme() == "http" {
            builder.tls_certs_only([]).build()?
        } else {
            let built = tokio::task::spawn_blocking(move || builder.build()).await;
            built.map_err(|error| Fault::Unreachable(error.to_string()))??
        };
        let openai =
            Client::build(http.clone(), self.client_config()?).with_http_service(hand_over(http.clone()));
        Ok(Clients { http, openai })
    }

    fn client_config(&self) -> Result<ClientConfig, Fault> {
        let anthropic = self.kind == ProviderKind::Anthropic;
        let mut headers = HeaderMap::new();
        if anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
        }
        if let Some(key) = self.key.as_ref().map(ExposeSecret::expose_secret) {
            let (name, value) = match anthropic {
                true => (HeaderName::from_static("x-api-key"), key.to_owned()),
                false => (AUTHORIZATION, format!("Bearer {key}")),
            };
            let mut value =
                HeaderValue::try_from(value).map_err(|error| Fault::Unreachable(error.to_string()))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(ClientConfig {
            base: self.shown_url().trim_end_matches('/').to_owned(),
            query: self.base_url.query_pairs().into_owned().collect(),
            headers,
            key: self.key.clone().unwrap_or_default(),
        })
    }
}

/// A response on its way past async-openai's reader.
#[derive(Debug, thiserror::Error)]
#[error("an unread response")]
struct Unread(Response);

/// Middleware that sends async-openai's request and hands the response back unread, by way of the error.
///
/// The library's own reader cannot serve here: it hides Retry-After, buffers without limit, reports a cut
/// stream as a whole one, and drops the connection at `[DONE]`.
fn hand_over(
    http: reqwest::Client,
) -> impl tower::Service<HttpRequestFactory, Response = Response, Error = OpenAIError, Future: Send>
+ Clone
+ Send
+ Sync {
    tower::service_fn(move |request: HttpRequestFactory| {
        let http = http.clone();
        async move {
            let response = http.execute(request.build().await?).await?;
            Err(OpenAIError::Boxed(Box::new(Unread(response))))
        }
    })
}

/// The response to a call on [`Clients::openai`], whatever its status.
pub(crate) fn response(outcome: Result<(), OpenAIError>) -> Result<Response, Fault> {
    match outcome {
        Err(OpenAIError::Boxed(boxed)) => match boxed.downcast::<Unread>() {
            Ok(unread) => Ok(unread.0),
            Err(error) => Err(Fault::Unreachable(error.to_string())),
        },
        Err(OpenAIError::Reqwest(error)) => Err(error.into()),
        Err(error) => Err(Fault::Unreachable(error.to_string())),
        Ok(()) => Err(Fault::Unreachable("the request was not sent".into())),
    }
}

/// The whole body of a successful response, of at most `limit` bytes.
pub(crate) async fn body(mut response: Response, limit: usize) -> Result<Vec<u8>, Fault> {
    if !response.status().is_success() {
        return Err(Refusal::read(response).await.into());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(Fault::too_many_bytes(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
