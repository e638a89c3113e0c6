//! The history of changes to skills, pipelines and directives.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum JournalKind {
    Skill,
    Pipeline,
    Directives,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum JournalAction {
    Create,
    Update,
    Rename,
    Delete,
    Install,
    Revert,
    Restore,
    /// Pointing what named one skill or pipeline to another.
    Relink,
    Enable,
    Disable,
}

/// Who made a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum JournalSource {
    /// A person, in the page or over REST.
    Api,
    Cli,
    /// A model, with a management tool.
    Agent,
    Mcp,
    /// Another program, such as an editor.
    Outside,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct JournalEntry {
    /// Grows with each entry.
    pub id: u64,
    pub at: u64,
    pub kind: JournalKind,
    /// The id of the skill or pipeline after the change.
    pub target: String,
    /// Its id before the change, if that was another.
    pub renamed_from: Option<String>,
    pub action: JournalAction,
    pub source: JournalSource,
    /// The run whose tool call made the change.
    pub run: Option<String>,
    /// The skill's or pipeline's own file.
    pub path: String,
    /// The entry that this one undid.
    pub reverts: Option<u64>,
    /// Set once this entry is spent.
    pub reverted_by: Option<u64>,
    /// What the history does not hold of this change, or holds outside the database.
    pub note: Option<String>,
    /// What else the change pointed to another name, such as "the schedule morning, from notes to memo".
    #[serde(default)]
    pub relinked: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct JournalList {
    /// Newest first.
    pub entries: Vec<JournalEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct JournalDetail {
    #[serde(flatten)]
    pub entry: JournalEntry,
    /// The text of its own file. Null where there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// A unified diff of every file that changed.
    pub diff: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct RevertRequest {
    /// Revert even if the file has changed since. What that overwrites is journalled.
    pub force: Option<bool>,
}

/// One of the two versions that an entry holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum JournalSide {
    Before,
    After,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RestoreRequest {
    pub version: JournalSide,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Comparison {
    /// A unified diff. It is empty when the versions are the same.
    pub diff: String,
}
