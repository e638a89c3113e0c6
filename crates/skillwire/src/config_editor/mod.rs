//! Changing `config.yaml` from the page: the first visit's choice of model, and the settings.

mod secrets;
mod setup;
mod skill_keys;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use skillwire_protocol::{ConfigFile, Diagnostic, ProviderOffer, SearchChoice, SetupChoice};
use skillwire_server::{Configuration, ConfigurationError};

use self::secrets::{hide, unhide};
pub use self::setup::say_hello;
use skillwire_app::App;
use skillwire_app::config::Config;

type Outcome<T> = Result<T, ConfigurationError>;

#[derive(Clone)]
pub struct ConfigEditor {
    app: Arc<App>,
    editing: Arc<Mutex<()>>,
}

fn refused(cause: impl ToString) -> ConfigurationError {
    ConfigurationError::Refused(cause.to_string())
}

/// Without a path or a line: they would point into a text that was never written.
fn cause(problem: &Diagnostic) -> String {
    let fix = problem.fix.as_ref().map(|fix| format!(". {fix}")).unwrap_or_default();
    format!("{}{fix}", problem.message.trim_end_matches('.'))
}

fn invalid(problem: &Diagnostic) -> ConfigurationError {
    refused(cause(problem))
}

/// The file on disk is at fault, and not what was sent.
fn broken(problem: &Diagnostic) -> ConfigurationError {
    let line = problem.line.map(|line| format!(" in line {line}")).unwrap_or_default();
    refused(format!("first mend the mistake{line} of config.yaml: {}", cause(problem)))
}

impl ConfigEditor {
    pub fn new(app: Arc<App>) -> Self {
        Self { app, editing: Arc::default() }
    }

    fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Outcome<T> + Send + 'static,
    ) -> BoxFuture<'static, Outcome<T>> {
        let editor = self.clone();
        tokio::task::spawn_blocking(move || work(&editor)).map(|joined| joined.map_err(refused)?).boxed()
    }

    fn current(&self) -> Outcome<(String, Map<String, Value>)> {
        let path = self.app.environment().config_path();
        let text = Config::read_text(&path).map_err(|problem| broken(&problem))?;
        let keys = skillwire_catalog::from_yaml(&path, &text).map_err(|problem| broken(&problem))?;
        Ok((text, keys))
    }

    fn without_secrets(&self, mut config: Value) -> Value {
        let snapshot = self.app.state.snapshot();
        hide(&mut config, false, &|text| snapshot.holds_secret(text));
        config
    }

    /// Applies the change first, and writes only a configuration that works.
    fn edit(
        &self,
        change: impl FnOnce(&str, Map<String, Value>) -> Outcome<Map<String, Value>>,
    ) -> Outcome<()> {
        let _alone = self.editing.lock();
        let (text, keys) = self.current()?;
        let path = self.app.environment().config_path();
        let edited = skillwire_catalog::edit_yaml(&text, &change(&text, keys)?.into()).map_err(refused)?;
        let config = Config::parse(&path, &edited).map_err(|problem| invalid(&problem))?;
        self.app.apply(config).map_err(|problem| invalid(&problem))?;
        // It may hold a key now.
        #[cfg(unix)]
        let _ = std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600));
        skillwire_registry::write_atomically(&path, edited.as_bytes()).map_err(|error| {
            let _back_to_the_file = self.app.reload();
            refused(format!("cannot write {}: {error}", path.display()))
        })
    }
}

fn into_keys(value: Value) -> Map<String, Value> {
    if let Value::Object(keys) = value { keys } else { Map::new() }
}

impl Configuration for ConfigEditor {
    fn read(&self) -> BoxFuture<'_, Outcome<ConfigFile>> {
        self.blocking(|editor| {
            let (text, keys) = editor.current()?;
            let config = into_keys(editor.without_secrets(keys.into()));
            Ok(ConfigFile { config, hash: skillwire_catalog::hash(text.as_bytes()) })
        })
    }

    fn save(&self, ConfigFile { config, hash }: ConfigFile) -> BoxFuture<'_, Outcome<()>> {
        self.blocking(move |editor| {
            editor.edit(|text, before| {
                if skillwire_catalog::hash(text.as_bytes()) != hash {
                    return Err(ConfigurationError::Changed);
                }
                let mut config = config.into();
                let before = Value::from(before);
                unhide(&mut config, &before, &editor.without_secrets(before.clone()))?;
                Ok(into_keys(config))
            })
        })
    }

    fn offers(&self) -> BoxFuture<'_, Vec<ProviderOffer>> {
        self.provider_offers().boxed()
    }

    fn choose(&self, choice: SetupChoice) -> BoxFuture<'_, Outcome<()>> {
        self.choose_model(choice).boxed()
    }

    fn choose_search(&self, choice: SearchChoice) -> BoxFuture<'_, Outcome<()>> {
        self.choose_search_service(choice).boxed()
    }

    fn set_skill_key(
        &self,
        file: PathBuf,
        name: String,
        value: Option<String>,
    ) -> BoxFuture<'_, Outcome<()>> {
        self.blocking(move |editor| editor.edit_skill_key(&file, &name, value.as_deref()))
    }
}
