//! `Skill`, the value that YAML, Markdown and TOML skill files are all parsed into.

mod command_keys;
mod fields;
mod file;
mod misplaced;
mod parse;
mod policy;
mod strict;
mod triggers;

use std::path::PathBuf;

pub(crate) use self::command_keys::command_keys;
pub use self::file::{SkillFile, slug};
pub use self::parse::{claimed_id, parse_skill};
pub use self::strict::check_strict;
use crate::{Excerpt, SourceText};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Skill {
    /// The slug of `name`, used in commands and URLs.
    pub id: String,
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    /// The skill's own directory, when its file is a `SKILL.md`.
    pub dir: Option<PathBuf>,
    /// The decoded text of the file. Parsing it again gives the same skill.
    pub source: SourceText,
    /// SHA-256 of the file's bytes.
    pub hash: String,

    pub instructions: Excerpt,
    pub rules: Vec<String>,
    pub output_format: OutputFormat,
    /// `provider:model`, or a bare name.
    pub model: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,

    /// Explicit triggers, apart from the id and a bare `*`.
    pub triggers: Vec<Trigger>,
    /// The names in `schedule:NAME` triggers.
    pub schedules: Vec<String>,
    /// Entries of `triggers` that only help ranking.
    pub hints: Vec<String>,
    /// The model may choose it.
    pub auto: bool,
    /// `disable-model-invocation`: a mention in another skill is no hand-off to it.
    pub user_only: bool,
    /// Always in the prompt.
    pub ambient: bool,
    /// Its pattern is a bare `*`.
    pub fallback: bool,
    pub argument_hint: Option<String>,
    pub tags: Vec<String>,
    pub examples: Vec<String>,
    pub counter_examples: Vec<String>,

    pub policy: ToolPolicy,
    /// The tool list as written.
    pub declared_tools: Option<Vec<String>>,
    pub max_tool_rounds: Option<u32>,
    pub delegates: Vec<String>,
    /// It delegates only to the skills under `delegates`. Following a mention in its text could get around its tool
    /// limit.
    pub only_listed_delegates: bool,

    pub context_strategy: Option<ContextStrategy>,
    pub memory_strategy: Option<MemoryStrategy>,
    /// The channel that also gets the result.
    pub channel: Option<String>,
    pub version: Option<String>,
    /// Keys that Skillwire does not know, as written.
    pub extra: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputFormat {
    #[default]
    Unspecified,
    Markdown,
    Json,
    Plain,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trigger {
    /// May hold `*` and `{name}`. `command:name` and `!name` are held as `/name`.
    pub pattern: String,
    pub priority: i64,
    /// The whole message must match, with nothing after it.
    pub exact: bool,
}

/// What a skill's file says about tools. Names are as written: the tools crate resolves them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ToolPolicy {
    /// A tool must be on every one of these lists. With no list, the skill sets no limit.
    pub allow: Vec<AllowList>,
    pub denied: Vec<String>,
    /// Needed, and only these. Among skills active together in a chat turn, the union holds.
    pub requires: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct AllowList {
    /// The key that it came from, for explanations.
    pub key: &'static str,
    /// Empty allows nothing.
    pub tools: Vec<String>,
    /// A run fails before any model call when no available tool is on the list.
    pub must_match: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ContextStrategy {
    RelevantCode,
    DiffOnly,
    Documentation,
    RepositoryOverview,
    ModuleGraph,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryStrategy {
    HistoricalTasks,
    RecentArtifacts,
    RelatedArtifacts,
    Combined,
}
