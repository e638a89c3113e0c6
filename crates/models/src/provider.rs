//! A provider's configuration, checked and filled in from its preset.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use skillwire_common::keys::is_secret;
use url::Url;

use crate::{
    ModelError, Prices, ProviderConfig, ProviderKind,
    config::{Env, variable},
    http::Connection,
    presets::{OLLAMA, Preset},
    prices::Tariff,
};

const DEFAULT_CONTEXT_WINDOW: u32 = 32_768;
const DEFAULT_RETRIES: u8 = 3;
const LONGEST_TIMEOUT_SECONDS: f64 = 86_400.0;

/// A model server that is reached over HTTP.
pub(crate) struct Provider {
    pub name: String,
    pub kind: ProviderKind,
    pub base_url: Url,
    /// The well-known server that this is, by its name or its address.
    pub preset: Option<&'static Preset>,
    pub key: Option<SecretString>,
    /// The variable that the key should come from.
    pub key_env: Option<String>,
    pub context_window: u32,
    /// No longer prompt will do: the operator says so, or the server would cut it without a word.
    pub is_window_firm: bool,
    prices: Option<Prices>,
    pub tools: bool,
    /// As configured.
    pub images: Option<bool>,
    pub pdfs: bool,
    pub retries: u8,
    pub limits: Limits,
    pub connection: Connection,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub connect: Duration,
    pub first_byte: Duration,
    pub idle: Duration,
    pub total: Duration,
}

impl Provider {
    pub fn new(name: &str, config: &ProviderConfig, env: Env) -> Result<Self, ModelError> {
        Self::check(name, config, env)
            .map_err(|problem| ModelError::Config { provider: name.to_owned(), problem })
    }

    fn check(name: &str, config: &ProviderConfig, env: Env) -> Result<Self, String> {
        if name.is_empty() || name.contains(':') {
            return Err("a provider's name cannot be empty or hold a colon. Rename it.".into());
        }
        let named = Preset::named(name);
        let address = config.base_url.clone().or_else(|| Some(named?.base_url(env))).ok_or(
            "it has no `base_url`. Add one, or use a well-known name: \
             openai, anthropic, gemini, openrouter, ollama or llama.cpp.",
        )?;
        let mut base_url = parse_url(&address)?;
        let by_address = Preset::at(&base_url);
        let preset = named.or(by_address);
        let kind = config.kind.or(preset.map(|preset| preset.kind)).unwrap_or(ProviderKind::Openai);
        tidy_path(&mut base_url, kind, preset.is_some());

        // A preset's variable holds the key to that service, so it goes to no other address unasked.
        let at_home = named.filter(|named| by_address.is_some_and(|found| found.id() == named.id()));
        let key_env = config.api_key_env.as_deref().or(at_home.and_then(|preset| preset.key_env));
        let (key, key_env) = read_key(config, key_env, env)?;

        let context_window = config.context_window.or(preset.map(|preset| preset.context_window(env)));
        if context_window == Some(0) {
            return Err("`context_window` must be a number of tokens above 0.".into());
        }
        if !config.prices.as_ref().is_none_or(Prices::are_valid) {
            return Err("`prices` are dollars for a million tokens, and cannot be below 0.".into());
        }
        let timeouts = config.timeouts;
        Ok(Self {
            name: name.to_owned(),
            kind,
            base_url,
            preset,
            key,
            key_env,
            context_window: context_window.unwrap_or(DEFAULT_CONTEXT_WINDOW),
            is_window_firm: config.context_window.is_some()
                || preset.is_some_and(|preset| preset.id() == OLLAMA),
            prices: config.prices.clone(),
            tools: config.tools.unwrap_or(true),
            images: config.images,
            // Providers show a model the pages of a PDF as images.
            pdfs: config
                .pdfs
                .unwrap_or(config.images != Some(false) && preset.is_some_and(|preset| preset.pdfs)),
            retries: config.retries.unwrap_or(DEFAULT_RETRIES),
            limits: Limits {
                connect: seconds("connect", timeouts.connect)?,
                first_byte: seconds("first_byte", timeouts.first_byte)?,
                idle: seconds("idle", timeouts.idle)?,
                total: seconds("total", timeouts.total)?,
            },
            connection: Connection::default(),
        })
    }

    pub fn is(&self, preset: &str) -> bool {
        self.preset.is_some_and(|own| own.id() == preset)
    }

    /// From the configuration, or else the table. A well-known local server costs nothing, unless it passes the
    /// request on to a hosted model, as Ollama does for its `cloud` ones.
    pub fn tariff(&self, model: &str) -> Option<Tariff> {
        let configured = self.prices.as_ref().and_then(|prices| prices.of(model));
        configured.map(Tariff::from).or_else(|| {
            let preset = self.preset?;
            let is_own = preset.key_env.is_none() && self.is_local() && !model.ends_with("cloud");
            if is_own { Some(Tariff::FREE) } else { Tariff::listed(preset.id(), model) }
        })
    }

    /// The key, unless it is a placeholder.
    pub fn secret(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| is_secret(key))
    }

    /// On this machine or its private network.
    pub fn is_local(&self) -> bool {
        skillwire_common::http::is_local(&self.base_url)
    }

    /// The address without its query, which may hold a secret.
    pub fn shown_url(&self) -> String {
        self.base_url[..url::Position::AfterPath].to_owned()
    }
}

fn parse_url(address: &str) -> Result<Url, String> {
    let url = Url::parse(address.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("`base_url` must be a web address, such as http://127.0.0.1:11434/v1.")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("`base_url` holds a login. Give the key as `api_key` or `api_key_env`.".into());
    }
    Ok(url)
}

/// Accepts the address as the providers' own pages give it: with the route, or without the version.
fn tidy_path(url: &mut Url, kind: ProviderKind, well_known: bool) {
    let path =
        url.path().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/messages");
    let lacks_version = match kind {
        ProviderKind::Anthropic => !path.ends_with("/v1"),
        _ => well_known && path.is_empty(),
    };
    let path = if lacks_version { format!("{path}/v1") } else { path.to_owned() };
    url.set_path(&path);
}

/// The key, and the variable that it is expected in. No message here repeats a value: it may be a key.
fn read_key(
    config: &ProviderConfig,
    key_env: Option<&str>,
    env: Env,
) -> Result<(Option<SecretString>, Option<String>), String> {
    let is_name =
        |name: &str| name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !key_env.is_none_or(is_name) {
        return Err(
            "`api_key_env` takes a variable's name, such as MY_API_KEY. A key goes in `api_key`.".into()
        );
    }
    let written = config.api_key.as_ref().map(|key| key.0.trim()).filter(|key| !key.is_empty());
    let (key, key_env) = match written {
        Some(key) if key.starts_with('$') => {
            return Err("`api_key` is not expanded. Give the variable's name as `api_key_env`.".into());
        }
        Some(key) => (Some(key.to_owned()), None),
        None => (key_env.and_then(|name| variable(env, name)), key_env.map(str::to_owned)),
    };
    if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
        return Err("its key holds a line break or a character outside ASCII. Copy it again.".into());
    }
    Ok((key.map(SecretString::from), key_env))
}

fn seconds(name: &str, value: f64) -> Result<Duration, String> {
    if value > 0.0 && value <= LONGEST_TIMEOUT_SECONDS {
        Ok(Duration::from_secs_f64(value))
    } else {
        Err(format!("`timeouts.{name}` must be above 0 and at most {LONGEST_TIMEOUT_SECONDS} seconds."))
    }
}
