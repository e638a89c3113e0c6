//! Skills and catalogs for the tests.

use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry, Skill, hash};

pub fn skill(id: &str, description: &str) -> Skill {
    Skill { id: id.into(), name: id.into(), description: description.into(), auto: true, ..Skill::default() }
}

pub fn entry(mut skill: Skill) -> Entry {
    skill.hash = hash(format!("{skill:?}").as_bytes());
    Entry {
        skill: Arc::new(skill),
        root: Arc::default(),
        stale: false,
        enabled: true,
        bundles_files: false,
        bundled: false,
    }
}

pub fn catalog(skills: impl IntoIterator<Item = Skill>) -> Catalog {
    Catalog {
        skills: skills.into_iter().map(|skill| (skill.id.clone(), entry(skill))).collect(),
        ..Catalog::default()
    }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}
