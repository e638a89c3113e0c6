//! Finds what uses a skill or a pipeline, in the catalog and in the configuration.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use skillwire_catalog::{Catalog, Skills, slug};
use skillwire_protocol::{Dependent, DependentKind, JournalKind};
use skillwire_router::Triggers;
use skillwire_state::{DEFAULT_AGENT, find_pipeline};

use super::link::{Link, config_path, name_in, yaml_in};
use crate::{Result, text_of};

/// A skill or a pipeline that others may use.
pub struct Subject<'a> {
    pub(super) home: &'a Path,
    pub(super) catalog: &'a Catalog,
    pub(super) agent: &'a str,
    pub(super) kind: JournalKind,
    pub(super) id: String,
}

pub(super) struct Found {
    pub dependent: Dependent,
    /// Each place in the dependent that holds the name, with its spelling there.
    pub links: Vec<(Link, String)>,
}

impl Found {
    fn naming(links: Vec<(Link, String)>, relation: impl Into<String>) -> Option<Self> {
        let (kind, name) = links.first()?.0.owner();
        let dependent =
            Dependent { kind, name: name.to_owned(), relation: relation.into(), relinkable: true };
        Some(Self { dependent, links })
    }

    fn indirect(kind: DependentKind, name: &str, relation: String) -> Self {
        let dependent = Dependent { kind, name: name.to_owned(), relation, relinkable: false };
        Self { dependent, links: Vec::new() }
    }
}

impl<'a> Subject<'a> {
    /// The skill as this agent sees it, or the pipeline. It need not exist any more.
    pub fn new(home: &'a Path, catalog: &'a Catalog, agent: &'a str, kind: JournalKind, name: &str) -> Self {
        // A pipeline's id is its file's stem, which need not be a slug.
        let id = if kind == JournalKind::Skill { slug(name) } else { name.to_owned() };
        Self { home, catalog, agent, kind, id }
    }

    pub(super) fn search(&self) -> Result<Vec<Found>> {
        let path = config_path(self.home);
        let config = yaml_in(&path, &text_of(&path)?.content)?;
        let mut found = match self.kind {
            JournalKind::Skill => self.users_of_skill(&config),
            JournalKind::Pipeline => self.users_of_pipeline(&self.id, &config),
            JournalKind::Directives => Vec::new(),
        };
        // Whatever starts one of the pipelines found stops working with it.
        let key = |found: &Found| (super::noun(found.dependent.kind), found.dependent.name.clone());
        let mut seen: HashSet<_> = found.iter().map(key).collect();
        let mut next = 0;
        while let Some(Dependent { kind, name, .. }) = found.get(next).map(|found| found.dependent.clone()) {
            next += 1;
            if kind != DependentKind::Pipeline {
                continue;
            }
            for user in self.users_of_pipeline(&name, &config).iter().filter(|user| seen.insert(key(user))) {
                let relation = format!("reaches it through the pipeline {name}");
                found.push(Found::indirect(user.dependent.kind, &user.dependent.name, relation));
            }
        }
        Ok(found)
    }

    /// Whether the id means the same file in these skills. A named agent may have a skill of its own under it.
    fn is_seen_in(&self, skills: &Skills) -> bool {
        let path = |skills: &Skills| skills.get(&self.id).map(|entry| entry.skill.path.clone());
        path(skills) == path(self.catalog.skills_of(self.agent))
    }

    fn users_of_skill(&self, config: &Value) -> Vec<Found> {
        let is_named = |name: &str| slug(name) == self.id;
        // Pipelines, commands and roles are every agent's, so they go by the shared skills.
        let is_shared = self.is_seen_in(&self.catalog.skills);
        let names_shared = |name: &str| is_shared && is_named(name);

        let mut found = self.stages("skill", names_shared);
        for (name, schedule) in schedules(config) {
            let skills = self.catalog.skills_of(schedule["agent"].as_str().unwrap_or(DEFAULT_AGENT));
            if !self.is_seen_in(skills) {
                continue;
            }
            found.extend(schedule_naming(&name, schedule, "skill", is_named));
            let triggers = skills.get(&self.id).into_iter().flat_map(|entry| &entry.skill.schedules);
            let has_trigger = triggers.into_iter().any(|trigger| trigger.eq_ignore_ascii_case(&name));
            if has_trigger && schedule["skill"].is_null() && schedule["pipeline"].is_null() {
                let relation = format!("runs it by its trigger schedule:{name}");
                found.push(Found::indirect(DependentKind::Schedule, &name, relation));
            }
        }
        found.extend(self.delegators(is_shared));
        for command in self.catalog.commands.values() {
            // The name of an agent comes first.
            let is_skill = |name: &String| names_shared(name) && config["agents"].get(name).is_none();
            let link = || Link::Command { name: command.name.clone(), path: command.path.clone() };
            let written = command.agent.clone().filter(is_skill);
            found.extend(written.and_then(|written| Found::naming(vec![(link(), written)], "runs it")));
        }
        for (name, skill) in config["workers"]["roles"].as_object().into_iter().flatten() {
            let written = name_in(skill).filter(|skill| names_shared(skill));
            let links = written.map(|written| (Link::Role { name: name.clone() }, written));
            found.extend(Found::naming(links.into_iter().collect(), "gives it to its workers"));
        }
        found
    }

