//! The loaded files, and finding a skill or a pipeline among them by name.

use std::collections::HashMap;
use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry, Pipeline, Skill, Skills};
use skillwire_router::Triggers;

/// The loaded files, with each agent's triggers.
#[derive(Default)]
pub struct Library {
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
pub fn put_skill(catalog: &mut Catalog, agent: &str, skill: Skill) {
    let skills = catalog.agents.get_mut(agent).unwrap_or(&mut catalog.skills);
    let id = skill.id.clone();
    let skill = Arc::new(skill);
    let entry = match skills.get(&id) {
        Some(current) => {
            let stands_in = (&current.skill.hash, &current.skill.path) != (&skill.hash, &skill.path);
            Entry { skill, stands_in, ..current.clone() }
        }
        None => Entry { stands_in: true, ..Entry::new(skill) },
    };
    skills.insert(id, entry);
}

/// By the file's stem, or else by its `name`.
pub fn find_pipeline<'c>(catalog: &'c Catalog, name: &str) -> Option<&'c Pipeline> {
    let by_name =
        || catalog.pipelines.values().find(|entry| entry.pipeline.file.name.as_deref() == Some(name));
    Some(&catalog.pipelines.get(name).or_else(by_name)?.pipeline)
}
