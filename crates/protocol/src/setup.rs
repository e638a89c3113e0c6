//! The server's state, and choosing a model on the first visit.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{IndexState, Tier};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Health {
    pub status: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Status {
    pub skills: u32,
    pub index: IndexState,
    pub version: String,
    /// The default model, as `provider:name`.
    pub model: String,
    /// No model is configured, and the tiny starter model answers.
    pub starter: bool,
    pub permissions: Tier,
    pub workspace: String,
    /// The folder for the user's own skills.
    pub skills_dir: String,
}

/// A download or an indexing job in the background.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Progress {
    /// Names the job across its updates, and is fit to show.
    pub label: String,
    pub done: u64,
    pub total: u64,
    /// The unit is bytes, not items.
    pub bytes: bool,
    pub finished: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ChannelInfo {
    /// What a run's `channel` holds, such as `web`.
    pub id: String,
    pub label: String,
    /// Why the channel is not working.
    pub problem: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub bot: Option<crate::BotInfo>,
}

/// A provider to choose a model from: a well-known one, or one that is configured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ProviderOffer {
    /// Its name in the configuration, such as `ollama`.
    pub id: String,
    pub label: String,
    /// It runs on this machine and needs no key.
    pub local: bool,
    /// A local provider answered just now.
    pub running: bool,
    /// What a running local provider has, or suggestions for a hosted one. The first is the default.
    pub models: Vec<String>,
    pub key_env: Option<String>,
    /// That variable is set in the server's environment.
    pub key_env_set: bool,
    /// What the configuration has for it, if anything.
    pub saved: Option<SavedProvider>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SavedProvider {
    /// Absent for the provider's usual address.
    pub base_url: Option<String>,
    /// It has a key, or names a variable that is set.
    pub has_key: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SetupOffers {
    pub providers: Vec<ProviderOffer>,
}

/// Tested with one short request, and saved only if that works.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SetupChoice {
    pub provider: String,
    pub model: String,
    /// Without it, the saved key stays if the address does. At its usual address, a hosted provider falls back on
    /// its usual key variable.
    pub api_key: Option<String>,
    /// Without it, the saved address stays. Empty text means the provider's usual one.
    pub base_url: Option<String>,
}

/// Tested with one search, and saved only if that works.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SearchChoice {
    /// `searxng`, `brave`, `tavily` or `serper`.
    pub provider: String,
    /// Without it, the saved address stays if the service does. Empty text means the service's usual one.
    pub url: Option<String>,
    /// Without it, the saved key stays if the service and its address do.
    pub api_key: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct LoginLink {
    /// Works once.
    pub url: String,
}
