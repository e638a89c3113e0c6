//! What a skill needs in order to work, and the keys that a person has given it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum NeedKind {
    Program,
    Python,
    Npm,
    Key,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillNeed {
    pub kind: NeedKind,
    /// Programs of which any one will do are joined with ` or `.
    pub name: String,
    /// Where the skill says so: a file, or a key of its frontmatter.
    pub source: String,
    pub met: bool,
    /// What to do about it. Null when it is met.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillNeeds {
    pub needs: Vec<SkillNeed>,
    /// A package is missing that setting the skill up would install.
    pub can_set_up: bool,
    /// What cannot be checked: the author's own words, and lines that were not understood.
    pub notes: Vec<String>,
}

/// The names of a skill's keys. Their values are never read back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct SkillKeyList {
    pub keys: Vec<String>,
    /// About the key that was just set: it is too short to be hidden in results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema, TS)]
pub struct SkillKeyValue {
    pub value: String,
}
