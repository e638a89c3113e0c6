//! Webhooks: a request that proves that it has the secret starts a pipeline.

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use skillwire_engine::{EngineError, Started};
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

    /// Whether `signature` is `sha256=` and the body's HMAC under the secret, as GitHub sends it.
    pub fn is_signed(&self, body: &[u8], signature: &str) -> bool {
        let offered = signature.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
        let mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).ok();
        mac.zip(offered).is_some_and(|(mac, offered)| mac.chain_update(body).verify_slice(&offered).is_ok())
    }

    pub async fn start(self, body: &[u8], key: Option<&str>) -> Result<Started, EngineError> {
        let Self { backend, name, request, .. } = self;
        let text = skillwire_catalog::decode(body)
            .map_err(|cause| EngineError::Invalid(format!("the body is not text: {cause}")))?;
        let message = if text.trim().is_empty() { format!("The webhook {name} was called.") } else { text };
        let idempotency_key = key.map(|key| format!("webhook:{name}:{key}"));
        let started = backend.engine.start(RunRequest { message, idempotency_key, ..request }, None).await?;
        // The run goes on, so a failure here must not make the caller send it again.
        if let Err(error) = note_last_run(&backend, &name, &started).await {
            tracing::warn!(target: "channels", "The last run of the webhook {name} was not noted: {error}");
        }
        Ok(started)
    }
}
