//! Sending runs to an OpenTelemetry collector, as OTLP's JSON over HTTP.

mod spans;

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillwire_engine::Engine;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

/// Spans past this many are dropped, so that a collector that is away costs no more than this.
const QUEUED: usize = 8192;
const BATCH: usize = 512;
const GATHER: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(10);
const ATTEMPTS: u32 = 4;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TracesConfig {
    /// A collector's OTLP/HTTP address, such as `http://127.0.0.1:4318`. `/v1/traces` is added if it is missing.
    #[schemars(with = "String")]
    pub endpoint: Url,
    /// Sent with each request, for a collector that wants a key.
    #[serde(default)]
    pub headers: IndexMap<String, String>,
    /// The default is `skillwire`.
    pub service_name: Option<String>,
}

pub struct Collector {
    http: reqwest::Client,
    url: Url,
    service: String,
}

/// Sends spans until it is finished or dropped.
pub struct Exporter {
    stop: DropGuard,
    sending: JoinHandle<()>,
}

impl Collector {
    pub fn new(config: &TracesConfig) -> Result<Self> {
        let mut url = config.endpoint.clone();
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "`traces.endpoint` must begin with http:// or https://"
        );
        let base = url.path().trim_end_matches('/').trim_end_matches("/v1/traces");
        url.set_path(&format!("{base}/v1/traces"));
        let header = |(name, value): (&String, &String)| {
            let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            pair.with_context(|| format!("{name:?} under `traces.headers` is not a valid header"))
        };
        let headers: HeaderMap = config.headers.iter().map(header).collect::<Result<_>>()?;
        let mut http = skillwire_common::http::client().default_headers(headers).timeout(PATIENCE);
        if url.scheme() == "http" {
            // Loading the system's certificates takes time and memory.
            http = http.tls_certs_only([]);
        }
        let http = http.redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { http, url, service: config.service_name.clone().unwrap_or_else(|| "skillwire".into()) })
    }

    pub async fn send(&self, spans: &[Value]) -> reqwest::Result<()> {
        let request = self.http.post(self.url.clone()).json(&spans::request(&self.service, spans));
        let response = request.send().await.and_then(reqwest::Response::error_for_status);
        // The address may hold a key.
        response.map(drop).map_err(reqwest::Error::without_url)
    }

    pub fn observe(self, engine: &Engine) -> Exporter {
        let (queue, queued) = mpsc::channel(QUEUED);
        engine.observe(Box::new(move |activity| {
            let _dropped_when_full = spans::of(activity).try_for_each(|span| queue.try_send(span).ok());
        }));
        let stop = CancellationToken::new();
        Exporter { sending: tokio::spawn(self.forward(queued, stop.clone())), stop: stop.drop_guard() }
    }

    async fn forward(self, mut queued: mpsc::Receiver<Value>, stop: CancellationToken) {
        let mut failing = false;
        while !(stop.is_cancelled() && queued.is_empty()) {
            let mut spans = Vec::from_iter(stop.run_until_cancelled(queued.recv()).await.flatten());
            if queued.len() < BATCH {
                stop.run_until_cancelled(tokio::time::sleep(GATHER)).await;
            }
            spans.extend(std::iter::from_fn(|| queued.try_recv().ok()).take(BATCH));
            if spans.is_empty() {
                continue;
            }
            let result = self.deliver(&spans).await;
            if let (false, Err(error)) = (std::mem::replace(&mut failing, result.is_err()), result) {
                let cause = anyhow::Error::from(error);
                tracing::warn!(target: "traces", "Dropping spans until `traces.endpoint` takes them: {cause:#}");
            }
        }
    }

    /// Tries again after the failures that OTLP calls temporary.
    async fn deliver(&self, spans: &[Value]) -> reqwest::Result<()> {
        for attempt in 1..ATTEMPTS {
            match self.send(spans).await {
                Err(error)
                    if error.status().is_none_or(|status| matches!(status.as_u16(), 429 | 502..=504)) =>
                {
                    tokio::time::sleep(GATHER * 2_u32.pow(attempt)).await;
                }
                settled => return settled,
            }
        }
        self.send(spans).await
    }
}

impl Exporter {
    /// Sends what is left.
    pub async fn finish(self) {
        drop(self.stop);
        let _ = self.sending.await;
    }
}
