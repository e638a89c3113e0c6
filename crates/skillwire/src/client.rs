//! How commands reach an engine: through the server that runs on the home, so that the canvas shows their
//! work, or else through one of their own. Both are spoken to over HTTP, so each command is written once.

use anyhow::{Context as _, Result, bail};
use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt};
use reqwest::{Method, RequestBuilder, Response};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;
use skillwire_protocol::{ApiError, Event, Status};
use tokio::net::TcpListener;

use crate::app::App;
use crate::context::Context;
use crate::home::{self, Advert};

/// The server's answer to a request that failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.error)]
pub struct Refusal(pub ApiError);

pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
    /// Present when this process is its own server.
    pub own: Option<App>,
}

impl Client {
    /// Uses the running server, unless it was started with other flags or another token.
    pub async fn connect(context: Context) -> Result<Self> {
        if let Some(advert) =
            Advert::find(&context.home).filter(|advert| context.overrides().met_by(&advert.overrides))
        {
            let client = Self::new(advert.url, home::token(&context.home)?, None)?;
            if client.get::<Status>("/api/status").await.is_ok() {
                return Ok(client);
            }
        }
        let app = App::start(context, TcpListener::bind("127.0.0.1:0").await?, None).await?;
        app.core.toolbox.settled().await;
        app.core.take_tools();
        Self::new(app.server.address.local_url(), app.core.token.clone(), Some(app))
    }

    /// For what only makes sense with a server that stays.
    pub fn to_running_server(context: &Context) -> Result<Self> {
        let advert = Advert::find(&context.home);
        let advert = advert.with_context(|| {
            format!("no server runs on {}. Start one with `skillwire`", context.home.display())
        })?;
        Self::new(advert.url, home::token(&context.home)?, None)
    }

    fn new(url: String, token: String, own: Option<App>) -> Result<Self> {
        let http = skillwire_plumbing::http::client().no_proxy().tls_certs_only([]).build()?;
        Ok(Self { http, url, token, own })
    }

    pub async fn close(self) {
        drop(self.http);
        if let Some(app) = self.own {
            app.stop().await;
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(send(self.request(Method::GET, path)).await?.json().await?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        Ok(send(self.request(Method::POST, path).json(body)).await?.json().await?)
    }

    /// A connection to `/mcp`.
    pub fn mcp(&self) -> StreamableHttpClientTransport<reqwest::Client> {
        let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", self.url));
        StreamableHttpClientTransport::with_client(self.http.clone(), config.auth_header(&self.token))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }
}

pub async fn events(request: RequestBuilder) -> Result<impl Stream<Item = Result<Event>>> {
    let stream = send(request).await?.bytes_stream().eventsource();
    Ok(stream
        .map(|event| Ok(serde_json::from_str(&event.context("lost the connection to the server")?.data)?)))
}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.context("cannot reach the server")?;
    if !response.status().is_success() {
        bail!(Refusal(response.json().await?));
    }
    Ok(response)
}
