//! A bot's HTTP client. It paces requests, and keeps the token out of every error.

use std::time::Duration;

use bytes::Bytes;
use futures_util::Stream;
use parking_lot::Mutex;
use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, StatusCode, redirect};
use serde_json::Value;
use skillwire_common::http::with_causes;
use tokio::time::{Instant, timeout};

use super::Fault;

/// Discord asks for this form.
const USER_AGENT: &str = concat!("DiscordBot (skillwire, ", env!("CARGO_PKG_VERSION"), ")");
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// Longer than a long poll.
const PATIENCE: Duration = Duration::from_secs(45);
/// For the whole of a file, in either direction.
pub const TRANSFER_PATIENCE: Duration = Duration::from_secs(600);
/// For a 429 that names no time.
const USUAL_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 3600);

pub struct Http {
    pub client: Client,
    token: String,
    spacing: Duration,
    next_turn: Mutex<Instant>,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Null if it is not JSON.
    pub body: Value,
}

impl Http {
    pub async fn new(token: &str, requests_per_second: u32) -> Result<Self, Fault> {
        Ok(Self {
            client: client(|builder| builder.timeout(PATIENCE)).await?,
            token: token.to_owned(),
            spacing: Duration::from_secs(1) / requests_per_second,
            next_turn: Mutex::new(Instant::now()),
        })
    }

    /// Waits until the bot may make another request.
    pub async fn turn(&self) {
        loop {
            let free_at = {
                let mut next = self.next_turn.lock();
                let now = Instant::now();
                if *next <= now {
                    return *next = now + self.spacing;
                }
                *next
            };
            tokio::time::sleep_until(free_at).await;
        }
    }

    /// Holds all of the bot's requests back for this long.
    pub fn hold_all(&self, pause: Duration) {
        let mut next = self.next_turn.lock();
        *next = (*next).max(Instant::now() + pause);
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Reply, Fault> {
        let fault = |error| self.failed(error);
        let response = request.send().await.map_err(fault)?;
        let status = response.status();
        let headers = response.headers().clone();
        let body = serde_json::from_slice(&response.bytes().await.map_err(fault)?).unwrap_or_default();
        Ok(Reply { status, headers, body })
    }

    /// Asks for a file, with no credentials but those in its address.
    pub async fn download(&self, url: &str) -> Result<Response, Fault> {
        let response = self.in_time(self.client.get(url).timeout(TRANSFER_PATIENCE).send()).await?;
        let cause = format!("the service answers {}", response.status());
        match response.status() {
            StatusCode::OK => Ok(response),
            status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Err(Fault::Unavailable(cause))
            }
            _ => Err(Fault::Refused(cause)),
        }
    }

    /// The bytes of a download, as they come.
    pub fn pieces(&self, response: Response) -> impl Stream<Item = Result<Bytes, Fault>> {
        futures_util::stream::try_unfold(response, move |mut response| async move {
            Ok(self.in_time(response.chunk()).await?.map(|piece| (piece, response)))
        })
    }

    async fn in_time<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
        let result =
            timeout(PATIENCE, step).await.map_err(|_| Fault::Unanswered("the download stalled".into()))?;
        result.map_err(|error| self.failed(error))
    }

    fn failed(&self, error: reqwest::Error) -> Fault {
        let kind =
            if error.is_connect() || error.is_builder() { Fault::Unavailable } else { Fault::Unanswered };
        kind(self.without_token(&with_causes(&error.without_url())))
    }

    /// Turns an error response into a fault. `cause` and `retry_after` come from its body.
    pub fn fault(&self, reply: &Reply, cause: &Value, retry_after: &Value) -> Fault {
        let cause =
            self.without_token(&format!("{} ({})", cause.as_str().unwrap_or("no cause given"), reply.status));
        match reply.status {
            StatusCode::UNAUTHORIZED => Fault::Unauthorized,
            StatusCode::TOO_MANY_REQUESTS => Fault::Limited(
                retry_after.as_f64().and_then(pause).or(reply.seconds("retry-after")).unwrap_or(USUAL_PAUSE),
            ),
            StatusCode::GATEWAY_TIMEOUT => Fault::Unanswered(cause),
            StatusCode::PAYLOAD_TOO_LARGE => Fault::Refused("it is larger than the service takes".into()),
            // A refusal that is not JSON comes from something in between.
            status if status.is_client_error() && reply.body.is_object() => Fault::Refused(cause),
            _ => Fault::Unavailable(cause),
        }
    }

    fn without_token(&self, text: &str) -> String {
        text.replace(&self.token, "[redacted]")
    }
}

impl Reply {
    pub fn seconds(&self, header: &str) -> Option<Duration> {
        pause(self.headers.get(header)?.to_str().ok()?.parse().ok()?)
    }
}

fn pause(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().map(|pause| pause.min(LONGEST_PAUSE))
}

/// A client for a bot, with further settings.
pub async fn client(adjust: fn(ClientBuilder) -> ClientBuilder) -> Result<Client, Fault> {
    let builder = skillwire_common::http::client().user_agent(USER_AGENT).redirect(redirect::Policy::none());
    let builder = adjust(builder.connect_timeout(CONNECT_PATIENCE));
    // Building it reads the system's certificates from disk.
    let built = tokio::task::spawn_blocking(|| builder.build()).await;
    let built = built.map_err(|_| Fault::Unavailable("the system's certificates cannot be loaded".into()))?;
    built.map_err(|error| Fault::Unavailable(with_causes(&error)))
}
