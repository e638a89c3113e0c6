//! A skill's directory, read without a tool call and under the rules of `read_skill_file`.

use std::path::{Path, PathBuf};

use super::rules::{Jail, Rules};
use super::target::Target;
use crate::grant::Access;

/// Paths start at the skill's directory, and have `/` between their parts.
pub struct Bundle {
    rules: Rules,
    top: PathBuf,
}

impl Bundle {
    pub(crate) fn new(jail: &Jail, directory: &Path) -> Self {
        let top = directory.to_owned();
        Self { rules: jail.rules_for_bundles(std::slice::from_ref(&top)), top }
    }

    /// The files that may be read, and links to them, without hidden ones. `None` if it has more entries than `most`.
    pub fn files(&self, most: usize) -> Option<Vec<String>> {
        let walk = ignore::WalkBuilder::new(&self.top).standard_filters(false).hidden(true).build();
        let entries: Vec<_> = walk.flatten().take(most + 1).collect();
        let files = entries.iter().filter(|entry| entry.path().is_file());
        let allowed = files.filter(|entry| Target::followed(&self.rules, entry.path(), Access::Read).is_ok());
        let name = |path: &Path| {
            Some(path.strip_prefix(&self.top).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        let mut names: Vec<String> = allowed.filter_map(|entry| name(entry.path())).collect();
        names.sort();
        (entries.len() <= most).then_some(names)
    }

    /// The file's bytes, or a sentence that says why not.
    pub fn read(&self, path: &str, most_bytes: u64) -> Result<Vec<u8>, String> {
        let target = Target::followed(&self.rules, &self.top.join(path), Access::Read)?;
        target.read(most_bytes).map_err(target.failed("read"))
    }
}
