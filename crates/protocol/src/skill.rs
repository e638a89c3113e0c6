//! Skills and user commands as clients see them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Diagnostic, MissingTool, Tier};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum SkillStatus {
    Ready,
    /// The file is broken, and its last valid version is in use.
    Stale,
    Disabled,
    /// A tool that the skill requires is not available.
    Unavailable,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillInfo {
    pub id: String,
    pub name: String,
    pub description: String,
    pub path: String,
    /// The root folder that holds the file.
    pub root: String,
    /// SHA-256 of the loaded version.
    pub hash: String,
    pub status: SkillStatus,
    /// The tool list as written.
    pub declared_tools: Option<Vec<String>>,
    /// The tools that the skill gets in a chat. Null when it sets no limit and gets all that are available.
    pub tools: Option<Vec<String>>,
    pub missing_tools: Vec<MissingTool>,
    /// Explicit triggers as written, such as `/plan *`.
    pub triggers: Vec<String>,
    pub tags: Vec<String>,
    pub version: Option<String>,
    pub argument_hint: Option<String>,
    /// Always in the prompt.
    pub ambient: bool,
    /// Answers when no other skill is chosen.
    pub fallback: bool,
    /// The model may choose it.
    pub auto: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillList {
    pub skills: Vec<SkillInfo>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillDetail {
    #[serde(flatten)]
    pub info: SkillInfo,
    /// The loaded version's whole text.
    pub content: String,
    pub instructions: String,
    pub rules: Vec<String>,
    pub examples: Vec<String>,
    pub counter_examples: Vec<String>,
    /// The skills that it may hand work to.
    pub delegates: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// The text of a file, read or to be written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct FileContent {
    pub content: String,
    /// SHA-256 of the version that was read. A write with it is refused when the file has changed since.
    pub hash: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct NewExample {
    pub message: String,
}

/// Something to type after `/` that is not a skill.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct CommandInfo {
    /// Without the slash.
    pub name: String,
    pub description: String,
    /// Null for a built-in command.
    pub path: Option<String>,
}

/// The runs that a skill took part in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillUsage {
    pub runs: u64,
    pub failures: u64,
    /// Of those runs as a whole.
    pub tokens: u64,
    pub last_used: Option<u64>,
    /// Of its own model calls, also those of runs that were deleted.
    pub spending: crate::Spending,
}

/// A named agent. It has the skills of the snapshot, less `hidden_skills`, with `own_skills` over them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct AgentInfo {
    pub name: String,
    pub persona: Option<String>,
    pub model: String,
    pub permissions: Tier,
    /// The only tools that it has, as written. Null when it has all.
    pub tools: Option<Vec<String>>,
    pub own_skills: Vec<SkillInfo>,
    /// The ids of the default agent's own skills.
    pub hidden_skills: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct AgentList {
    /// The default agent is first.
    pub agents: Vec<AgentInfo>,
}
