//! Replacing the world, telling clients what changed, and the snapshot that a client starts from.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Catalog, slug};
use skillwire_protocol::{Diagnostic, RunDetail, RunStatus, Severity, SkillList, Snapshot, StateEvent};
use skillwire_store::RunFilter;
use skillwire_tools::Toolset;
use tokio::sync::broadcast;

use crate::record::Redactor;
use crate::warnings::{changed, changed_for_agents};
use crate::{Engine, EngineError, Published, Services, Warnings, World, blocking, describe};

/// The most waiting runs, and the most that ended since a client left, that a snapshot holds.
const SNAPSHOT_RUNS: u32 = 500;
/// A run's end is stored before it is announced, so look back a little further than the client's last event.
const COMMIT_SLACK_MS: u64 = 10_000;

impl Engine {
    pub fn set_catalog(&self, catalog: Arc<Catalog>) {
        self.change(|world| {
            world.services.router.update(Arc::clone(&catalog));
            world.library = Arc::new(world.library.updated(catalog));
        });
    }

    pub fn set_tools(&self, tools: Arc<Toolset>) {
        self.change(|world| world.tools = tools);
    }

    pub fn set_services(&self, services: Services) {
        self.change(|world| {
            services.router.update(Arc::clone(world.catalog()));
            world.services = Arc::new(services);
            world.config_problem = None;
        });
    }

    pub fn set_config_problem(&self, problem: Diagnostic) {
        self.change(|world| world.config_problem = Some(problem));
    }

    pub fn announce_status(&self) {
        self.hub.announce(&StateEvent::Status { status: self.world().status() });
    }

    pub(crate) fn change(&self, edit: impl FnOnce(&mut World)) {
        let _in_order = self.changing.lock();
        let before = self.world();
        let mut after = World::clone(&before);
        edit(&mut after);
        let rules_changed =
            !Arc::ptr_eq(&before.tools, &after.tools) || !Arc::ptr_eq(&before.services, &after.services);
        if rules_changed {
            after.redactor = Redactor::new(&after.settings().secrets);
            after.warnings = Warnings::new(after.catalog(), &after.tools, after.settings());
        } else {
            after.warnings =
                before.warnings.updated(before.catalog(), after.catalog(), &after.tools, after.settings());
        }
        if rules_changed || touches_pipelines(before.catalog(), after.catalog()) {
            after.pipelines = Arc::new(describe::pipelines(after.catalog(), &after.tools, after.settings()));
        }
        let mut events = skill_events(&before, &after);
        if rules_changed {
            events.extend(tool_events(&before, &after));
        }
        events.extend(diagnostic_events(&before, &after));
        if rules_changed || touches_own_skills(before.catalog(), after.catalog()) {
            let agents = describe::agents(&after);
            events.extend((agents != describe::agents(&before)).then_some(StateEvent::Agents { agents }));
        }
        events.extend(other_events(&before, &after));
        // Stored first: a client that connects in between gets the new state twice, and never misses it.
        self.world.store(Arc::new(after));
        events.iter().for_each(|event| self.hub.announce(event));
        self.changed.send_replace(());
    }

    pub async fn skill_list(&self) -> SkillList {
        let world = self.world();
        blocking(move || skill_list(&world)).await
    }

    /// The first frame for a client, and everything that follows it. `since` is the last `seq` that it saw.
    pub async fn connect(
        &self,
        since: Option<u64>,
    ) -> Result<(Published, broadcast::Receiver<Published>), EngineError> {
        let mut joined = self.hub.join();
        let world = self.world();
        let resting = self.resting_runs(since, &joined.runs).await?;
        joined.runs.extend(resting);
        let approvals = self.store.approvals().await?;
        let frame = blocking(move || {
            let SkillList { skills, diagnostics } = skill_list(&world);
            joined.tests.retain(|tests| world.catalog().skills.contains_key(&tests.id));
            let snapshot = Snapshot {
                status: world.status(),
                skills,
                diagnostics,
                tests: joined.tests,
                agents: describe::agents(&world),
                commands: describe::commands(world.catalog()),
                pipelines: world.pipelines.values().cloned().collect(),
                tools: world.tools.infos(),
                channels: world.channels.to_vec(),
                progress: joined.progress,
                approvals,
                runs: joined.runs,
            };
            Published::state(joined.seq, &StateEvent::Snapshot(Box::new(snapshot)))
        });
        Ok((frame.await, joined.frames))
    }

