//! The providers that a first visit offers, and the configuration for the one that is chosen.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Map, Value};
use skillwire_protocol::{ProviderOffer, SetupChoice};

use crate::{
    ModelError, ProviderConfig,
    config::{Env, process_env, variable},
    openai,
    presets::{PRESETS, Preset},
    provider::Provider,
};

const PROBE_WAIT: Duration = Duration::from_secs(2);

/// Asks the local servers for their models. Hosted providers are not contacted.
pub async fn offers() -> Vec<ProviderOffer> {
    offers_with_env(&process_env).await
}

/// Like [`offers`], with `env` in place of the process's variables.
pub async fn offers_with_env(env: Env<'_>) -> Vec<ProviderOffer> {
    join_all(PRESETS.iter().map(|preset| offer(preset, env))).await
}

async fn offer(preset: &Preset, env: Env<'_>) -> ProviderOffer {
    let local = preset.key_env.is_none();
    let listed = match Provider::new(preset.id(), &ProviderConfig::default(), env) {
        Ok(provider) if local => openai::chat_models(&provider, PROBE_WAIT).await.ok(),
        _ => None,
    };
    ProviderOffer {
        id: preset.id().to_owned(),
        label: preset.label.to_owned(),
        local,
        running: listed.is_some(),
        models: listed.unwrap_or_else(|| preset.models.iter().map(|&model| model.to_owned()).collect()),
        key_env: preset.key_env.map(str::to_owned),
        key_env_set: preset.key_env.is_some_and(|name| variable(env, name).is_some()),
    }
}

/// The configuration to test a choice with, and the same as the value to write under `providers.NAME`.
pub fn provider_entry(choice: &SetupChoice) -> Result<(ProviderConfig, Value), ModelError> {
    let invalid = |problem: String| ModelError::Config { provider: choice.provider.clone(), problem };
    if choice.model.trim().is_empty() {
        return Err(invalid("no model is chosen. Enter a model's name.".into()));
    }
    let mut entry = Map::new();
    for (field, value) in [("base_url", &choice.base_url), ("api_key", &choice.api_key)] {
        if let Some(value) = value.as_deref().map(str::trim).filter(|value| !value.is_empty()) {
            entry.insert(field.to_owned(), value.into());
        }
    }
    // The variable is written out so that the file shows where the key comes from.
    if let Some(name) =
        Preset::named(&choice.provider).and_then(|preset| preset.key_env).filter(|_| entry.is_empty())
    {
        entry.insert("api_key_env".to_owned(), name.into());
    }
    let entry = Value::Object(entry);
    let config = serde_json::from_value(entry.clone()).map_err(|error| invalid(error.to_string()))?;
    Provider::new(&choice.provider, &config, &process_env)?;
    Ok((config, entry))
}
