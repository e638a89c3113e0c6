//! Tells from a file's name or text whether it is a skill, and whether it is YAML or Markdown.

use std::path::{Path, PathBuf};

use skillwire_catalog::{Skill, SkillFile, has_frontmatter, parse_skill};

/// Whether a file with diagnostics may be a broken skill. A link with some may be one that the registry refused to
/// follow.
pub fn may_be_skill(path: &Path) -> bool {
    let is_other = |folder: &Path| folder.ends_with("commands") || folder.ends_with("pipelines");
    SkillFile::of(path).is_some() && !path.parent().is_some_and(is_other) && !path.is_symlink()
}

/// The files in a folder that would be the skill of this id.
pub(crate) fn spellings(folder: &Path, id: &str) -> [PathBuf; 4] {
    [".yaml", ".yml", ".md", "/SKILL.md"].map(|ending| folder.join(format!("{id}{ending}")))
}

pub(crate) fn loads_as_yaml(text: &str) -> bool {
    let is_whole = |skill: Skill| !skill.instructions.trim().is_empty() || skill.declared_tools.is_some();
    !has_frontmatter(text) && parse_skill(Path::new("x.yaml"), text.as_bytes()).value.is_some_and(is_whole)
}

/// Broken YAML counts too, so that it is refused with its error and never saved as prose.
pub(crate) fn is_yaml(text: &str) -> bool {
    const KEYS: &[&str] = &["name", "description", "personality", "prompt", "tools", "trigger"];
    let key_of =
        |line: &str| Some(line.split_once(':')?.0.trim_matches([' ', '"', '{', '\u{feff}']).to_owned());
    let has_key = text.lines().filter_map(key_of).any(|key| KEYS.contains(&key.as_str()));
    loads_as_yaml(text) || (has_key && !has_frontmatter(text)) || text.trim().is_empty()
}
