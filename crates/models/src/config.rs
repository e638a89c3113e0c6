//! The configuration of models and providers.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Prices;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ModelsConfig {
    /// The default model, as `provider:model`.
    pub model: Option<String>,
    pub providers: IndexMap<String, ProviderConfig>,
    /// Bare names that skills use, such as `sonnet`, and the models that they mean.
    pub aliases: IndexMap<String, String>,
    /// Never download a model.
    pub offline: bool,
}

/// A model server. The names `openai`, `anthropic`, `gemini`, `openrouter`, `ollama` and `llama.cpp` bring
/// their own kind, address and key variable.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderConfig {
    /// The protocol that the server speaks. The default is `openai`.
    pub kind: Option<ProviderKind>,
    /// Where the API starts, such as `http://127.0.0.1:11434/v1`.
    pub base_url: Option<String>,
    /// The key itself.
    pub api_key: Option<ApiKey>,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// How many tokens the provider's models take, prompt and reply together.
    pub context_window: Option<u32>,
    /// `false` for models that cannot call tools.
    pub tools: Option<bool>,
    /// `false` for models that cannot see images. Without it, that is learnt from the server.
    pub images: Option<bool>,
    /// Whether the models take a PDF as it is. The default is `true` for OpenAI, Anthropic, Gemini and OpenRouter.
    pub pdfs: Option<bool>,
    /// How often a request is repeated after a passing failure. The default is 3.
    pub retries: Option<u8>,
    pub timeouts: Timeouts,
    /// What its models cost, where neither the provider nor Skillwire's table says.
    pub prices: Option<Prices>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProviderKind {
    /// OpenAI's chat completions, which most servers speak.
    Openai,
    /// Anthropic's Messages API.
    Anthropic,
    /// A model that runs inside this process.
    Builtin,
}

/// Limits on waiting for the provider, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    /// For the connection.
    pub connect: f64,
    /// For the reply to begin, which includes loading the model and reading the prompt.
    pub first_byte: f64,
    /// For the next piece of a reply.
    pub idle: f64,
    /// For one whole reply.
    pub total: f64,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { connect: 10.0, first_byte: 300.0, idle: 120.0, total: 1800.0 }
    }
}

/// A key, which `Debug` does not show.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ApiKey(pub(crate) String);

impl From<&str> for ApiKey {
    fn from(key: &str) -> Self {
        Self(key.to_owned())
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}

/// Looks up an environment variable.
pub(crate) type Env<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

pub(crate) fn process_env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// A variable's value without the white space of a careless paste. Empty counts as unset.
pub(crate) fn variable(env: Env, name: &str) -> Option<String> {
    env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
