//! Changing `config.yaml` from the page: the first visit's choice of model, and the settings.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use skillwire_models::{ChatRequest, Message, Model, Models, ModelsConfig};
use skillwire_protocol::{ConfigFile, Diagnostic, ProviderOffer, SetupChoice};
use skillwire_server::{Configuration, ConfigurationError};

use crate::app::Core;
use crate::config::{self, Config};

/// A local server may have to load the model first.
const TEST_PATIENCE: Duration = Duration::from_secs(120);
const HIDDEN: &str = "[hidden]";
/// Keys whose values, and everything below them, are secrets or may hold one.
const SECRET_KEYS: &[&str] = &["api_key", "token", "secret", "password", "database_url", "env", "headers"];

type Outcome<T> = Result<T, ConfigurationError>;

#[derive(Clone)]
pub struct ConfigEditor {
    core: Arc<Core>,
    editing: Arc<Mutex<()>>,
}

fn refused(cause: impl ToString) -> ConfigurationError {
    ConfigurationError::Refused(cause.to_string())
}

fn invalid(problem: &Diagnostic) -> ConfigurationError {
    refused(config::sentence(problem))
}

impl ConfigEditor {
    pub fn new(core: Arc<Core>) -> Self {
        Self { core, editing: Arc::default() }
    }

    fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Outcome<T> + Send + 'static,
    ) -> BoxFuture<'static, Outcome<T>> {
        let editor = self.clone();
        tokio::task::spawn_blocking(move || work(&editor)).map(|joined| joined.map_err(refused)?).boxed()
    }

    fn current(&self) -> Outcome<(String, Map<String, Value>)> {
        let path = self.core.context().config_path();
        let text = Config::read_text(&path).map_err(|problem| invalid(&problem))?;
        let keys = skillwire_catalog::from_yaml(&path, &text).map_err(|problem| invalid(&problem))?;
        Ok((text, keys))
    }

    /// Applies the change first, and writes only a configuration that works.
    fn edit(
        &self,
        change: impl FnOnce(&str, Map<String, Value>) -> Outcome<Map<String, Value>>,
    ) -> Outcome<()> {
        let _alone = self.editing.lock();
        let ((text, keys), path) = (self.current()?, self.core.context().config_path());
        let edited = skillwire_catalog::edit_yaml(&text, &change(&text, keys)?.into()).map_err(refused)?;
        let config = Config::parse(&path, &edited).map_err(|problem| invalid(&problem))?;
        self.core.apply(config).map_err(|problem| invalid(&problem))?;
        // It may hold a key now.
        #[cfg(unix)]
        let _ = std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600));
        skillwire_registry::write_atomically(&path, edited.as_bytes()).map_err(|error| {
            let _back_to_the_file = self.core.reload();
            refused(format!("cannot write {}: {error}", path.display()))
        })
    }

    async fn test_and_save(&self, choice: SetupChoice) -> Outcome<()> {
        let (provider, entry) = skillwire_models::provider_entry(&choice).map_err(refused)?;
        let name = format!("{}:{}", choice.provider, choice.model.trim());
        let providers = [(choice.provider.clone(), provider)].into();
        let trial = ModelsConfig { model: Some(name.clone()), providers, ..ModelsConfig::default() };
        let model =
            Models::new(trial, Arc::new(drop)).and_then(|models| models.resolve(None)).map_err(refused)?;
        try_model(&model).await.map_err(refused)?;
        self.blocking(move |editor| {
            editor.edit(|_, keys| Ok(with_model(keys, name, &choice.provider, &entry)))
        })
        .await
    }
}

/// Sends one short request.
pub async fn try_model(model: &Model) -> Result<(), String> {
    let messages = [Message::User("Say hello.".into())];
    let request = ChatRequest { messages: &messages, max_tokens: Some(32), ..ChatRequest::default() };
    match tokio::time::timeout(TEST_PATIENCE, model.chat(&request, &mut |_| {})).await {
        Ok(reply) => reply.map(drop).map_err(|error| error.to_string()),
        Err(_) => Err(format!("{} did not answer in {} seconds", model.name(), TEST_PATIENCE.as_secs())),
    }
}

fn with_model(
    mut keys: Map<String, Value>,
    model: String,
    provider: &str,
    entry: &Value,
) -> Map<String, Value> {
    let object = |value: Option<&Value>| value.and_then(Value::as_object).cloned().unwrap_or_default();
    let mut providers = object(keys.get("providers"));
    // The provider keeps its other settings, but not an address or key that was not the one tested.
    let mut settings = object(providers.get(provider));
    settings.retain(|key, _| !matches!(key.as_str(), "api_key" | "api_key_env" | "base_url"));
    settings.extend(object(Some(entry)));
    providers.insert(provider.into(), settings.into());
    keys.extend([("model".into(), model.into()), ("providers".into(), providers.into())]);
    keys
}

fn hide(value: &mut Value, is_secret: bool, holds_key: &dyn Fn(&str) -> bool) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| {
                hide(field, is_secret || SECRET_KEYS.contains(&key.as_str()), holds_key)
            });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, is_secret, holds_key)),
        Value::Null => {}
        _ if is_secret || value.as_str().is_some_and(holds_key) => *value = HIDDEN.into(),
        _ => {}
    }
}

/// Puts back each secret that is still hidden, from the same place in the file.
fn unhide(value: &mut Value, before: &Value) -> Outcome<()> {
    match value {
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| unhide(field, &before[key])),
        Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(place, item)| {
            // An entry with a name is the same entry wherever it has moved in the list.
            let namesake = || before.as_array()?.iter().find(|old| old["name"] == item["name"]);
            let old =
                if item["name"].is_null() { &before[place] } else { namesake().unwrap_or(&Value::Null) };
            unhide(item, old)
        }),
        _ if value != HIDDEN => Ok(()),
        _ if before.is_null() => Err(refused("a hidden value was moved or renamed. Enter it again")),
        _ => {
            value.clone_from(before);
            Ok(())
        }
    }
}

fn into_keys(value: Value) -> Map<String, Value> {
    if let Value::Object(keys) = value { keys } else { Map::new() }
}

impl Configuration for ConfigEditor {
    fn read(&self) -> BoxFuture<'_, Outcome<ConfigFile>> {
        self.blocking(|editor| {
            let ((text, keys), world) = (editor.current()?, editor.core.engine.world());
            let mut config = keys.into();
            hide(&mut config, false, &|text| world.holds_secret(text));
            Ok(ConfigFile { config: into_keys(config), hash: skillwire_catalog::hash(text.as_bytes()) })
        })
    }

    fn save(&self, ConfigFile { config, hash }: ConfigFile) -> BoxFuture<'_, Outcome<()>> {
        self.blocking(move |editor| {
            editor.edit(|text, before| {
                if skillwire_catalog::hash(text.as_bytes()) != hash {
                    return Err(ConfigurationError::Changed);
                }
                let mut config = config.into();
                unhide(&mut config, &before.into())?;
                Ok(into_keys(config))
            })
        })
    }

    fn offers(&self) -> BoxFuture<'_, Vec<ProviderOffer>> {
        skillwire_models::offers().boxed()
    }

    fn choose(&self, choice: SetupChoice) -> BoxFuture<'_, Outcome<()>> {
        self.test_and_save(choice).boxed()
    }
}
