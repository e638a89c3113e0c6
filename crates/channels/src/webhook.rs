//! Webhooks: a request that proves that it has the secret starts a pipeline.

use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use skillwire_engine::{Engine, EngineError, Started, WEBHOOK_CHANNEL};
use skillwire_protocol::{RunRequest, WebhookInfo};
use subtle::ConstantTimeEq;

use crate::Channels;
use crate::check::missing_pipeline;

pub struct Webhook {
    engine: Arc<Engine>,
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
            channel: Some(WEBHOOK_CHANNEL.into()),
            reply_to: config.reply_to(hook.channel.as_deref()).ok()?,
            ..RunRequest::default()
        };
        Some(Webhook {
            engine: Arc::clone(&self.engine),
            name: name.to_owned(),
            secret: hook.secret().ok()?,
            request,
        })
    }

    pub fn webhooks(&self) -> Vec<WebhookInfo> {
        let (config, world) = (self.config(), self.engine.world());
        let hooks = config.webhooks.iter().map(|(name, hook)| WebhookInfo {
            name: name.clone(),
            path: format!("/hooks/{name}"),
            pipeline: hook.pipeline.clone(),
            agent: hook.agent.clone(),
            channel: hook.channel.clone(),
            problem: hook.secret().err().or_else(|| missing_pipeline(world.catalog(), &hook.pipeline)),
        });
        hooks.collect()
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
        let Self { engine, name, request, .. } = self;
        let text = skillwire_catalog::decode(body)
            .map_err(|cause| EngineError::Invalid(format!("the body is not text: {cause}")))?;
        let message = if text.trim().is_empty() { format!("The webhook {name} was called.") } else { text };
        let idempotency_key = key.map(|key| format!("{WEBHOOK_CHANNEL}:{name}:{key}"));
        engine.start(RunRequest { message, idempotency_key, ..request }, None).await
    }
}
