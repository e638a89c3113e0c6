//! What can go wrong with a model, each with its cause and its fix.

use std::time::Duration;

use skillwire_protocol::{FailureCode, Usage};

/// `model` is always `provider:model`, and `message` the provider's own words, on one line and without the key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error("provider `{provider}`: {problem}")]
    Config { provider: String, problem: String },
    #[error(
        "the model `{model}` needs the provider `{provider}`, which is not configured. \
         Add it under `providers` in config.yaml, or name another model."
    )]
    UnknownProvider { model: String, provider: String },
    #[error(
        "it is not clear which provider has the model `{0}`. Write it as PROVIDER:MODEL, such as `ollama:{0}`."
    )]
    NoProvider(String),
    #[error(
        "provider `{provider}` has no key: the variable {variable} is not set. \
         Set it and start again, or put `api_key` under `providers.{provider}` in config.yaml."
    )]
    MissingKey { provider: String, variable: String },
    #[error(
        "cannot reach provider `{provider}` at {url}: {cause}. \
         Check that it is running, and `providers.{provider}.base_url` in config.yaml."
    )]
    Unreachable { provider: String, url: String, cause: String },
    #[error("provider `{provider}` refused access ({status}): {message}. {fix}")]
    BadKey { provider: String, status: u16, message: String, fix: String },
    #[error("the provider does not have the model `{model}`: {message}. {fix}")]
    UnknownModel { model: String, message: String, fix: String },
    #[error(
        "{url} is not a model API: {cause}. \
         Check `base_url` (it usually ends in /v1) and `kind` under `providers.{provider}` in config.yaml."
    )]
    WrongAddress { provider: String, url: String, cause: String },
    #[error("`{model}` is rate limited (429): {message}. Try again {}.", when(*retry_after))]
    RateLimited { model: String, message: String, retry_after: Option<Duration> },
    #[error(
        "the account for `{model}` is out of credit: {message}. Check its billing, or use another model."
    )]
    OutOfCredit { model: String, message: String },
    #[error("`{model}` failed on the provider's side ({status}): {message}. Try again {}.", when(*retry_after))]
    Unavailable { model: String, status: u16, message: String, retry_after: Option<Duration> },
    #[error("`{model}` rejected the request ({status}): {message}. Check the skill's model settings.")]
    Rejected { model: String, status: u16, message: String },
    #[error(
        "the request does not fit the context window of `{model}`: {message}. \
         Shorten the input, or set the provider's `context_window` to the model's real size."
    )]
    ContextOverflow { model: String, message: String, window: Option<u32> },
    #[error("`{model}` cannot call tools: {message}. Choose a model that can.")]
    ToolsUnsupported { model: String, message: String },
    #[error("`{model}` cannot take images or PDFs: {message}. Choose a model that can.")]
    FilesUnsupported { model: String, message: String },
    #[error("`{model}` declined to answer ({reason}). Reword the request, or use another model.")]
    Declined { model: String, reason: String, usage: Usage },
    #[error(
        "`{model}` timed out after {waited:?}. \
         Check the provider, or raise its `timeouts.{limit}` in config.yaml."
    )]
    Timeout { model: String, limit: &'static str, waited: Duration },
    #[error("the reply of `{model}` was cut off: {cause}. Try again.")]
    Cut { model: String, cause: String },
    #[error("`{model}` sent a malformed reply: {cause}. Try again, and check the provider's `kind`.")]
    Malformed { model: String, cause: String },
    #[error("the reply of `{model}` was stopped at the limit of {limit}. Set `max_tokens` in the skill.")]
    TooLong { model: String, limit: String },
    /// From a model that runs in this process.
    #[error("{0}")]
    Builtin(String),
}

impl ModelError {
    pub fn code(&self) -> FailureCode {
        match self {
            Self::Config { .. }
            | Self::UnknownProvider { .. }
            | Self::NoProvider(_)
            | Self::MissingKey { .. }
            | Self::BadKey { .. }
            | Self::UnknownModel { .. }
            | Self::WrongAddress { .. }
            | Self::OutOfCredit { .. }
            | Self::FilesUnsupported { .. }
            | Self::ToolsUnsupported { .. } => FailureCode::ModelSetup,
            Self::Unreachable { .. }
            | Self::RateLimited { .. }
            | Self::Unavailable { .. }
            | Self::Timeout { .. }
            | Self::Cut { .. }
            | Self::Malformed { .. }
            | Self::Builtin(_) => FailureCode::ModelUnavailable,
            Self::Rejected { .. } | Self::ContextOverflow { .. } | Self::Declined { .. } => {
                FailureCode::ModelRejected
            }
            Self::TooLong { .. } => FailureCode::Limit,
        }
    }
}

fn when(wait: Option<Duration>) -> String {
    wait.map_or_else(|| "later".to_owned(), |wait| format!("in {} s", wait.as_secs_f64().ceil()))
}
