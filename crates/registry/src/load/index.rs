//! Decides which file is used when several claim one name. A change recomputes only the names that it affects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry, Pipeline, PipelineEntry};
use skillwire_protocol::{Diagnostic, Severity};

use super::copies;
use super::origin::{DEFAULT_AGENT, Kind, Origin};
use super::record::{Record, Value, report};
use crate::disabled;

/// Identifies a tree for as long as it is among the sources, even if its precedence changes.
pub(super) type TreeId = usize;

/// A file, by its tree and its path there.
pub(crate) type Key = (TreeId, PathBuf);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Name {
    Id(Kind, String),
    /// A folder, a link or a file of another kind, which only has something to report.
    Problem(PathBuf),
}

struct Claim {
    key: Key,
    record: Arc<Record>,
    /// The record's value, or else the last one that the file had.
    value: Option<Value>,
}

impl Claim {
    fn is_stale(&self) -> bool {
        self.record.value.is_none() && self.value.is_some()
    }
}

/// All the files that claim one name.
#[derive(Default)]
struct Contest {
    claims: Vec<Claim>,
    /// The paths under which it has diagnostics.
    reported: Vec<PathBuf>,
}

#[derive(Default)]
pub(super) struct Index {
    pub catalog: Catalog,
    /// Each tree's rank and origin.
    origins: HashMap<TreeId, (usize, Origin)>,
    names: HashMap<Key, Name>,
    contests: HashMap<Name, Contest>,
    /// One file can compete for several names, such as a command in a folder that is a skill root too.
    reports: HashMap<PathBuf, BTreeMap<Name, Vec<Diagnostic>>>,
    disabled: disabled::Lookup,
    undecided: BTreeSet<Name>,
    changed: bool,
}

/// What applying a batch of changes did to the catalog.
#[derive(Default)]
pub(crate) struct Outcome {
    /// The catalog differs from the one before.
    pub changed: bool,
    /// A watched file may have changed.
    pub watched: bool,
    /// The broken files, among those looked at, whose last valid version is kept.
    pub stale: BTreeSet<PathBuf>,
}

/// Stores or removes a value, and leaves the map's structure shared when it is there already.
macro_rules! assign {
    ($index:ident, $map:expr, $key:expr, $value:expr) => {{
        let value = $value;
        if $map.get($key) != value.as_ref() {
            $index.changed = true;
            match value {
                Some(value) => $map.insert($key.to_owned(), value),
                None => $map.remove($key),
            };
        }
    }};
}

impl Index {
    /// Takes the origins in order of precedence.
    pub fn set_origins(&mut self, origins: Vec<(TreeId, Origin)>) {
        let agents: BTreeSet<_> = origins
            .iter()
            .filter_map(|(_, origin)| origin.agent.clone())
            .filter(|name| name != DEFAULT_AGENT)
            .collect();
        let known: BTreeSet<_> = self.catalog.agents.keys().cloned().collect();
        for agent in agents.symmetric_difference(&known) {
            assign!(
                self,
                self.catalog.agents,
                agent,
                agents.contains(agent).then(|| self.catalog.skills.clone())
            );
        }
        let origins: HashMap<_, _> =
            origins.into_iter().enumerate().map(|(rank, (id, origin))| (id, (rank, origin))).collect();
        if self.origins.iter().any(|(id, old)| origins.get(id) != Some(old)) || agents != known {
            let gone: Vec<_> =
                self.names.keys().filter(|key| !origins.contains_key(&key.0)).cloned().collect();
            gone.iter().for_each(|key| drop(self.withdraw(key)));
            self.undecided.extend(self.contests.keys().cloned());
        }
        self.origins = origins;
    }

    /// The id under which this file is loaded.
    pub fn loaded_id(&self, key: &Key) -> Option<&str> {
        let name = self.names.get(key)?;
        let claim = self.contests.get(name)?.claims.iter().find(|claim| claim.key == *key)?;
        match name {
            Name::Id(_, id) => claim.value.is_some().then_some(id),
            Name::Problem(_) => None,
        }
    }

