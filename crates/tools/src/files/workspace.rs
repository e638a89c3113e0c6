//! Reading the workspace without a tool call, under the file tools' rules.

use std::path::Path;
use std::sync::Arc;

use skillwire_common::paths::real_path;

use super::read::text_of;
use super::rules::{Jail, Opened, Rules};
use super::target::Target;
use crate::grant::Access;

/// It reaches the workspace alone, and none of `filesystem.allowed_paths`. Paths start at the workspace.
#[derive(Clone)]
pub struct Workspace {
    jail: Arc<Jail>,
    rules: Arc<Rules>,
}

impl Workspace {
    pub(crate) fn new(jail: &Arc<Jail>) -> Self {
        let mut rules = jail.rules(Access::None);
        rules.open(&jail.places.workspace, Access::Read, Opened::ForWork);
        Self { jail: Arc::clone(jail), rules: Arc::new(rules) }
    }

    /// With links resolved.
    pub fn root(&self) -> &Path {
        &self.rules.workspace
    }

    /// Whether both come from the same configuration.
    pub fn has_rules_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.jail, &other.jail)
    }

    /// Judges the name alone, so the path must hold no link and no `..`. It need not exist.
    pub fn allows(&self, path: &str) -> bool {
        self.rules.check(&self.root().join(path), Access::Read).is_ok()
    }

    /// The files and folders below the root that instruct the agent, and are not what it works on.
    pub fn instruction_places(&self) -> Vec<String> {
        let agents = self.root().join("AGENTS.md");
        let instructions = [real_path(&agents), agents];
        let places = self.rules.protected.iter().chain(&instructions);
        let inside = places.filter_map(|place| place.strip_prefix(self.root()).ok()?.to_str());
        inside
            .filter(|path| !path.is_empty())
            .map(|path| path.replace(std::path::MAIN_SEPARATOR, "/"))
            .collect()
    }

    /// Where a path leads, if that may be read.
    pub fn resolve(&self, path: &str) -> Option<String> {
        self.target(path).ok().map(|target| target.shown)
    }

    /// The file's text, or a sentence that says why not.
    pub fn read(&self, path: &str, most_bytes: u64) -> Result<String, String> {
        text_of(&self.target(path)?, most_bytes)
    }

    fn target(&self, path: &str) -> Result<Target, String> {
        Target::followed(&self.rules, &self.root().join(path), Access::Read)
    }
}
