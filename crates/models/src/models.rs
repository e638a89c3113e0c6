//! The configured providers, and which model a name means.

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;
use parking_lot::Mutex;
use skillwire_protocol::Progress;

use crate::{
    Model, ModelError, ModelsConfig, ProviderConfig, ProviderKind,
    builtin::Builtin,
    config::{Env, process_env},
    presets::{PRESETS, Preset},
    provider::Provider,
    remote::{Remote, SERVERS_CHOICE},
};

pub type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

/// The model that answers when nothing is configured.
pub const STARTER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const BUILTIN: &str = "builtin";
/// Less than most models take, because a CPU reads a long prompt slowly.
const BUILTIN_CONTEXT_WINDOW: u32 = 4096;

/// Connects to nothing and loads nothing until a model is used.
pub struct Models {
    pub(crate) sources: Sources,
    default: Model,
    starter: bool,
}

/// Everything that a name can refer to.
pub(crate) struct Sources {
    pub providers: IndexMap<String, Source>,
    aliases: IndexMap<String, String>,
    #[cfg_attr(not(feature = "local-models"), allow(dead_code))]
    pub offline: bool,
    #[cfg_attr(not(feature = "local-models"), allow(dead_code))]
    pub progress: ProgressSink,
    /// One value for each model, since it holds weights, or what was learnt about the server.
    known: Mutex<HashMap<String, Model>>,
}

pub(crate) enum Source {
    Http(Arc<Provider>),
    Builtin { context_window: u32 },
}

impl Models {
    pub fn new(config: ModelsConfig, progress: ProgressSink) -> Result<Self, ModelError> {
        Self::with_env(config, progress, &process_env)
    }

    /// Like [`Self::new`], with keys and addresses from `env` in place of the process's variables.
    pub fn with_env(config: ModelsConfig, progress: ProgressSink, env: Env) -> Result<Self, ModelError> {
        let ModelsConfig { model, mut providers, aliases, offline } = config;
        let model = model.as_deref().map(str::trim).filter(|model| !model.is_empty());
        let listed = providers.len();
        // Naming a well-known provider in the default model or an alias configures it.
        for name in model.into_iter().chain(aliases.values().map(String::as_str)) {
            let (prefix, _) = split(name);
            if is_well_known(prefix) && find(&providers, prefix).is_none() && !aliases.contains_key(name) {
                providers.insert(prefix.to_owned(), ProviderConfig::default());
            }
        }
        let providers = providers
            .iter()
            .map(|(name, config)| Ok((name.clone(), Source::new(name, config, env)?)))
            .collect::<Result<_, ModelError>>()?;
        let sources = Sources { providers, aliases, offline, progress, known: Mutex::default() };
        let default = match model {
            Some(name) => sources.configured(sources.aliases.get(name).map_or(name, String::as_str))?,
            None => sources.unnamed_default(listed),
        };
        Ok(Self { sources, default, starter: model.is_none() && listed == 0 })
    }

    /// The model that a skill's `model` means. `None`, and a bare name that is no alias, mean the default.
    pub fn resolve(&self, name: Option<&str>) -> Result<Model, ModelError> {
        let Some(name) = name.map(str::trim) else { return Ok(self.default.clone()) };
        match self.sources.aliases.get(name) {
            Some(target) => self.sources.configured(target),
            None if let Some(name) = self.sources.respelt(name) => self.sources.qualified(&name),
            None if name.contains(':') => self.sources.qualified(name),
            None => Ok(self.default.clone()),
        }
    }

    pub fn default_name(&self) -> String {
        self.default.name().to_owned()
    }

    /// Nothing is configured, so the starter model answers.
    pub fn is_starter(&self) -> bool {
        self.starter
    }

    /// Every key in use, for redaction.
    pub fn secrets(&self) -> Vec<String> {
        let keys = self.sources.servers().filter_map(|provider| provider.secret()).map(str::to_owned);
        let in_addresses =
            self.sources.servers().flat_map(|provider| skillwire_common::keys::in_url(&provider.base_url));
        keys.chain(in_addresses).collect()
    }
}

impl Source {
    fn new(name: &str, config: &ProviderConfig, env: Env) -> Result<Self, ModelError> {
        if config.kind.map_or(name == BUILTIN, |kind| kind == ProviderKind::Builtin) {
            Ok(Self::Builtin { context_window: config.context_window.unwrap_or(BUILTIN_CONTEXT_WINDOW) })
        } else {
            Ok(Self::Http(Arc::new(Provider::new(name, config, env)?)))
        }
    }
}

