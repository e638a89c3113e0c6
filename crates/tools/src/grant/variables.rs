//! The variables that a program gets, and their expansion where there is no shell to do it.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Skills written for Claude Code use the second.
const SKILL_DIRECTORY: [&str; 2] = ["SKILL_DIR", "CLAUDE_SKILL_DIR"];

#[derive(Debug, Clone, Default)]
pub struct Variables(pub BTreeMap<String, String>);

impl Variables {
    /// The names of the driving skill's directory.
    pub fn of_skill(bundles: &[PathBuf]) -> Self {
        let named =
            |directory: &PathBuf| SKILL_DIRECTORY.map(|name| (name.into(), directory.display().to_string()));
        Self(bundles.first().into_iter().flat_map(named).collect())
    }

    /// Replaces `$NAME` and `${NAME}` in one pass. Other names stay as written.
    pub fn expand(&self, word: &str) -> String {
        let mut parts = word.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let braced = part.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
            let (name, rest) = braced.unwrap_or(part.split_at(end));
            expanded.extend(self.0.get(name).map_or(["$", part], |value| [value, rest]));
        }
        expanded
    }
}
