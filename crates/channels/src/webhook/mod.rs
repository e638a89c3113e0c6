//! Webhooks: a request that proves that it has the secret starts a pipeline.

mod body;
mod form;
mod signature;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use sha2::{Digest, Sha256};
use skillwire_engine::{EngineError, Started};
use skillwire_files::FileError;
use skillwire_protocol::{Actor, Origin, RunRequest, StateEvent, WebhookInfo};
use subtle::ConstantTimeEq;

use crate::check::missing_pipeline;
use crate::{Backend, Channels};

pub struct Webhook {
    backend: Backend,
    name: String,
    secret: String,
    request: RunRequest,
}

/// A request to a webhook.
pub struct Delivery<'a> {
    pub body: Pieces,
    pub content_type: Option<&'a str>,
    /// The caller's name for a body that is a file.
    pub file_name: Option<&'a str>,
    /// What has to prove the secret, unless the caller has shown that.
    pub signature: Option<&'a str>,
    /// The same for a request that is sent again.
    pub key: Option<&'a str>,
}

type Pieces = BoxStream<'static, std::io::Result<Bytes>>;

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("the signature does not fit the body")]
    BadSignature,
    #[error("{0}")]
    TooLarge(String),
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl From<FileError> for WebhookError {
    fn from(error: FileError) -> Self {
        Self::Engine(error.into())
    }
}

fn invalid(cause: String) -> WebhookError {
    EngineError::Invalid(cause).into()
}

impl Channels {
    /// `None` also for one whose secret cannot be read.
    pub fn webhook(&self, name: &str) -> Option<Webhook> {
        let config = self.config();
        let hook = config.webhooks.get(name)?;
        let request = RunRequest {
            pipeline: Some(hook.pipeline.clone()),
            agent: Some(hook.agent.clone()),
            channel: Some(Origin::Webhook),
            started_by: Actor::Webhook(name.to_owned()),
            reply_to: config.reply_to(hook.channel.as_deref()).ok()?,
            ..RunRequest::default()
        };
        Some(Webhook {
            backend: self.backend.clone(),
            name: name.to_owned(),
            secret: hook.secret().ok()?,
            request,
        })
    }

    pub async fn webhooks(&self) -> Result<Vec<WebhookInfo>, EngineError> {
        let config = self.config();
        let snapshot = self.backend.state.snapshot();
        let store = &self.backend.store;
        let mut infos = Vec::new();
        for (name, hook) in &config.webhooks {
            let last = match store.bookmark::<String>(&last_run_bookmark(name)).await?.value {
                Some(run) => store.run(&run).await?,
                None => None,
            };
            infos.push(WebhookInfo {
                name: name.clone(),
                path: format!("/hooks/{name}"),
                pipeline: hook.pipeline.clone(),
                agent: hook.agent.clone(),
                channel: hook.channel.clone(),
                last,
                problem: hook.secret().err().or_else(|| missing_pipeline(snapshot.catalog(), &hook.pipeline)),
            });
        }
        Ok(infos)
    }
}

fn last_run_bookmark(webhook: &str) -> String {
    format!("webhook:{webhook}")
}

/// Ids sort by time, so the newest run stays in whatever order calls get here.
async fn note_last_run(backend: &Backend, webhook: &str, started: &Started) -> Result<(), EngineError> {
    let run = started.accepted().await?.id;
    loop {
        let bookmark = backend.store.bookmark::<String>(&last_run_bookmark(webhook)).await?;
        if bookmark.value.as_ref().is_some_and(|last| *last >= run) {
            return Ok(());
        }
        if backend.store.move_bookmark(&bookmark, &run).await? {
            backend.announce_everywhere(StateEvent::SchedulesChanged);
            return Ok(());
        }
    }
}

impl Webhook {
    /// Digests are compared, so that the time taken tells nothing of the secret, not even its length.
    pub fn has_secret(&self, offered: &str) -> bool {
        Sha256::digest(offered).as_slice().ct_eq(Sha256::digest(&self.secret).as_slice()).into()
    }

    /// Nothing is stored before the whole body has been read and checked, and nothing for a repeat.
    pub async fn start(self, delivery: Delivery<'_>) -> Result<Started, WebhookError> {
        let Self { backend, name, secret, request } = self;
        let idempotency_key = delivery.key.map(|key| format!("webhook:{name}:{key}"));
        let (files, limits) = (backend.engine.files(), backend.state.snapshot().settings().limits.clone());
        let body::Contents { text, mut drafts } = body::read(files, &limits, &secret, delivery).await?;
        if let Some(key) = idempotency_key.as_ref().filter(|_| !drafts.is_empty())
            && backend.store.run_with_key(key).await.map_err(EngineError::from)?.is_some()
        {
            drafts.clear();
        }
        let kept = if drafts.is_empty() {
            Vec::new()
        } else {
            files.keep(drafts, &request.started_by, None).await?
        };
        let files = Some(kept.into_iter().map(|file| file.id).collect());
        let message = if text.trim().is_empty() { format!("The webhook {name} was called.") } else { text };
        let started =
            backend.engine.start(RunRequest { message, files, idempotency_key, ..request }, None).await?;
        // The run goes on, so a failure here must not make the caller send it again.
        if let Err(error) = note_last_run(&backend, &name, &started).await {
            tracing::warn!(target: "channels", "The last run of the webhook {name} was not noted: {error}");
        }
        Ok(started)
    }
}
