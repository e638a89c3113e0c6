//! Compares two snapshots, and gives the events that bring a client from one to the other.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Catalog, slug};
use skillwire_protocol::{Diagnostic, Severity, StateEvent};

use crate::warnings::{changed, changed_for_agents};
use crate::{StateSnapshot, describe};

pub fn events(before: &StateSnapshot, after: &StateSnapshot) -> Vec<StateEvent> {
    let rules_changed = rules_differ(before, after);
    let mut events = skill_events(before, after);
    if rules_changed {
        events.extend(tool_events(before, after));
    }
    events.extend(diagnostic_events(before, after));
    if rules_changed || touches_own_skills(before.catalog(), after.catalog()) {
        let agents = describe::agents(after);
        events.extend((agents != describe::agents(before)).then_some(StateEvent::Agents { agents }));
    }
    events.extend(other_events(before, after));
    events
}

/// The tools or the settings were replaced, which can change what any skill may do.
pub fn rules_differ(before: &StateSnapshot, after: &StateSnapshot) -> bool {
    !Arc::ptr_eq(&before.tools, &after.tools) || !Arc::ptr_eq(&before.services, &after.services)
}

/// Whether the change concerns an id under which a named agent has, or had, something other than the default agent.
fn touches_own_skills(before: &Catalog, after: &Catalog) -> bool {
    let differs =
        |catalog: &Catalog, id: &String| catalog.views().any(|own| own.get(id) != catalog.skills.get(id));
    let mut ids =
        changed(&before.skills, &after.skills).chain(changed_for_agents(before, after).map(|(_, id)| id));
    ids.any(|id| differs(before, id) || differs(after, id))
}

pub fn touches_pipelines(before: &Catalog, after: &Catalog) -> bool {
    let skills: HashSet<&String> = changed(&before.skills, &after.skills).collect();
    let mut stages = after.pipelines.values().flat_map(|entry| &entry.pipeline.file.stages);
    before.pipelines.diff(&after.pipelines).next().is_some()
        || stages.any(|stage| stage.skill.as_deref().is_some_and(|name| skills.contains(&slug(name))))
}

fn skill_events(before: &StateSnapshot, after: &StateSnapshot) -> Vec<StateEvent> {
    let event = |item: DiffItem<'_, '_, String, skillwire_catalog::Entry>| match item {
        DiffItem::Add(id, entry) => StateEvent::SkillAdded { id: id.clone(), skill: after.skill_info(entry) },
        DiffItem::Remove(id, _) => StateEvent::SkillRemoved { id: id.clone() },
        DiffItem::Update { old: (_, old), new: (id, new) } => {
            let mended = old.stale && !new.stale;
            let id = id.clone();
            let skill = after.skill_info(new);
            if mended || (&old.skill.hash, &old.skill.path) != (&new.skill.hash, &new.skill.path) {
                StateEvent::SkillModified { id, skill }
            } else {
                StateEvent::SkillStatus { id, skill }
            }
        }
    };
    let mut events: Vec<_> = before.catalog().skills.diff(&after.catalog().skills).map(event).collect();
    // A renamed skill leaves first, so that a client can give its place to the new name.
    events.sort_by_key(|event| !matches!(event, StateEvent::SkillRemoved { .. }));
    events
}

/// Tools came or went, or the tier changed: any skill's effective tools may differ.
fn tool_events(before: &StateSnapshot, after: &StateSnapshot) -> Vec<StateEvent> {
    let tools = after.tools.infos();
    let listing = (tools != before.tools.infos()).then_some(StateEvent::Tools { tools });
    let statuses = after.catalog().skills.iter().filter_map(|(id, entry)| {
        let skill = after.skill_info(entry);
        (skill != before.skill_info(entry)).then(|| StateEvent::SkillStatus { id: id.clone(), skill })
    });
    listing.into_iter().chain(statuses).collect()
}

fn diagnostic_events(before: &StateSnapshot, after: &StateSnapshot) -> Vec<StateEvent> {
    let mut events = Vec::new();
    let (old, new) = (before.catalog(), after.catalog());
    let mut stale = None;
    let reread: BTreeSet<_> = changed(&old.diagnostics, &new.diagnostics).collect();
    let mut files = reread.clone();
    files.extend(changed(&before.warnings.by_file, &after.warnings.by_file));
    for file in files {
        let path = file.display().to_string();
        let diagnostics = after.warnings.with_own(new, file);
        let error = diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error).cloned();
        events.push(StateEvent::Diagnostics { path: path.clone(), diagnostics });
        let is_pipeline = || new.pipelines.values().any(|entry| entry.pipeline.path == *file);
        if let Some(Diagnostic { line, message, .. }) =
            error.filter(|_| reread.contains(file) && !is_pipeline())
        {
            let stale: &Vec<_> =
                stale.get_or_insert_with(|| new.skills.values().filter(|entry| entry.stale).collect());
            let id = stale.iter().find(|entry| entry.skill.path == *file).map(|entry| entry.skill.id.clone());
            events.push(StateEvent::SkillError { path, id, line, message });
        }
    }
    if let Some(problem) = after.config_problem.as_ref().or(before.config_problem.as_ref())
        && before.config_problem != after.config_problem
    {
        let diagnostics = after.config_problem.iter().cloned().collect();
        events.push(StateEvent::Diagnostics { path: problem.path.clone(), diagnostics });
    }
    events
}

fn other_events(before: &StateSnapshot, after: &StateSnapshot) -> Vec<StateEvent> {
    let mut events = Vec::new();
    if !Arc::ptr_eq(&before.pipelines, &after.pipelines) {
        let removed = before.pipelines.keys().filter(|id| !after.pipelines.contains_key(*id));
        events.extend(removed.map(|id| StateEvent::PipelineRemoved { id: id.clone() }));
        let changed = after.pipelines.iter().filter(|(id, info)| before.pipelines.get(*id) != Some(info));
        events.extend(
            changed.map(|(id, info)| StateEvent::PipelineChanged {
                id: id.clone(),
                pipeline: info.clone().into(),
            }),
        );
    }
    if before.catalog().commands.diff(&after.catalog().commands).next().is_some() {
        events.push(StateEvent::Commands { commands: describe::commands(after.catalog()) });
    }
    if before.catalog().directives != after.catalog().directives {
        events.push(StateEvent::DirectivesChanged);
    }

    if before.channels != after.channels {
        events.push(StateEvent::Channels { channels: after.channels.to_vec() });
    }
    let status = after.status();
    if status != before.status() {
        events.push(StateEvent::Status { status });
    }
    events
}
