//! The catalog: an immutable snapshot of all loaded skills, commands and pipelines.
//!
//! The maps are persistent: a copy is free, and `OrdMap::diff` costs only as much as what changed.

use std::path::PathBuf;
use std::sync::Arc;

use imbl::OrdMap;
use skillwire_protocol::Diagnostic;

use crate::{Command, Pipeline, Skill};

/// The skills by id, without those that a higher root shadows.
pub type Skills = OrdMap<String, Entry>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalog {
    /// What the default agent sees.
    pub skills: Skills,
    /// What each named agent with a skills folder sees: its own skills over the shared ones.
    pub agents: OrdMap<String, Skills>,
    pub commands: OrdMap<String, Arc<Command>>,
    pub pipelines: OrdMap<String, PipelineEntry>,
    /// Diagnostics by file. Files that have none are left out.
    pub diagnostics: OrdMap<PathBuf, Vec<Diagnostic>>,
    /// The home's `directives.md`.
    pub directives: Arc<str>,
    /// The workspace's `AGENTS.md`.
    pub workspace_instructions: Arc<str>,
}

impl Catalog {
    /// What this agent sees.
    pub fn skills_of(&self, agent: &str) -> &Skills {
        self.agents.get(agent).unwrap_or(&self.skills)
    }

    /// What the default agent sees, and then each named one. A shared skill is in all of them.
    pub fn views(&self) -> impl Iterator<Item = &Skills> {
        std::iter::once(&self.skills).chain(self.agents.values())
    }
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub skill: Arc<Skill>,
    pub root: Arc<PathBuf>,
    /// The file is broken now, and `skill` is its last valid version.
    pub stale: bool,
    pub enabled: bool,
    /// The skill's directory holds more than its `SKILL.md`.
    pub bundles_files: bool,
    /// An unedited copy of a skill that ships with Skillwire.
    pub bundled: bool,
    /// One run has this text in the place of what is saved: a draft, or an earlier version.
    pub stands_in: bool,
}

impl Entry {
    /// An enabled skill that no root has loaded.
    pub fn new(skill: impl Into<Arc<Skill>>) -> Self {
        Self {
            skill: skill.into(),
            root: Arc::default(),
            stale: false,
            enabled: true,
            bundles_files: false,
            bundled: false,
            stands_in: false,
        }
    }
}

impl PartialEq for Entry {
    /// The hash stands for the skill's text, which is too long to compare in a diff.
    fn eq(&self, other: &Self) -> bool {
        (
            &self.skill.hash,
            &self.skill.path,
            &self.root,
            self.stale,
            self.enabled,
            self.bundles_files,
            self.bundled,
        ) == (
            &other.skill.hash,
            &other.skill.path,
            &other.root,
            other.stale,
            other.enabled,
            other.bundles_files,
            other.bundled,
        )
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct PipelineEntry {
    pub pipeline: Arc<Pipeline>,
    /// SHA-256 of the file on disk. It differs from the pipeline's own while the file is broken.
    pub disk_hash: String,
}
