//! The first visit's choice of model: test it, then write it into `config.yaml`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};
use skillwire_models::{ChatRequest, Message, Models, ModelsConfig};
use skillwire_protocol::{ProviderOffer, SetupChoice};
use skillwire_server::ModelSetup;

use crate::app::Core;
use crate::config::{self, Config};

/// A local server may have to load the model first.
const TEST_PATIENCE: Duration = Duration::from_secs(120);

pub struct ConfigFileSetup {
    core: Arc<Core>,
}

impl ConfigFileSetup {
    pub fn new(core: Arc<Core>) -> Self {
        Self { core }
    }

    async fn test_and_save(&self, choice: SetupChoice) -> Result<()> {
        let (provider, entry) = skillwire_models::provider_entry(&choice)?;
        let name = format!("{}:{}", choice.provider, choice.model.trim());
        let trial = ModelsConfig {
            model: Some(name.clone()),
            providers: [(choice.provider.clone(), provider)].into(),
            ..ModelsConfig::default()
        };
        let model = Models::new(trial, Arc::new(drop))?.resolve(None)?;
        let messages = [Message::User("Say hello.".into())];
        let request = ChatRequest { messages: &messages, max_tokens: Some(32), ..ChatRequest::default() };
        let reply = tokio::time::timeout(TEST_PATIENCE, model.chat(&request, &mut |_| {})).await;
        reply.with_context(|| format!("{name} did not answer in {} seconds", TEST_PATIENCE.as_secs()))??;

        let core = Arc::clone(&self.core);
        tokio::task::spawn_blocking(move || save(&core, name, choice.provider, entry)).await?
    }
}

fn save(core: &Core, model: String, provider: String, entry: Value) -> Result<()> {
    let path = core.context().config_path();
    let explain = |problem: Box<_>| anyhow!(config::sentence(&problem));
    let text = Config::read_text(&path).map_err(explain)?;
    let mut file: Map<String, Value> = skillwire_catalog::from_yaml(&path, &text).map_err(explain)?;
    file.insert("model".into(), model.into());
    let providers = file.entry("providers").or_insert(Value::Null);
    if !providers.is_object() {
        *providers = Map::new().into();
    }
    // The provider keeps its other settings, but not an address or key that was not the one tested.
    let mut settings = providers[&provider].as_object().cloned().unwrap_or_default();
    settings.retain(|key, _| !matches!(key.as_str(), "api_key" | "api_key_env" | "base_url"));
    settings.extend(entry.as_object().cloned().unwrap_or_default());
    providers[&provider] = settings.into();
    let edited = skillwire_catalog::edit_yaml(&text, &file.into())?;
    #[cfg(unix)]
    if path.exists() {
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    skillwire_registry::write_atomically(&path, edited.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    core.reload().map_err(explain)
}

impl ModelSetup for ConfigFileSetup {
    fn offers(&self) -> BoxFuture<'_, Vec<ProviderOffer>> {
        skillwire_models::offers().boxed()
    }

    fn choose(&self, choice: SetupChoice) -> BoxFuture<'_, Result<(), String>> {
        self.test_and_save(choice).map(|result| result.map_err(|error| format!("{error:#}"))).boxed()
    }
}
