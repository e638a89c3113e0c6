//! User commands: prompts that `/name` expands.

use std::path::PathBuf;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Command {
    /// The file's stem in lower case.
    pub name: String,
    pub description: String,
    pub path: PathBuf,
    pub model: Option<String>,
    /// `agent` or `mode`: the agent or skill that handles the expanded text.
    pub agent: Option<String>,
    pub template: String,
}
