//! Named API tokens, and the configuration as the page edits it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// See skills, pipelines, runs and live events.
    Read,
    /// Start, cancel and resume runs.
    Chat,
    /// Change skills, pipelines and directives, and delete what is stored.
    Manage,
    /// Answer approvals.
    Approve,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct NewToken {
    pub name: String,
    pub scopes: Vec<Scope>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct TokenInfo {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct CreatedToken {
    #[serde(flatten)]
    pub info: TokenInfo,
    /// Shown this once. Only its hash is kept.
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct TokenList {
    pub tokens: Vec<TokenInfo>,
}

/// `config.yaml` as JSON. Every secret reads `[hidden]`, and one that is sent back like that keeps its value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ConfigFile {
    #[schema(value_type = Object)]
    #[ts(type = "{ [key in string]: JsonValue }")]
    pub config: serde_json::Map<String, serde_json::Value>,
    /// Of the file as it was read. A save is refused when the file has changed since.
    pub hash: String,
}
