//! Changes to users' files.

use serde_json::Value;
use skillwire_protocol::PipelineFile;

use crate::Skill;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the file cannot be read ({0}); correct it in an editor first")]
    Unreadable(String),
    #[error("the change cannot be made without altering other parts of the file; make it in an editor")]
    Unsupported,
}

pub fn edit_yaml(_text: &str, wanted: &Value) -> Result<String, EditError> {
    serde_yaml::to_string(wanted).map_err(|_| EditError::Unsupported)
}

pub fn render_pipeline(_existing: Option<&str>, file: &PipelineFile) -> Result<String, EditError> {
    serde_yaml::to_string(file).map_err(|_| EditError::Unsupported)
}

pub fn add_example(_skill: &Skill, _message: &str) -> Result<String, EditError> {
    Err(EditError::Unsupported)
}

pub fn rename_skill(_skill: &Skill, _name: &str) -> Result<String, EditError> {
    Err(EditError::Unsupported)
}
