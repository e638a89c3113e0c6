//! Everything that a run depends on, as one immutable value.

use std::collections::{BTreeMap, HashMap};

use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry, Skill, Skills};
use skillwire_models::Models;
use skillwire_protocol::{ChannelInfo, Diagnostic, PipelineInfo, Severity, SkillInfo, Status};
use skillwire_router::{Router, Triggers};
use skillwire_tools::Toolset;

use crate::record::Redactor;
use crate::{Settings, Warnings, describe};

/// What is rebuilt when the configuration changes.
#[derive(Clone)]
pub struct Services {
    pub models: Arc<Models>,
    pub router: Router,
    pub settings: Settings,
}

#[derive(Clone)]
pub struct World {
    pub(crate) library: Arc<Library>,
    pub tools: Arc<Toolset>,
    pub services: Arc<Services>,
    pub pipelines: Arc<BTreeMap<String, PipelineInfo>>,
    pub channels: Arc<[ChannelInfo]>,
    /// What is wrong with the configuration file, while the last valid one stays in use.
    pub config_problem: Option<Diagnostic>,
    pub(crate) redactor: Redactor,
    pub(crate) warnings: Warnings,
}

/// The loaded files, with each agent's triggers.
#[derive(Default)]
pub(crate) struct Library {
    pub catalog: Arc<Catalog>,
    shared: Triggers,
    by_agent: HashMap<String, Triggers>,
}

impl Library {
    /// Costs as much as what changed.
    pub fn updated(&self, catalog: Arc<Catalog>) -> Self {
        let own = |(agent, skills): (&String, &Skills)| {
            (agent.clone(), self.triggers(agent).updated(self.skills(agent), skills))
        };
        Self {
            shared: self.shared.updated(&self.catalog.skills, &catalog.skills),
            by_agent: catalog.agents.iter().map(own).collect(),
            catalog,
        }
    }

    pub fn skills(&self, agent: &str) -> &Skills {
        self.catalog.skills_of(agent)
    }

    pub fn triggers(&self, agent: &str) -> &Triggers {
        self.by_agent.get(agent).unwrap_or(&self.shared)
    }

    /// By id, or by the name as a person or a model would write it.
    pub fn find(&self, agent: &str, name: &str) -> Option<&Entry> {
        let skills = self.skills(agent);
        skills.get(name).or_else(|| skills.get(&skillwire_catalog::slug(name)))
    }
}

/// Gives one run a version of a skill that is not the one on disk.
pub(crate) fn put_skill(catalog: &mut Catalog, agent: &str, skill: Skill) {
    let skills = catalog.agents.get_mut(agent).unwrap_or(&mut catalog.skills);
    let (id, skill) = (skill.id.clone(), Arc::new(skill));
    let entry = match skills.get(&id) {
        Some(current) => Entry { skill, ..current.clone() },
        None => Entry {
            skill,
            root: Arc::default(),
            stale: false,
            enabled: true,
            bundles_files: false,
            bundled: false,
        },
    };
    skills.insert(id, entry);
}

pub(crate) fn did_not_load(error: &Diagnostic) -> String {
    let line = error.line.map(|line| format!(", at line {line}")).unwrap_or_default();
    format!("The file {} is broken and did not load{line}: {}", error.path, error.message)
}

impl World {
    pub(crate) fn new(catalog: Arc<Catalog>, tools: Arc<Toolset>, services: Services) -> Self {
        Self {
            pipelines: Arc::new(describe::pipelines(&catalog, &tools, &services.settings)),
            warnings: Warnings::new(&catalog, &tools, &services.settings),
            library: Arc::new(Library::default().updated(catalog)),
            redactor: Redactor::new(&services.settings.secrets),
            tools,
            services: Arc::new(services),
            channels: crate::delivery::direct_channels().collect(),
            config_problem: None,
        }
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

    pub fn skill_info(&self, entry: &Entry) -> SkillInfo {
        describe::skill(entry, &self.tools, self.settings())
    }

    /// Why the skill cannot run now, if it cannot.
    pub(crate) fn obstacle(&self, entry: &Entry) -> Option<String> {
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
    pub(crate) fn broken_file(&self, name: &str) -> Option<&Diagnostic> {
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
