//! A provider's error, in any of the shapes that servers use, and what it means.

use std::time::{Duration, SystemTime};

use reqwest::{
    Response, StatusCode,
    header::{HeaderMap, LOCATION, RETRY_AFTER},
};
use serde_json::Value;

use super::fault::quote;
use crate::{ModelError, presets::OLLAMA, provider::Provider};

const LONGEST_BODY: usize = 64 << 10;
/// The status alone says enough when the body does not come.
const BODY_WAIT: Duration = Duration::from_secs(5);

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "request_too_large",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens allowed",
];
const NO_TOOLS: &[&str] = &[
    "does not support tools",
    "tools param requires",
    "support tool use",
    "tool choice requires",
    "function calling is not enabled",
    "tools is not supported",
    "tools are not supported",
];
const NO_CREDIT: &[&str] = &["insufficient_quota", "credit balance", "billing_error"];
const BAD_KEY: &[&str] = &["api key not valid", "valid api key", "api key expired"];
const NO_MODEL: &[&str] = &["model_not_found", "not a valid model", "invalid model", "unknown model"];

#[derive(Debug)]
pub(crate) struct Refusal {
    status: u16,
    message: String,
    /// The error's `type` and `code`.
    labels: String,
    retry_after: Option<Duration>,
    /// llama.cpp reports its context size with an overflow.
    window: Option<u32>,
}

impl Refusal {
    /// From a response whose status is not a success.
    pub async fn read(mut response: Response) -> Self {
        let status = response.status();
        let mut body = Vec::new();
        let _ = tokio::time::timeout(BODY_WAIT, async {
            while let (true, Ok(Some(chunk))) = (body.len() < LONGEST_BODY, response.chunk().await) {
                body.extend_from_slice(&chunk);
            }
        })
        .await;
        let json =
            serde_json::from_slice(&body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)));
        // Gemini wraps its error in a list.
        let json = json.get(0).unwrap_or(&json);
        let mut refusal = Self::from_error(json.get("error").unwrap_or(json));
        if let Some(location) = response.headers().get(LOCATION).and_then(|value| value.to_str().ok()) {
            refusal.message = format!("it redirects to {}", location.split('?').next().unwrap_or(location));
        } else if refusal.message.trim().is_empty() || refusal.message.trim_start().starts_with('<') {
            refusal.message = reason(status);
        }
        Self { status: status.as_u16(), retry_after: retry_after(response.headers()), ..refusal }
    }

    /// From an `error` value. Inside a stream it has no status of its own, so its code or type gives one.
    pub fn from_error(error: &Value) -> Self {
        let message = error.get("message").or(error.get("detail")).unwrap_or(error);
        let mut message = message.as_str().map_or_else(|| message.to_string(), str::to_owned);
        // OpenRouter keeps the upstream provider's words apart from its own.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {upstream}");
        }
        let labels = format!("{} {}", error["type"], error["code"]);
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = code.filter(|code| (400..600).contains(code)).unwrap_or(match &labels {
            labels if labels.contains("rate_limit") => 429,
            labels if labels.contains("invalid_request") => 400,
            labels if labels.contains("overloaded") => 529,
            _ => 500,
        });
        let window =
            error["n_ctx"].as_u64().and_then(|size| u32::try_from(size).ok()).filter(|size| *size > 0);
        Self { status, message, labels, retry_after: None, window }
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 409 | 429 | 500 | 502..)
    }

    pub(super) fn explain(self, server: &Provider, model: String) -> ModelError {
        let Self { status, retry_after, window, .. } = self;
        let words = format!("{} {}", self.message, self.labels).to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let message = quote(server, &self.message);
        let provider = server.name.clone();
        let lacks_model = says(NO_MODEL) || (says(&["model"]) && (status == 404 || says(&["not found"])));
        match status {
            _ if status == 402 || says(NO_CREDIT) => ModelError::OutOfCredit { model, message },
            429 => ModelError::RateLimited { model, message, retry_after },
            _ if matches!(status, 401 | 403) || says(BAD_KEY) => {
                ModelError::BadKey { provider, status, message, fix: key_fix(server) }
            }
            _ if status == 413 || says(OVERFLOW) => ModelError::ContextOverflow { model, message, window },
            _ if says(NO_TOOLS) => ModelError::ToolsUnsupported { model, message },
            400..=499 if lacks_model => {
                ModelError::UnknownModel { fix: model_fix(server, &model), model, message }
            }
            300..=399 | 404 | 405 | 501 => ModelError::WrongAddress {
                provider,
                url: server.shown_url(),
                cause: format!("{message} ({status})"),
            },
            _ if self.may_pass() => ModelError::Unavailable { model, status, message, retry_after },
            _ => ModelError::Rejected { model, status, message },
        }
    }
}

fn reason(status: StatusCode) -> String {
    status.canonical_reason().unwrap_or("no reason given").to_owned()
}

fn key_fix(provider: &Provider) -> String {
    let place = format!("under `providers.{}` in config.yaml", provider.name);
    match (&provider.key, &provider.key_env) {
        (_, Some(variable)) => format!("Check the key in the variable {variable}."),
        (Some(_), None) => format!("Check `api_key` {place}."),
        (None, None) => format!("No key was sent: set `api_key_env` or `api_key` {place}."),
    }
}

fn model_fix(provider: &Provider, model: &str) -> String {
    match model.split_once(':') {
        Some((_, id)) if provider.is(OLLAMA) => format!("Check the name, or run `ollama pull {id}`."),
        _ => "Check the name against the provider's list of models.".to_owned(),
    }
}

/// Seconds or a date. OpenAI also sends a finer header of its own.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let span = |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    header("retry-after-ms").and_then(|text| span(text, 0.001)).or_else(|| {
        let text = header(RETRY_AFTER.as_str())?;
        let until = || {
            Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        };
        span(text, 1.0).or_else(until)
    })
}
