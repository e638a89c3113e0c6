//! Editing, checking and installing skills.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::Diagnostic;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillRename {
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SkillPatch {
    /// Text that the file holds exactly once.
    pub old_text: String,
    pub new_text: String,
    /// Replace it wherever it occurs.
    pub all: Option<bool>,
}

/// A skill's text that is not saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SkillDraft {
    pub content: String,
    /// The id that it is to be saved under.
    pub id: Option<String>,
    /// The file that it is to replace, for one that has never loaded.
    pub path: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillReport {
    /// The id that the text gives the skill. Null when the text does not load.
    pub id: Option<String>,
    /// Where it would be saved.
    pub path: String,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct InstallRequest {
    /// A git URL, `owner/repo[/folder][@ref]` on GitHub, or a path on the server.
    pub source: String,
    /// A branch, tag or commit.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A folder inside the source.
    pub path: Option<String>,
    /// Take only these skills of a collection.
    pub skills: Option<Vec<String>>,
    /// Install despite objections.
    pub force: Option<bool>,
    /// The preview's `hash`. The install is refused if it would now do something else.
    pub hash: Option<String>,
}

/// What an install would do, or has done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct InstallPreview {
    pub skills: Vec<InstallItem>,
    /// The skills of a collection that are taken only when named.
    pub passed_over: Vec<String>,
    /// Why other files of the collection do not load.
    pub diagnostics: Vec<Diagnostic>,
    pub hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct InstallItem {
    #[serde(flatten)]
    pub skill: OfferedSkill,
    /// Other skills in its folder, which come with it.
    pub nested: Vec<OfferedSkill>,
    /// Where it goes.
    pub path: String,
    pub source: String,
    pub commit: Option<String>,
    /// Covers all its files.
    pub hash: String,
    pub files: u32,
    pub left_out: Vec<LeftOutFile>,
    pub diagnostics: Vec<Diagnostic>,
    /// From the version that it replaces.
    pub diff: Option<String>,
    /// Why it is installed only with `force`.
    pub objection: Option<String>,
    /// Not even `force` lifts the objection: another skill of its name would stay in use.
    pub blocked: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct OfferedSkill {
    pub id: String,
    pub name: String,
    pub description: String,
    /// The whole text of its file.
    pub content: String,
    pub declared_tools: Option<Vec<String>>,
    pub required_tools: Vec<String>,
    pub ambient: bool,
    pub fallback: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct LeftOutFile {
    pub path: String,
    pub reason: String,
}

/// Where a skill came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillProvenance {
    /// Null unless a lock file lists it.
    pub installed: Option<InstalledFrom>,
    /// An unedited copy of a skill that ships with Skillwire.
    pub bundled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct InstalledFrom {
    pub source: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<String>,
    /// Its files still match the recorded hash.
    pub intact: bool,
}
