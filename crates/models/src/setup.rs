//! The providers that the page offers, and the configuration for the one that is chosen.

use std::time::Duration;

use futures_util::future::join_all;
use indexmap::IndexMap;
use serde_json::{Map, Value};
use skillwire_protocol::{ProviderOffer, SavedProvider, SetupChoice};
use url::Url;

use crate::{
    ModelError, ProviderConfig, ProviderKind,
    config::{Env, process_env, variable},
    openai,
    presets::{PRESETS, Preset},
    provider::Provider,
};

const PROBE_WAIT: Duration = Duration::from_secs(2);

/// The well-known providers, then the other `saved` ones. Only Ollama and llama.cpp are asked for their models.
pub async fn offers(saved: &IndexMap<String, ProviderConfig>) -> Vec<ProviderOffer> {
    offers_with_env(saved, &process_env).await
}

/// Like [`offers`], with `env` in place of the process's variables.
pub async fn offers_with_env(saved: &IndexMap<String, ProviderConfig>, env: Env<'_>) -> Vec<ProviderOffer> {
    let well_known = join_all(PRESETS.iter().map(|preset| offer(preset, saved.get(preset.id()), env))).await;
    let others = saved.iter().filter(|(name, config)| {
        config.kind != Some(ProviderKind::Builtin) && PRESETS.iter().all(|preset| preset.id() != *name)
    });
    let others = others.map(|(name, config)| ProviderOffer {
        id: name.clone(),
        label: name.clone(),
        local: false,
        running: false,
        models: Vec::new(),
        key_env: None,
        key_env_set: false,
        saved: Some(describe(config, env)),
    });
    well_known.into_iter().chain(others).collect()
}

async fn offer(preset: &Preset, saved: Option<&ProviderConfig>, env: Env<'_>) -> ProviderOffer {
    let local = preset.key_env.is_none();
    let listed = match Provider::new(preset.id(), &saved.cloned().unwrap_or_default(), env) {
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
        saved: saved.map(|config| describe(config, env)),
    }
}

fn describe(config: &ProviderConfig, env: Env) -> SavedProvider {
    let from_variable = config.api_key_env.as_deref().and_then(|name| variable(env, name));
    SavedProvider {
        base_url: config.base_url.clone(),
        has_key: config.api_key.is_some() || from_variable.is_some(),
    }
}

/// The configuration to test a choice with, and the same as the value to write under `providers.NAME`.
/// `saved` is what stands there now. Its other settings stay, and so does its key unless the address changes.
pub fn provider_entry(
    choice: &SetupChoice,
    saved: Map<String, Value>,
) -> Result<(ProviderConfig, Value), ModelError> {
    let invalid = |problem: String| ModelError::Config { provider: choice.provider.clone(), problem };
    if choice.model.trim().is_empty() {
        return Err(invalid("no model is chosen. Enter a model's name.".into()));
    }
    let saved_address = address(&choice.provider, &saved);
    let mut entry = saved;
    match choice.base_url.as_deref().map(str::trim) {
        Some("") => entry.retain(|field, _| field != "base_url"),
        Some(url) => entry.extend([("base_url".to_owned(), url.into())]),
        None => {}
    }
    let moved = saved_address.is_none() || saved_address != address(&choice.provider, &entry);
    let key = choice.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
    if moved || key.is_some() {
        entry.retain(|field, _| field != "api_key" && field != "api_key_env");
    }
    entry.extend(key.map(|key| ("api_key".to_owned(), key.into())));
    // The variable is written out so that the file shows where the key comes from.
    let is_bare = ["base_url", "api_key", "api_key_env"].iter().all(|field| !entry.contains_key(*field));
    if let Some(name) = Preset::named(&choice.provider).and_then(|preset| preset.key_env).filter(|_| is_bare)
    {
        entry.insert("api_key_env".to_owned(), name.into());
    }
    let entry = Value::Object(entry);
    let config = serde_json::from_value(entry.clone()).map_err(|error| invalid(error.to_string()))?;
    Provider::new(&choice.provider, &config, &process_env)?;
    Ok((config, entry))
}

/// Where an entry's requests go, however its address is spelt.
fn address(provider: &str, entry: &Map<String, Value>) -> Option<Url> {
    let config = serde_json::from_value(Value::Object(entry.clone())).ok()?;
    Provider::new(provider, &config, &process_env).ok().map(|provider| provider.base_url)
}
