//! One log line for each load, reload, removal and error. Text from files is escaped, so it cannot forge a line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use skillwire_catalog::{Catalog, Entry, PipelineEntry, Skills};
use skillwire_protocol::{Diagnostic, Severity};
use tracing::{error, info};

use crate::load::names;

pub(super) fn changes(before: &Catalog, after: &Catalog, stale: &BTreeSet<PathBuf>) {
    skills(&before.skills, &after.skills, "", |_| true);
    for (agent, now) in &after.agents {
        let was = before.agents.get(agent).unwrap_or(&before.skills);
        // What an agent shares with the default one has its line already.
        let is_own = |id: &str| was.get(id) != before.skills.get(id) || now.get(id) != after.skills.get(id);
        skills(was, now, &format!("{}/", one_line(agent)), is_own);
    }
    each(&before.commands, &after.commands, "command /", |_, _| Some("modified"), |_| true);
    let pipeline = |was: &PipelineEntry, now: &PipelineEntry| {
        (now.disk_hash == now.pipeline.hash && was != now).then_some("modified")
    };
    let has_loaded = |id: &str| after.pipelines.get(id).is_none_or(|entry| !entry.pipeline.nodes.is_empty());
    each(&before.pipelines, &after.pipelines, "pipeline ", pipeline, has_loaded);
    for item in before.diagnostics.diff(&after.diagnostics) {
        let (path, was, now) = match item {
            DiffItem::Add(path, now) => (path, &[][..], now),
            DiffItem::Update { old: (_, was), new: (path, now) } => (path, &was[..], now),
            DiffItem::Remove(..) => continue,
        };
        for diagnostic in now.iter().filter(|new| new.severity == Severity::Error && !was.contains(new)) {
            failure(path, diagnostic, stale.contains(path));
        }
    }
}

fn skills(before: &Skills, after: &Skills, prefix: &str, include: impl Fn(&str) -> bool) {
    let reason = |was: &Entry, now: &Entry| match (was.enabled, now.enabled) {
        (true, false) => Some("disabled"),
        (false, true) => Some("enabled"),
        // The error's line says that the previous version is kept.
        _ => (!now.stale).then_some("modified"),
    };
    each(before, after, prefix, reason, include);
}

fn each<T: PartialEq>(
    before: &OrdMap<String, T>,
    after: &OrdMap<String, T>,
    prefix: &str,
    reason: impl Fn(&T, &T) -> Option<&'static str>,
    include: impl Fn(&str) -> bool,
) {
    for item in before.diff(after) {
        let (action, id, reason) = match item {
            DiffItem::Add(id, _) => ("Loaded", id, Some("added")),
            DiffItem::Update { old: (_, was), new: (id, now) } => ("Reloaded", id, reason(was, now)),
            DiffItem::Remove(id, _) => ("Removed", id, Some("deleted")),
        };
        if let Some(reason) = reason.filter(|_| include(id)) {
            info!(target: "skills", "{action}: {prefix}{} ({reason})", one_line(id));
        }
    }
}

fn failure(path: &Path, diagnostic: &Diagnostic, is_stale: bool) {
    // `SKILL.md` alone would not say which skill it is.
    let parts = if path.file_name().is_some_and(names::is_manifest) { 2 } else { 1 };
    let name = path.ancestors().nth(parts).and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    let line = diagnostic.line.map(|line| format!(" at line {line}")).unwrap_or_default();
    let kept = if is_stale { " (keeping previous version)" } else { "" };
    let text = one_line(&format!("Error in {}: {}{line}{kept}", name.display(), diagnostic.message));
    error!(target: "skills", ?path, "{text}");
}

fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    line
}
