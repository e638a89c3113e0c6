//! How commands reach an engine: through the server that runs on the home, so that the canvas shows their
//! work, or else in their own process. Both take the same requests, so each command is written once.

use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use eventsource_stream::Eventsource;
use futures_util::{Stream, StreamExt};
use reqwest::{Body, Method, RequestBuilder, Response};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;
use skillwire_protocol::{ApiError, Event, Status};
use skillwire_server::InProcess;
use tokio::net::TcpListener;

use crate::http_server::HttpServer;

use skillwire_app::App;
use skillwire_app::Environment;
use skillwire_app::home::{self, Advert};

/// The server's answer to a request that failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.error)]
pub struct Refusal(pub ApiError);

pub struct Client {
    http: reqwest::Client,
    url: String,
    token: String,
    /// Present when this process has started an engine of its own.
    pub own: Option<HttpServer>,
    /// Present when requests to that one go through no socket.
    in_process: Option<InProcess>,
}

impl Client {
    /// Uses the running server, unless it was started with other flags or another token.
    pub async fn connect(environment: Environment) -> Result<Self> {
        if let Some(client) = Self::to_fitting_server(&environment).await? {
            return Ok(client);
        }
        let mut client = Self::to_own(environment, None).await?;
        client.in_process = client.own.as_ref().map(|own| InProcess::new(Arc::clone(&own.server)));
        Ok(client)
    }

    /// As [`Self::connect`], for [`Self::mcp`], whose transport needs a socket.
    pub async fn connect_over_http(environment: Environment) -> Result<Self> {
        match Self::to_fitting_server(&environment).await? {
            Some(client) => Ok(client),
            None => Self::to_own(environment, Some(TcpListener::bind("127.0.0.1:0").await?)).await,
        }
    }

    async fn to_fitting_server(environment: &Environment) -> Result<Option<Self>> {
        let fits = |advert: &Advert| environment.overrides().met_by(&advert.overrides);
        let Some(advert) = Advert::find(&environment.home).filter(fits) else { return Ok(None) };
        let client = Self::new(advert.url, home::token(&environment.home)?, None)?;
        Ok(client.get::<Status>("/api/status").await.is_ok().then_some(client))
    }

    async fn to_own(environment: Environment, listener: Option<TcpListener>) -> Result<Self> {
        let own = HttpServer::start(App::start(environment).await?, listener, None)?;
        own.app.wait_for_tools().await;
        Self::new(own.server.address.local_url(), own.app.token.clone(), Some(own))
    }

    /// For what only makes sense with a server that stays.
    pub fn to_running_server(environment: &Environment) -> Result<Self> {
        let advert = Advert::find(&environment.home);
        let advert = advert.with_context(|| {
            format!("no server runs on {}. Start one with `skillwire`", environment.home.display())
        })?;
        Self::new(advert.url, home::token(&environment.home)?, None)
    }

    fn new(url: String, token: String, own: Option<HttpServer>) -> Result<Self> {
        let http = skillwire_common::http::client().no_proxy().tls_certs_only([]).build()?;
        Ok(Self { http, url, token, own, in_process: None })
    }

    pub async fn close(self) {
        drop(self.http);
        if let Some(own) = self.own {
            own.stop().await;
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(self.send(self.request(Method::GET, path)).await?.json().await?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        Ok(self.send(self.request(Method::POST, path).json(body)).await?.json().await?)
    }

    /// A connection to `/mcp`.
    pub fn mcp(&self) -> StreamableHttpClientTransport<reqwest::Client> {
        let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", self.url));
        // The server is our own, and limits the files that it answers with.
        let config = config.auth_header(&self.token).max_sse_event_size(usize::MAX);
        StreamableHttpClientTransport::with_client(self.http.clone(), config)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub async fn events(&self, request: RequestBuilder) -> Result<impl Stream<Item = Result<Event>> + use<>> {
        let stream = self.send(request).await?.bytes_stream().eventsource();
        Ok(stream.map(|event| {
            Ok(serde_json::from_str(&event.context("lost the connection to the server")?.data)?)
        }))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = match &self.in_process {
            Some(routes) => {
                let request = http::Request::<Body>::try_from(request.build()?)?;
                let response = routes.answer(request).await;
                response.map(|body| Body::wrap_stream(body.into_data_stream())).into()
            }
            None => request.send().await.context("cannot reach the server")?,
        };
        if !response.status().is_success() {
            bail!(Refusal(response.json().await?));
        }
        Ok(response)
    }
}
