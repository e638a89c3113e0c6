//! Installing and removing skills, with their folders and their entries in `skills.lock`.

use std::path::Path;
use std::sync::Arc;

use skillwire_catalog::{Catalog, Entry};
use skillwire_protocol::{
    InstallPreview, InstallRequest, InstalledFrom, JournalAction, JournalEntry, JournalKind, JournalSource,
    SkillProvenance,
};
use skillwire_registry::install::{
    Integrity, Lock, Plan, Source, Step, Verified, install, plan_add, removal_extent, uninstall,
};
use skillwire_registry::{InstallError, remove_skill};

use crate::journal::{LockEdit, Planned, Tree};
use crate::offer::preview;
use crate::{Authoring, AuthoringError, Journal, Result, SkillRef};

/// For a person at a terminal.
impl Journal {
    /// Each step gets an entry of its own.
    pub fn install(&self, steps: &[&Step], catalog: &Catalog) -> Result<Vec<JournalEntry>> {
        let writer = self.lock()?;
        let commit =
            |step: &&Step| writer.commit(plan_install(&self.home, step)?, JournalSource::Cli.into(), catalog);
        steps.iter().map(commit).filter_map(Result::transpose).collect()
    }

    pub fn remove(&self, entry: &Entry, catalog: &Catalog) -> Result<Option<JournalEntry>> {
        let writer = self.lock()?;
        writer.commit(plan_removal(&self.home, entry)?, JournalSource::Cli.into(), catalog)
    }

    /// Removes what `skills.lock` lists under this id, even if it is broken or gone.
    pub fn uninstall(&self, id: &str, catalog: &Catalog) -> Result<Option<JournalEntry>> {
        let writer = self.lock()?;
        let top =
            Lock::of_home(&self.home)?.location(id).ok_or_else(|| InstallError::NotInstalled(id.into()))?;
        let file = if top.is_dir() { top.join("SKILL.md") } else { top.clone() };
        let mut planned = plan_deletion(&self.home, id, &file, &top)?;
        planned.apply = Some(Box::new(|| Ok(uninstall(&self.home, id).map(drop)?)));
        writer.commit(planned, JournalSource::Cli.into(), catalog)
    }
}

pub(crate) fn plan_removal(home: &Path, entry: &Entry) -> Result<Planned<'static>> {
    let mut planned = plan_deletion(home, &entry.skill.id, &entry.skill.path, &removal_extent(home, entry)?)?;
    let home = home.to_owned();
    let entry = entry.clone();
    planned.apply = Some(Box::new(move || Ok(remove_skill(&home, &entry).map(drop)?)));
    Ok(planned)
}

fn plan_deletion<'a>(home: &Path, id: &str, file: &Path, top: &Path) -> Result<Planned<'a>> {
    let mut planned = Planned::new(JournalKind::Skill, JournalAction::Delete, id, file);
    planned.replace(top, Tree::default())?;
    let lock = Lock::of_home(home)?;
    if lock.location(id).is_some_and(|location| location == top) {
        planned.change.locks.push(LockEdit {
            id: id.to_owned(),
            before: lock.entry(id).cloned(),
            after: None,
        });
    }
    Ok(planned)
}

fn plan_install<'a>(home: &'a Path, step: &'a Step) -> Result<Planned<'a>> {
    let package = &step.package;
    let lock = Lock::of_home(home)?;
    let (skill, _) = step.as_installed();
    let mut planned = Planned::new(JournalKind::Skill, JournalAction::Install, &skill.id, &skill.path);
    let tree = Tree::of(package.files(), &mut planned.blobs);
    planned.replace(&step.target, tree)?;
    if let Some((earlier, _)) = step.replaces.as_ref().filter(|(earlier, _)| *earlier != step.target) {
        planned.change.from = if earlier.is_dir() { earlier.join("SKILL.md") } else { earlier.clone() };
        planned.replace(earlier, Tree::default())?;
    }
    let old_key = step.locked_as.as_ref().filter(|key| **key != skill.id);
    for (id, after) in
        old_key.map(|key| (key, None)).into_iter().chain([(&skill.id, Some(package.locked.clone()))])
    {
        planned.change.locks.push(LockEdit { id: id.clone(), before: lock.entry(id).cloned(), after });
    }
    planned.apply = Some(Box::new(move || Ok(install(home, &[step])?)));
    Ok(planned)
}

/// What a lock file says of the skill, compared with its files.
pub fn provenance(home: &Path, entry: &Entry) -> Result<Option<Verified>, InstallError> {
    // Another product's lock file may have a shape of its own.
    let locks = [Lock::of_home(home)?].into_iter().chain(Lock::in_root(&entry.root).ok());
    locks.filter_map(|lock| lock.owner(&entry.skill.path).map(|id| lock.verify(id))).next().transpose()
}

impl Authoring {
    pub async fn provenance(self: &Arc<Self>, skill: SkillRef) -> Result<SkillProvenance> {
        let entry = self.entry(&skill)?;
        self.look(move |this| {
            let installed =
                provenance(&this.journal.home, &entry)?.map(|Verified { status, locked, .. }| {
                    InstalledFrom {
                        source: locked.source,
                        reference: locked.reference,
                        commit: locked.commit,
                        intact: status == Integrity::Intact,
                    }
                });
            Ok(SkillProvenance { installed, bundled: entry.bundled })
        })
        .await
    }

    /// Fetches the source, and changes nothing.
    pub async fn preview_install(self: &Arc<Self>, request: InstallRequest) -> Result<InstallPreview> {
        self.look(move |this| {
            let plan = this.fetch(&request)?;
            let mut shown = preview(&plan, request.texts == Some(true));
            let snapshot = this.state.snapshot();
            for (item, step) in shown.skills.iter_mut().zip(&plan.steps) {
                let (skill, files) = step.as_installed();
                item.needs = Some(snapshot.tools.needs_with(&skill, &files).report(None));
            }
            Ok(shown)
        })
        .await
    }

    /// One objection stops every skill, unless the request forces it.
    pub async fn install(self: &Arc<Self>, request: InstallRequest) -> Result<InstallPreview> {
        let force = request.force == Some(true);
        let expected = request.hash.clone();
        let chosen = request.fingerprints.clone();
        let mut plan = self.look(move |this| this.fetch(&request)).await?;
        let shown = preview(&plan, false);
        let has_others =
            |chosen: Vec<String>| shown.skills.iter().any(|skill| !chosen.contains(&skill.fingerprint));
        if expected.is_some_and(|hash| hash != shown.hash) || chosen.is_some_and(has_others) {
            return Err(AuthoringError::PreviewOutdated);
        }
        if let Some((_, failure)) = plan.failures.pop() {
            return Err(failure.into());
        }
        let mut unforced = plan.steps.iter_mut().filter(|step| !force || step.is_blocked());
        if let Some(objection) = unforced.find_map(|step| step.objection.take()) {
            return Err(objection.into());
        }
        self.in_turn(move |this| {
            let home = &this.journal.home;
            let commit = |step| this.commit(JournalSource::Api.into(), || plan_install(home, step)).map(drop);
            plan.steps.iter().try_for_each(commit)
        })
        .await?;
        Ok(shown)
    }

    fn fetch(&self, request: &InstallRequest) -> Result<Plan> {
        let source =
            Source::parse(request.source.trim(), request.reference.as_deref(), request.path.as_deref())?;
        let chosen = request.skills.as_deref().unwrap_or_default();
        Ok(plan_add(
            &self.journal.home,
            &self.registry.sources(),
            self.state.snapshot().catalog(),
            &source,
            chosen,
        )?)
    }
}