    fn delegators(&self, is_shared: bool) -> Vec<Found> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        if !is_shared {
            // A shared skill means the shared one of this id, and an edit of it would reach every agent.
            seen.extend(self.catalog.skills.values().map(|entry| &entry.skill.path));
        }
        for skills in self.catalog.views().filter(|skills| self.is_seen_in(skills)) {
            // Only a skill that exists has a command to mention.
            let exists = skills.contains_key(&self.id);
            let triggers = exists.then(|| Triggers::default().updated(&Skills::new(), skills));
            let others = skills.values().map(|entry| &entry.skill).filter(|skill| skill.id != self.id);
            for skill in others.filter(|skill| seen.insert(&skill.path)) {
                let link = || Link::Delegate { skill: skill.id.clone(), path: skill.path.clone() };
                let listed = skill.delegates.iter().filter(|name| slug(name) == self.id);
                let links = listed.map(|name| (link(), name.clone())).collect();
                found.extend(Found::naming(links, "hands work to it").or_else(|| {
                    let relation = || "mentions its command".to_owned();
                    let is_mentioned = triggers.as_ref()?.hand_offs(skills, skill).contains(&self.id);
                    is_mentioned.then(|| Found::indirect(DependentKind::Skill, &skill.id, relation()))
                }));
            }
        }
        found
    }

    fn users_of_pipeline(&self, id: &str, config: &Value) -> Vec<Found> {
        let is_named = |name: &str| find_pipeline(self.catalog, name).map_or(name, |found| &found.id) == id;
        let mut found = self.stages("pipeline", is_named);
        for (name, schedule) in schedules(config) {
            found.extend(schedule_naming(&name, schedule, "pipeline", is_named));
        }
        for (name, webhook) in config["webhooks"].as_object().into_iter().flatten() {
            let written = name_in(&webhook["pipeline"]).filter(|written| is_named(written));
            let links = written.map(|written| (Link::Webhook { name: name.clone() }, written));
            found.extend(Found::naming(links.into_iter().collect(), "starts it"));
        }
        found
    }

    /// The pipelines with a stage whose `key` names it.
    fn stages(&self, key: &str, is_named: impl Fn(&str) -> bool) -> Vec<Found> {
        let mut found = Vec::new();
        for pipeline in self.catalog.pipelines.values().map(|entry| &entry.pipeline) {
            let mut ids = Vec::new();
            let mut links = Vec::new();
            for stage in &pipeline.file.stages {
                let written = if key == "skill" { &stage.skill } else { &stage.pipeline };
                let Some(written) = written.as_ref().filter(|written| is_named(written)) else { continue };
                let link = Link::Stage {
                    pipeline: pipeline.id.clone(),
                    path: pipeline.path.clone(),
                    stage: stage.id.clone(),
                    key: key.to_owned(),
                };
                ids.push(stage.id.as_str());
                links.push((link, written.clone()));
            }
            let noun = if ids.len() == 1 { "stage" } else { "stages" };
            found.extend(Found::naming(links, format!("runs it in the {noun} {}", ids.join(", "))));
        }
        found
    }
}

fn schedules(config: &Value) -> impl Iterator<Item = (String, &Value)> {
    let all = config["schedules"].as_array().into_iter().flatten();
    all.filter_map(|schedule| Some((name_in(&schedule["name"])?, schedule)))
}

fn schedule_naming(
    name: &str,
    schedule: &Value,
    key: &str,
    is_named: impl Fn(&str) -> bool,
) -> Option<Found> {
    let written = name_in(&schedule[key]).filter(|written| is_named(written))?;
    Found::naming(vec![(Link::Schedule { name: name.to_owned(), key: key.to_owned() }, written)], "runs it")
}
