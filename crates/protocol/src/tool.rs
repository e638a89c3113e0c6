//! Tools, grants and calls.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// How much a model may do without asking.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    ToSchema,
    TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Tools with effects are not offered.
    Restricted,
    /// Tools with effects wait for a person's approval.
    #[default]
    Supervised,
    /// Every granted tool runs at once.
    Autonomous,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ToolInfo {
    /// The name that the model calls.
    pub name: String,
    pub description: String,
    /// `filesystem`, `web`, `code_execution`, `agent` or `mcp:NAME`.
    pub group: String,
    pub effects: bool,
    /// Why the tool cannot be used now, and how to connect it.
    pub unavailable: Option<String>,
    /// JSON Schema of the arguments.
    pub parameters: serde_json::Value,
}

/// What a tool's results can bring into a run. It decides which addresses may then be fetched without asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Reads {
    LocalFiles,
    SearchResults,
}

/// A tool that a skill lists and cannot have.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct MissingTool {
    /// As written in the skill.
    pub name: String,
    /// Why, and how to connect it.
    pub reason: String,
}

/// What a user command lets its run use. Names are as written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ToolLimits {
    /// A tool must be on every one of these lists.
    pub allowed: Vec<Vec<String>>,
    pub denied: Vec<String>,
    /// The most rounds of tool calls in each step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub rounds: Option<u32>,
}

/// Tools kept from a step for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Withheld {
    pub reason: String,
    pub tools: Vec<String>,
}

/// A tool as the model is shown it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// JSON Schema of the arguments.
    pub parameters: serde_json::Value,
}

/// A call that a model asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be valid JSON.
    pub arguments: String,
    /// Fields that the provider wants back with the call. Only the provider reads them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub echo: Option<serde_json::Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ToolList {
    pub tools: Vec<ToolInfo>,
}
