//! The skills, tools and settings of one moment, as one immutable value.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry};
use skillwire_common::keys::Redactor;
use skillwire_models::Models;
use skillwire_protocol::{ChannelInfo, Diagnostic, PipelineInfo, Severity, SkillInfo, Status};
use skillwire_router::Router;
use skillwire_tools::Toolset;

use crate::{Library, Settings, Warnings, chats, describe};

/// What is rebuilt when the configuration changes.
#[derive(Clone)]
pub struct Services {
    pub models: Arc<Models>,
    pub router: Router,
    pub settings: Settings,
}

/// A run keeps the one that it began with.
#[derive(Clone)]
pub struct StateSnapshot {
    pub library: Arc<Library>,
    pub tools: Arc<Toolset>,
    pub services: Arc<Services>,
    pub pipelines: Arc<BTreeMap<String, PipelineInfo>>,
    pub channels: Arc<[ChannelInfo]>,
    /// What is wrong with the configuration file, while the last valid one stays in use.
    pub config_problem: Option<Diagnostic>,
    pub redactor: Redactor,
    pub(crate) warnings: Warnings,
}

pub fn did_not_load(error: &Diagnostic) -> String {
    let line = error.line.map(|line| format!(", at line {line}")).unwrap_or_default();
    format!("The file {} is broken and did not load{line}: {}", error.path, error.message)
}

impl StateSnapshot {
    /// It has no files yet.
    pub(crate) fn new(tools: Arc<Toolset>, services: Services) -> Self {
        Self {
            pipelines: Arc::default(),
            warnings: Warnings::default(),
            library: Arc::default(),
            redactor: services.settings.redactor(),
            tools,
            services: Arc::new(services),
            channels: chats::direct_channels().collect(),
            config_problem: None,
        }
    }

    /// The same tools and settings with other files, for one run.
    pub fn with_library(&self, library: Arc<Library>) -> Arc<Self> {
        Arc::new(Self { library, ..self.clone() })
    }

    /// The same files and settings, with the tools of a later snapshot and so with its keys.
    pub fn with_tools_of(&self, later: &Self) -> Arc<Self> {
        Arc::new(Self { tools: Arc::clone(&later.tools), redactor: later.redactor.clone(), ..self.clone() })
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.library.catalog
    }

    pub fn settings(&self) -> &Settings {
        &self.services.settings
    }

    /// The agent's skill, by id or name.
    pub fn skill(&self, agent: &str, name: &str) -> Option<&Entry> {
        self.library.find(agent, name)
    }

    /// The text has one of the configured keys in it.
    pub fn holds_secret(&self, text: &str) -> bool {
        self.redactor.finds(text)
    }

    /// The JSON without the keys in its strings, or `None` if it holds none.
    pub fn json_without_keys(&self, json: &[u8]) -> Option<String> {
        if !self.redactor.finds(json) {
            return None;
        }
        let mut value: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
        self.redactor.value(&mut value);
        Some(value.to_string())
    }

    pub fn skill_info(&self, entry: &Entry) -> SkillInfo {
        describe::skill(entry, &self.tools, self.settings())
    }

    /// Why the skill cannot run now, if it cannot.
    pub fn obstacle(&self, entry: &Entry) -> Option<String> {
        let skill = &entry.skill;
        if !entry.enabled {
            return Some(format!(
                "{0} is disabled. Turn it on with `skillwire skills enable {0}`.",
                skill.id
            ));
        }
        let missing = self.tools.missing(&skill.policy.requires).into_iter().next()?;
        Some(format!(
            "{} requires the tool {}, which is not available: {}",
            skill.id, missing.name, missing.reason
        ))
    }

    /// The error of a file that would have been this skill, had it ever loaded.
    pub fn broken_file(&self, name: &str) -> Option<&Diagnostic> {
        let id = skillwire_catalog::slug(name);
        let all = self.catalog().diagnostics.values().flatten();
        all.filter(|found| found.severity == Severity::Error)
            .find(|error| skillwire_catalog::claimed_id(error.path.as_ref(), b"") == id)
    }

    /// The skill, or why it cannot run now.
    pub fn runnable(&self, agent: &str, name: &str) -> Result<&Entry, String> {
        let entry = self.library.find(agent, name).ok_or_else(|| match self.broken_file(name) {
            Some(error) => did_not_load(error),
            None => format!("There is no skill named {name:?}."),
        })?;
        self.obstacle(entry).map_or(Ok(entry), Err)
    }

    /// The skill that answers when no other does.
    pub fn fallback(&self, agent: &str) -> Option<&Entry> {
        self.library.triggers(agent).fallbacks().find_map(|id| self.runnable(agent, id).ok())
    }

    pub fn usable(&self, entry: &Entry) -> bool {
        entry.enabled && (entry.skill.policy.requires.is_empty() || self.obstacle(entry).is_none())
    }

    pub fn status(&self) -> Status {
        let Services { models, router, settings } = &*self.services;
        Status {
            skills: self.catalog().skills.len() as u32,
            index: router.state(),
            version: env!("CARGO_PKG_VERSION").into(),
            model: models.default_name(),
            starter: models.is_starter(),
            permissions: settings.permissions,
            workspace: settings.workspace.clone(),
            skills_dir: settings.skills_dir.clone(),
        }
    }
}
