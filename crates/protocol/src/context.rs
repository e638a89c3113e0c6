//! What a skill's strategies load, what is remembered, and workers.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum LoadedKind {
    Context,
    Memory,
}

/// What one strategy put in front of the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Loaded {
    pub kind: LoadedKind,
    /// As skills write it, such as `RelevantCode`.
    pub strategy: String,
    /// The skill that asked for it.
    pub skill: String,
    /// 0 when there was nothing to load, or it was withheld.
    pub bytes: u32,
    /// An estimate, on the high side.
    pub tokens: u32,
    /// The files, commits or memories that it came from.
    pub sources: Vec<String>,
    /// There was more than the budget holds.
    pub truncated: bool,
    /// Why all or part of it was kept from the step.
    pub withheld: Option<String>,
    /// Any other reason why it is empty or incomplete.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    /// A run: `title` is its message, and `text` how it ended.
    Task,
    /// A file that was written: its path and its text.
    File,
    /// A file that was edited: its path and the new passage.
    Edit,
    /// A command that ran tests, and the end of its output.
    Test,
}

/// Something that the same person's later runs can recall, with the same agent in the same workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Memory {
    /// Ids sort by time.
    pub id: String,
    pub kind: MemoryKind,
    pub title: String,
    pub text: String,
    pub run: String,
    pub conversation: String,
    /// Whose it is: `owner`, `token:NAME`, `chat:CHANNEL:CHAT` or `webhook:NAME`.
    pub person: String,
    pub created_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct MemoryList {
    /// Newest first.
    pub memories: Vec<Memory>,
    /// Older ones exist: ask again with `before` set to the last id.
    pub more: bool,
}

/// How a worker came by its skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum PickedBy {
    /// Its task says "use NAME".
    Mention,
    Tags,
    Role,
    /// It has no skill.
    None,
}

/// Marks a step as one of several that share a task. It is named `PARENT/CALL.NUMBER`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Worker {
    /// The id of the parent's `run_workers` call.
    pub call: String,
    /// From 1.
    pub number: u32,
    /// How many workers the call has.
    pub of: u32,
    pub role: Option<String>,
    pub picked_by: PickedBy,
}
