//! Editing, checking and installing skills.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Diagnostic, JournalKind};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SkillRename {
    pub name: String,
    /// Also point what uses the skill to its new name, in the same change.
    pub relink: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum DependentKind {
    Pipeline,
    Schedule,
    Webhook,
    Skill,
    Command,
    /// An entry of `workers.roles`.
    Role,
}

/// Something that uses a skill or a pipeline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Dependent {
    pub kind: DependentKind,
    pub name: String,
    /// The rest of a sentence that begins with its name, such as "runs it in the stage diagnose".
    pub relation: String,
    /// It holds the name itself, and so can be pointed to another. Any other goes through a pipeline or a command.
    pub relinkable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct DependentList {
    pub dependents: Vec<Dependent>,
}

/// Points all that names one skill or pipeline to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct RelinkRequest {
    pub kind: JournalKind,
    /// It need not exist any more.
    pub from: String,
    pub to: String,
    /// Takes the skills as this agent sees them.
    pub agent: Option<String>,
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
    /// The `fingerprint` of each skill that was chosen from a preview. Refuses as `hash` does.
    pub fingerprints: Option<Vec<String>>,
    /// Answer with the text of each file.
    pub texts: Option<bool>,
}

/// What an install would do, or has done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct InstallPreview {
    pub skills: Vec<InstallItem>,
    /// The skills of a collection that are taken only when named.
    pub passed_over: Vec<String>,
    /// Why other files of the collection do not load.
    pub diagnostics: Vec<Diagnostic>,
    /// The skills that cannot be installed, because something else is in their place.
    pub failures: Vec<InstallFailure>,
    pub hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct InstallFailure {
    pub id: String,
    pub reason: String,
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
    /// Covers all that installing it would do: its files, its place and what it replaces.
    pub fingerprint: String,
    pub files: u32,
    /// The files beside the skill's own.
    pub resources: Vec<OfferedFile>,
    pub left_out: Vec<LeftOutFile>,
    pub diagnostics: Vec<Diagnostic>,
    /// From the version that it replaces.
    pub diff: Option<String>,
    /// Why it is installed only with `force`.
    pub objection: Option<String>,
    /// Not even `force` lifts the objection: another skill of its name would stay in use.
    pub blocked: bool,
    /// What it replaces was edited after it was installed.
    pub replaces_edits: bool,
    /// What it would need here. Only a preview has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub needs: Option<crate::SkillNeeds>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct OfferedFile {
    /// From the skill's folder.
    pub path: String,
    pub size: u64,
    /// It looks like a program, by its permissions, first line, folder or ending.
    pub script: bool,
    /// Null unless the request asks for `texts`, and for a file that is not text.
    pub text: Option<String>,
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
