//! Files that are attached to messages or made by runs, and taking a run's changes back.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// A stored file. Its bytes never change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct FileInfo {
    pub id: String,
    /// For display, and never a path.
    pub name: String,
    /// Where a run wrote it: from the workspace, if it lies inside. An attachment has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub path: Option<String>,
    pub media_type: String,
    /// In bytes.
    pub size: u64,
}

/// How a path differs from what it was before the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Made,
    Changed,
    Deleted,
    /// The run has put it back, as it does with a temporary file, or has written the same bytes again.
    Unchanged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct FileChange {
    /// A folder's ends in `/`.
    pub path: String,
    pub kind: ChangeKind,
    /// What the run left there, if that is a file and a copy is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub file: Option<FileInfo>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct UndoableChange {
    #[serde(flatten)]
    pub change: FileChange,
    /// What was there before, if that was a file and a copy is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub before: Option<FileInfo>,
    pub undone: bool,
    /// Why it can never be undone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub obstacle: Option<String>,
}

/// All that a run has done to files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct RunChanges {
    pub changes: Vec<UndoableChange>,
    /// A sentence for each other effect, such as an MCP call, which no undo takes back.
    pub lasting: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct FileDiff {
    /// In the unified format. Null if the two sides cannot be compared as text.
    pub diff: Option<String>,
    /// Why there is no diff, or what it leaves out.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct UndoRequest {
    /// Without it, all of the run's changes.
    pub paths: Option<Vec<String>>,
}

/// The start of a file, in a form that a page can draw.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct FilePreview {
    /// A workbook's sheets, or a CSV file's one table.
    pub tables: Vec<Table>,
    /// A text file as it is, or a document as Markdown.
    pub text: Option<String>,
    /// What is left out, or why there is nothing to show.
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct Table {
    pub name: String,
    pub rows: Vec<Vec<String>>,
}
