//! The folders in which skills' packages last.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// What one skill's code has installed and cached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct EnvironmentInfo {
    pub id: String,
    /// The skill's id. Null for the environment of steps that have no skill.
    pub skill: Option<String>,
    /// The skill's file, which tells skills of one name apart.
    pub skill_path: Option<String>,
    /// The folder that the skill's code writes.
    pub path: String,
    pub bytes: u64,
    /// The Python and npm packages, by name.
    pub packages: Vec<String>,
    /// When code last ran in it.
    pub used_at: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct EnvironmentList {
    /// The last one used comes first.
    pub environments: Vec<EnvironmentInfo>,
}