    pub fn set(&mut self, key: Key, record: Option<Arc<Record>>) {
        let last_valid = self.withdraw(&key);
        let (Some(record), Some((_, origin))) = (record, self.origins.get(&key.0)) else { return };
        let (name, value) = match (&record.id, &record.value, last_valid) {
            (None, ..) => (Name::Problem(record.path.clone()), None),
            (Some(_), None, Some((name, value))) => (name, Some(value)),
            (Some(_), None, None) if record.diagnostics.is_empty() => return,
            (Some(_), None, None) if !record.has_error() => (Name::Problem(record.path.clone()), None),
            (Some(id), value, _) => (Name::Id(origin.kind, id.clone()), value.clone()),
        };
        self.names.insert(key.clone(), name.clone());
        let claims = &mut self.contests.entry(name.clone()).or_default().claims;
        claims.reserve_exact(1);
        claims.push(Claim { key, record, value });
        self.undecided.insert(name);
    }

    fn withdraw(&mut self, key: &Key) -> Option<(Name, Value)> {
        let name = self.names.remove(key)?;
        self.undecided.insert(name.clone());
        let claims = &mut self.contests.get_mut(&name)?.claims;
        let claim = claims.swap_remove(claims.iter().position(|claim| claim.key == *key)?);
        Some((name, claim.value?))
    }

    /// Brings the catalog up to date with every `set` so far.
    pub fn decide(&mut self) -> Outcome {
        let mut outcome = Outcome::default();
        let mut reported = BTreeSet::new();
        // From the last, so that the list of disabled skills is known before the skills.
        while let Some(name) = self.undecided.pop_last() {
            let mut contest = self.contests.remove(&name).unwrap_or_default();
            self.sort(&mut contest.claims);
            if let Name::Id(kind, id) = &name {
                outcome.watched |= *kind == Kind::Watched;
                self.award(*kind, id, &contest.claims);
            }
            let stale = contest.claims.iter().filter(|claim| claim.is_stale());
            outcome.stale.extend(stale.map(|claim| claim.record.path.clone()));
            reported.extend(self.report(&name, &mut contest));
            if !contest.claims.is_empty() {
                self.contests.insert(name, contest);
            }
        }
        for path in &reported {
            let all: Vec<_> =
                self.reports.get(path).into_iter().flat_map(|r| r.values()).flatten().cloned().collect();
            if all.is_empty() {
                self.reports.remove(path);
            }
            assign!(self, self.catalog.diagnostics, path, Some(all).filter(|all| !all.is_empty()));
        }
        Outcome { changed: std::mem::take(&mut self.changed), ..outcome }
    }

    /// A file that never loaded still beats lower roots and its own copies, but no other sound file in its root.
    fn sort(&self, claims: &mut [Claim]) {
        if claims.len() < 2 {
            return;
        }
        let records: Vec<_> = claims.iter().map(|claim| Arc::clone(&claim.record)).collect();
        let copies = copies::among(&records.iter().map(|record| &*record.path).collect::<Vec<_>>());
        claims.sort_by_cached_key(|Claim { key, record, value }| {
            let rank = self.origins.get(&key.0).map(|(rank, _)| *rank);
            (record.bundled, rank, copies.contains(&*record.path), value.is_none(), key.1.clone())
        });
    }

    fn origin(&self, claim: &Claim) -> Option<&Origin> {
        self.origins.get(&claim.key.0).map(|(_, origin)| origin)
    }

    fn owner(&self, claim: &Claim) -> Option<&str> {
        self.origin(claim)?.agent.as_deref()
    }

