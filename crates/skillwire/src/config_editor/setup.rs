//! The choices that are tested before they are saved: the model, and the search service.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use skillwire_models::{ChatRequest, Message, Model, ModelError, Models, ModelsConfig, ProviderConfig};
use skillwire_protocol::{ProviderOffer, SearchChoice, SetupChoice};
use skillwire_tools::{SearchConfig, SearchProvider};

use super::secrets::HIDDEN;
use super::{ConfigEditor, Outcome, refused};

/// A person is watching the form.
const PATIENCE: Duration = Duration::from_secs(15);
/// Ollama and llama.cpp may have to load the model first.
const LOCAL_PATIENCE: Duration = Duration::from_secs(45);

type Keys = Map<String, Value>;

impl ConfigEditor {
    pub(super) async fn provider_offers(&self) -> Vec<ProviderOffer> {
        let snapshot = self.app.state.snapshot();
        let mut offers = skillwire_models::offers(&self.app.environment().config.providers).await;
        for address in offers.iter_mut().filter_map(|offer| offer.saved.as_mut()?.base_url.as_mut()) {
            if snapshot.holds_secret(address) {
                *address = HIDDEN.into();
            }
        }
        offers
    }

    pub(super) async fn choose_model(&self, choice: SetupChoice) -> Outcome<()> {
        let saved = self.saved_entry("providers", &choice.provider).await?;
        let (provider, entry) = skillwire_models::provider_entry(&choice, saved)
            .map_err(|error| refused(advice(&error, true)))?;
        let name = format!("{}:{}", choice.provider, choice.model.trim());
        test_provider(&choice.provider, provider, &name).await.map_err(refused)?;
        self.blocking(move |editor| {
            editor.edit(|_, mut keys| {
                keys.insert("model".into(), name.into());
                Ok(with_entry(keys, "providers", &choice.provider, entry))
            })
        })
        .await
    }

    pub(super) async fn choose_search_service(&self, choice: SearchChoice) -> Outcome<()> {
        let entry = Value::from(search_entry(&choice, self.saved_entry("web", "search").await?));
        let config: SearchConfig = serde_json::from_value(entry.clone())
            .map_err(|_| refused("the search service is one of searxng, brave, tavily and serper"))?;
        // The service's usual variable would otherwise be read, and its key sent to this address.
        let has_key = config.api_key.is_some() || config.api_key_env.is_some();
        if config.url.is_some() && !has_key && config.provider != SearchProvider::Searxng {
            return Err(refused("enter the key for this address"));
        }
        config.try_out(PATIENCE).await.map_err(refused)?;
        self.blocking(move |editor| editor.edit(|_, keys| Ok(with_entry(keys, "web", "search", entry)))).await
    }

    async fn saved_entry(&self, section: &str, name: &str) -> Outcome<Keys> {
        let (_, keys) = self.blocking(Self::current).await?;
        Ok(table(keys.get(section).and_then(|section| section.get(name))))
    }
}

fn table(value: Option<&Value>) -> Keys {
    value.and_then(Value::as_object).cloned().unwrap_or_default()
}

fn with_entry(mut keys: Keys, section: &str, name: &str, entry: Value) -> Keys {
    let mut entries = table(keys.get(section));
    entries.insert(name.into(), entry);
    keys.insert(section.into(), entries.into());
    keys
}

/// The saved key stays only while the service and its address do.
fn search_entry(choice: &SearchChoice, saved: Keys) -> Keys {
    let same_service = saved.get("provider").is_some_and(|provider| *provider == *choice.provider);
    let saved_url = saved.get("url").and_then(Value::as_str).filter(|_| same_service);
    let url = choice.url.as_deref().or(saved_url).map(str::trim).filter(|url| !url.is_empty());
    let key = choice.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
    if same_service && url == saved_url && key.is_none() {
        return saved;
    }
    let fields = [("provider", Some(choice.provider.as_str())), ("url", url), ("api_key", key)];
    fields.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?.into()))).collect()
}

async fn test_provider(provider: &str, config: ProviderConfig, model: &str) -> Result<(), String> {
    let has_key = config.api_key.is_some() || config.api_key_env.is_some();
    let is_local = matches!(provider, "ollama" | "llama.cpp");
    let patience = if is_local { LOCAL_PATIENCE } else { PATIENCE };
    let providers = [(provider.to_owned(), ProviderConfig { retries: Some(0), ..config })].into();
    let trial = ModelsConfig { model: Some(model.to_owned()), providers, ..ModelsConfig::default() };
    let answer = async { say_hello(&Models::new(trial, Arc::new(drop))?.resolve(None)?).await };
    match tokio::time::timeout(patience, answer).await {
        Ok(outcome) => outcome.map_err(|error| advice(&error, has_key)),
        Err(_) => {
            let fix = if is_local {
                "It may still be loading: try again"
            } else {
                "Check the address, or try again"
            };
            Err(format!("the model did not answer in {} seconds. {fix}", patience.as_secs()))
        }
    }
}

/// Sends one short request.
pub async fn say_hello(model: &Model) -> Result<(), ModelError> {
    let messages = [Message::User("Say hello.".into())];
    let request = ChatRequest { messages: &messages, max_tokens: Some(32), ..ChatRequest::default() };
    model.chat(&request, &mut |_| {}).await.map(drop)
}

/// A model's errors point to `config.yaml` or to a skill. What was tested here is in neither yet.
fn advice(error: &ModelError, has_key: bool) -> String {
    match error {
        ModelError::BadKey { status, message, .. } if has_key => {
            format!("the provider refused the key ({status}: {message}). Check that you copied all of it")
        }
        ModelError::BadKey { status, message, .. } => {
            format!("the provider asks for a key ({status}: {message}). Enter the key for this address")
        }
        ModelError::MissingKey { .. } => "the provider needs a key. Enter it".into(),
        ModelError::Unreachable { url, cause, .. } => {
            format!("nothing answers at {url}: {cause}. Check the address, and that the server is running")
        }
        ModelError::WrongAddress { url, cause, .. } => {
            format!("{url} is not a model API: {cause}. Check the address, which usually ends in /v1")
        }
        ModelError::Rejected { status, message, .. } => {
            format!("the provider rejected the test ({status}): {message}. Check the model's name")
        }
        ModelError::Timeout { waited, .. } => {
            format!("the model did not answer in {waited:?}. Check the address, or try again")
        }
        ModelError::Config { problem, .. } => problem.replace("`base_url`", "the address"),
        other => other.to_string(),
    }
}