    async fn resting_runs(
        &self,
        since: Option<u64>,
        live: &[RunDetail],
    ) -> Result<Vec<RunDetail>, EngineError> {
        let latest = || RunFilter { limit: SNAPSHOT_RUNS, ..RunFilter::default() };
        let mut runs = self.store.runs(&RunFilter { status: Some(RunStatus::Waiting), ..latest() }).await?;
        // Those that another process executes, or that are yet to be resumed.
        runs.extend(self.store.runs(&RunFilter { status: Some(RunStatus::Running), ..latest() }).await?);
        if let Some(seq) = since {
            let changed_since = Some((seq / 1000).saturating_sub(COMMIT_SLACK_MS));
            runs.extend(self.store.runs(&RunFilter { changed_since, ..latest() }).await?);
        }
        let mut seen: HashSet<String> = live.iter().map(|detail| detail.run.id.clone()).collect();
        let mut details = Vec::new();
        for run in runs {
            if seen.insert(run.id.clone()) {
                details.push(self.store.with_events(run).await?);
            }
        }
        Ok(details)
    }
}

fn skill_list(world: &World) -> SkillList {
    let mut list = describe::skills(world.catalog(), &world.tools, world.settings(), &world.warnings);
    list.diagnostics.extend(world.config_problem.clone());
    list
}

/// Whether the change concerns an id under which a named agent has, or had, something other than the default agent.
fn touches_own_skills(before: &Catalog, after: &Catalog) -> bool {
    let differs =
        |catalog: &Catalog, id: &String| catalog.views().any(|own| own.get(id) != catalog.skills.get(id));
    let mut ids =
        changed(&before.skills, &after.skills).chain(changed_for_agents(before, after).map(|(_, id)| id));
    ids.any(|id| differs(before, id) || differs(after, id))
}

fn touches_pipelines(before: &Catalog, after: &Catalog) -> bool {
    let skills: HashSet<&String> = changed(&before.skills, &after.skills).collect();
    let mut stages = after.pipelines.values().flat_map(|entry| &entry.pipeline.file.stages);
    before.pipelines.diff(&after.pipelines).next().is_some()
        || stages.any(|stage| stage.skill.as_deref().is_some_and(|name| skills.contains(&slug(name))))
}

fn skill_events(before: &World, after: &World) -> Vec<StateEvent> {
    let event = |item: DiffItem<'_, '_, String, skillwire_catalog::Entry>| match item {
        DiffItem::Add(id, entry) => StateEvent::SkillAdded { id: id.clone(), skill: after.skill_info(entry) },
        DiffItem::Remove(id, _) => StateEvent::SkillRemoved { id: id.clone() },
        DiffItem::Update { old: (_, old), new: (id, new) } => {
            let mended = old.stale && !new.stale;
            let (id, skill) = (id.clone(), after.skill_info(new));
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
fn tool_events(before: &World, after: &World) -> Vec<StateEvent> {
    let tools = after.tools.infos();
    let listing = (tools != before.tools.infos()).then_some(StateEvent::Tools { tools });
    let statuses = after.catalog().skills.iter().filter_map(|(id, entry)| {
        let skill = after.skill_info(entry);
        (skill != before.skill_info(entry)).then(|| StateEvent::SkillStatus { id: id.clone(), skill })
    });
    listing.into_iter().chain(statuses).collect()
}

fn diagnostic_events(before: &World, after: &World) -> Vec<StateEvent> {
    let mut events = Vec::new();
    let (old, new) = (before.catalog(), after.catalog());
    let mut stale = None;
    let reread: BTreeSet<_> = changed(&old.diagnostics, &new.diagnostics).collect();
    let mut files = reread.clone();
    files.extend(changed(&before.warnings.by_file, &after.warnings.by_file));
    for file in files {
        let (path, diagnostics) = (file.display().to_string(), after.warnings.with_own(new, file));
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

fn other_events(before: &World, after: &World) -> Vec<StateEvent> {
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