    fn winner<'a>(&self, claims: &'a [Claim], agent: &str) -> Option<&'a Claim> {
        claims.iter().find(|claim| self.owner(claim).is_none_or(|owner| owner == agent))
    }

    fn award(&mut self, kind: Kind, id: &str, claims: &[Claim]) {
        let winner = self.winner(claims, DEFAULT_AGENT);
        let value = winner.and_then(|claim| claim.value.clone());
        let text = match &value {
            Some(Value::Text(text)) => Arc::clone(text),
            _ => Arc::default(),
        };
        match kind {
            Kind::Skill => {
                assign!(self, self.catalog.skills, id, self.entry(winner));
                for agent in self.catalog.agents.keys().cloned().collect::<Vec<_>>() {
                    let entry = self.entry(self.winner(claims, &agent));
                    if let Some(skills) = self.catalog.agents.get_mut(&agent) {
                        assign!(self, skills, id, entry);
                    }
                }
            }
            Kind::Command => {
                let command = if let Some(Value::Command(command)) = value { Some(command) } else { None };
                assign!(self, self.catalog.commands, id, command);
            }
            Kind::Pipeline => {
                let entry = winner.map(|Claim { record, .. }| {
                    let pipeline = match value {
                        Some(Value::Pipeline(pipeline)) => pipeline,
                        // One that never loaded is listed with no stages, so that the editor can show why.
                        _ => Arc::new(Pipeline {
                            id: id.into(),
                            path: record.path.clone(),
                            ..Pipeline::default()
                        }),
                    };
                    PipelineEntry { pipeline, disk_hash: record.hash.clone() }
                });
                assign!(self, self.catalog.pipelines, id, entry);
            }
            Kind::Directives => self.changed |= replace(&mut self.catalog.directives, text),
            Kind::WorkspaceInstructions => {
                self.changed |= replace(&mut self.catalog.workspace_instructions, text)
            }
            Kind::Disabled => {
                let before = std::mem::replace(&mut self.disabled, disabled::Lookup::of(&text));
                let switched = self.contests.iter().filter(|(_, contest)| {
                    let is_switched =
                        |claim| self.is_off(&before, claim) != self.is_off(&self.disabled, claim);
                    contest.claims.iter().any(is_switched)
                });
                let switched: Vec<Name> = switched.map(|(name, _)| name.clone()).collect();
                self.undecided.extend(switched);
            }
            Kind::Watched => {}
        }
    }

    fn is_off(&self, list: &disabled::Lookup, claim: &Claim) -> bool {
        let Some(Value::Skill(skill)) = &claim.value else { return false };
        list.is_off(self.owner(claim), &skill.id, &skill.path)
    }

    fn entry(&self, claim: Option<&Claim>) -> Option<Entry> {
        let claim = claim?;
        let Some(Value::Skill(skill)) = &claim.value else { return None };
        Some(Entry {
            stands_in: false,
            skill: Arc::clone(skill),
            root: Arc::clone(&self.origin(claim)?.path),
            stale: claim.is_stale(),
            enabled: !self.is_off(&self.disabled, claim),
            bundles_files: claim.record.bundles_files,
            bundled: claim.record.bundled,
        })
    }

    /// Replaces the contest's diagnostics, and gives every path that had or has some.
    fn report(&mut self, name: &Name, contest: &mut Contest) -> Vec<PathBuf> {
        let mut paths = std::mem::take(&mut contest.reported);
        for path in &paths {
            self.reports.get_mut(path).and_then(|reports| reports.remove(name));
        }
        let mut seen = BTreeSet::new();
        for claim in contest.claims.iter().filter(|claim| seen.insert(&claim.record.path)) {
            let diagnostics = self.diagnostics(name, claim, &contest.claims);
            if !diagnostics.is_empty() {
                self.reports.entry(claim.record.path.clone()).or_default().insert(name.clone(), diagnostics);
                contest.reported.push(claim.record.path.clone());
            }
        }
        paths.extend_from_slice(&contest.reported);
        paths
    }

    fn diagnostics(&self, name: &Name, claim: &Claim, claims: &[Claim]) -> Vec<Diagnostic> {
        let record = &claim.record;
        let mut diagnostics = record.diagnostics.clone();
        if claim.is_stale() && !record.has_error() {
            diagnostics.clear();
            let message = "the file no longer holds a skill".to_owned();
            let fix = "Restore its keys or its frontmatter, or delete the file to remove the skill.";
            diagnostics.push(report(Severity::Error, "no-longer-a-skill", &record.path, message, fix));
        }
        if let Name::Id(_, id) = name
            && let Some(winner) = self.winner(claims, self.owner(claim).unwrap_or(DEFAULT_AGENT))
            && winner.record.real != record.real
        {
            // Overriding a lower root is what roots are for. A clash within one is more likely a slip.
            let is_clash = winner.key.0 == claim.key.0 && !record.bundled;
            let severity = if is_clash { Severity::Warning } else { Severity::Info };
            let message = format!("`{id}` is shadowed by {}", winner.record.path.display());
            diagnostics.push(report(severity, "shadowed", &record.path, message, "To use both, rename one."));
        }
        diagnostics
    }
}

/// Whether the text was different.
fn replace(slot: &mut Arc<str>, text: Arc<str>) -> bool {
    let before = std::mem::replace(slot, text);
    before != *slot
}
