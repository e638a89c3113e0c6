//! Chat providers and the text encoder.

mod anthropic;
#[cfg_attr(not(feature = "local-models"), path = "builtin_absent.rs")]
mod builtin;
mod chat;
mod config;
mod draft;
mod encoder;
mod error;
mod http;
mod markup;
mod model;
mod models;
mod ollama;
mod openai;
mod presets;
mod prices;
mod provider;
mod quirks;
mod remote;
mod setup;
mod sight;

pub use chat::{ChatRequest, Message, Reply, ReplyFormat};
pub use config::{ApiKey, ModelsConfig, ProviderConfig, ProviderKind, Timeouts};
pub use draft::MAX_REPLY_BYTES;
pub use encoder::TextEncoder;
pub use error::ModelError;
pub use model::Model;
pub use models::{Models, ProgressSink, STARTER};
pub use prices::{Price, Prices};
pub use setup::{offers, offers_with_env, provider_entry};
