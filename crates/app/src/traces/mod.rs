//! Sending runs to an OpenTelemetry collector, as OTLP's JSON over HTTP.

mod spans;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use indexmap::IndexMap;
use opentelemetry::KeyValue;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{BatchConfigBuilder, BatchSpanProcessor, SpanProcessor};
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_engine::Engine;
use tokio::runtime::Handle;
use url::Url;

/// Spans past this many are dropped, so that a collector that is away costs no more than this.
const QUEUED: usize = 8192;
const GATHER: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(10);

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

/// The way to the collector. It obeys Skillwire's rule on proxies, and sends only the configured headers: those in
/// `OTEL_EXPORTER_OTLP_HEADERS` may be the keys of another collector.
#[derive(Debug)]
pub struct Collector {
    http: reqwest::Client,
    url: Url,
    service: String,
    /// The library exports on a thread of its own, which has no runtime.
    runtime: Handle,
    is_failing: AtomicBool,
}

/// Sends spans until it is finished.
pub struct Exporter(Arc<BatchSpanProcessor>);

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
        let service = config.service_name.clone().unwrap_or_else(|| "skillwire".into());
        Ok(Self { http, url, service, runtime: Handle::current(), is_failing: AtomicBool::new(false) })
    }

    /// Sends an empty batch.
    pub async fn check(&self) -> reqwest::Result<()> {
        let response =
            self.http.post(self.url.clone()).json(&serde_json::json!({ "resourceSpans": [] })).send().await;
        // The address may hold a key.
        response.and_then(reqwest::Response::error_for_status).map(drop).map_err(reqwest::Error::without_url)
    }

    pub fn observe(self, engine: &Engine) -> Result<Exporter> {
        let resource = Resource::builder_empty()
            .with_service_name(self.service.clone())
            .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
        let exporter =
            SpanExporter::builder().with_http().with_protocol(Protocol::HttpJson).with_timeout(PATIENCE);
        let exporter = exporter.with_endpoint(self.url.as_str()).with_http_client(self).build()?;
        let batches = BatchConfigBuilder::default().with_max_queue_size(QUEUED).with_scheduled_delay(GATHER);
        let mut processor = BatchSpanProcessor::builder(exporter).with_batch_config(batches.build()).build();
        processor.set_resource(&resource.build());
        let processor = Arc::new(processor);
        let queue = Arc::clone(&processor);
        engine.observe(Box::new(move |activity| spans::of(activity).for_each(|span| queue.on_end(span))));
        Ok(Exporter(processor))
    }
}

#[async_trait::async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, body) = request.into_parts();
        let of_body = [CONTENT_TYPE, CONTENT_ENCODING]
            .into_iter()
            .filter_map(|name| Some((name.clone(), head.headers.get(name)?.clone())));
        let request = self.http.post(self.url.clone()).headers(of_body.collect()).body(body);
        let sent =
            self.runtime.spawn(async { request.send().await.map_err(reqwest::Error::without_url) }).await?;
        let problem = match &sent {
            Ok(response) => (!response.status().is_success()).then(|| response.status().to_string()),
            Err(error) => Some(error.to_string()),
        };
        if let (false, Some(cause)) = (self.is_failing.swap(problem.is_some(), Ordering::Relaxed), problem) {
            tracing::warn!(target: "traces", "Dropping spans until `traces.endpoint` takes them: {cause}");
        }
        Ok(Response::from(sent?).map(|_| Bytes::new()))
    }
}

impl Exporter {
    /// Sends what is left, for at most this long.
    pub async fn finish(self, patience: Duration) {
        let _ = skillwire_common::threads::blocking(move || self.0.shutdown_with_timeout(patience)).await;
    }
}