impl Sources {
    fn servers(&self) -> impl Iterator<Item = &Arc<Provider>> {
        self.providers.values().filter_map(|source| match source {
            Source::Http(provider) => Some(provider),
            Source::Builtin { .. } => None,
        })
    }

    /// A name from the configuration, which may be only a provider, or only a model when there is one provider.
    fn configured(&self, name: &str) -> Result<Model, ModelError> {
        let (prefix, _) = split(name);
        match self.providers.first() {
            _ if find(&self.providers, prefix).is_some() => self.qualified(name),
            Some((provider, source)) if self.providers.len() == 1 && !name.contains(':') => {
                Ok(self.model(provider, source, name))
            }
            _ if name.contains(':') => self.qualified(name),
            _ => Err(ModelError::NoProvider(name.to_owned())),
        }
    }

    /// `provider/model`, as other products write it, in the form `provider:model`.
    fn respelt(&self, name: &str) -> Option<String> {
        let (prefix, id) = name.split_once('/')?;
        let is_provider = match find(&self.providers, prefix) {
            // A name with a tag, such as `openai/gpt-oss:20b`, is a local server's.
            Some((_, Source::Http(provider))) => provider.is_local() || !id.contains(':'),
            found => (found.is_some() || is_well_known(prefix)) && !id.contains(':'),
        };
        is_provider.then(|| format!("{prefix}:{id}"))
    }

    /// `provider:model`, or a name with a colon of its own on the only local provider.
    fn qualified(&self, name: &str) -> Result<Model, ModelError> {
        let (prefix, id) = split(name);
        if let Some((provider, source)) = find(&self.providers, prefix) {
            return Ok(self.model(provider, source, id));
        }
        // Any other built-in model needs the provider configured, or a skill could start any download.
        if prefix == BUILTIN && (id.is_empty() || id == STARTER) {
            return Ok(self.starter());
        }
        let mut local = self.servers().filter(|provider| provider.is_local());
        match (local.next(), local.next()) {
            (Some(only), None) if !is_well_known(prefix) => {
                let presets = PRESETS.iter().flat_map(|preset| preset.names.iter().copied());
                let mut known = presets.chain(self.providers.keys().map(String::as_str));
                if let Some(near) = known.find(|known| strsim::osa_distance(known, prefix) == 1) {
                    tracing::warn!(
                        "{name:?} is taken for a model of {}. Did you mean the provider {near}?",
                        only.name
                    );
                }
                Ok(self.model(&only.name, &Source::Http(only.clone()), name))
            }
            _ => Err(ModelError::UnknownProvider { model: name.to_owned(), provider: prefix.to_owned() }),
        }
    }

    /// With no `model`: among the providers that the configuration lists, a local one before a hosted one.
    fn unnamed_default(&self, listed: usize) -> Model {
        let is_hosted = |source: &Source| matches!(source, Source::Http(provider) if !provider.is_local());
        match self.providers.iter().take(listed).min_by_key(|(_, source)| is_hosted(source)) {
            Some((provider, source)) => self.model(provider, source, ""),
            None => self.starter(),
        }
    }

    fn starter(&self) -> Model {
        self.model(BUILTIN, &Source::Builtin { context_window: BUILTIN_CONTEXT_WINDOW }, STARTER)
    }

    /// An empty `id` means the provider's usual model.
    fn model(&self, provider: &str, source: &Source, id: &str) -> Model {
        let id = match source {
            _ if !id.is_empty() => id,
            Source::Builtin { .. } => STARTER,
            Source::Http(server) => {
                server.preset.and_then(|preset| preset.models.first()).unwrap_or(&SERVERS_CHOICE)
            }
        };
        let mut known = self.known.lock();
        let model = known.entry(format!("{provider}:{id}")).or_insert_with_key(|name| match source {
            Source::Http(server) => Remote::new(name, id, server.clone()).into(),
            Source::Builtin { context_window } => Builtin::new(name, id, *context_window, self).into(),
        });
        model.clone()
    }
}

fn split(name: &str) -> (&str, &str) {
    name.split_once(':').map_or((name, ""), |(provider, id)| (provider.trim(), id.trim()))
}

fn is_well_known(provider: &str) -> bool {
    provider == BUILTIN || Preset::named(provider).is_some()
}

/// By its name, or by another name of the same preset.
pub(crate) fn find<'a, T>(providers: &'a IndexMap<String, T>, name: &str) -> Option<(&'a String, &'a T)> {
    providers.get_key_value(name).or_else(|| {
        let id = Preset::named(name)?.id();
        providers.iter().find(|(name, _)| Preset::named(name).is_some_and(|preset| preset.id() == id))
    })
}
