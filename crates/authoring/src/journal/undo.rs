//! Reverting an entry, and restoring a version.

use std::path::PathBuf;

use skillwire_catalog::Catalog;
use skillwire_common::HomeLayout;
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide, JournalSource};
use skillwire_registry::install::Lock;
use skillwire_store::JournalFilter;

use super::{Change, Journal, LockEdit, Planned, Tree};
use crate::history::already_restored;
use crate::planner::loaded_from;
use crate::syntax::spellings;
use crate::{AuthoringError, Result, owner_of};

impl Journal {
    /// For a person at a terminal.
    pub fn revert(&self, id: u64, force: bool, catalog: &Catalog) -> Result<JournalEntry> {
        let writer = self.lock()?;
        writer
            .commit(self.plan_revert(id, force, catalog)?, JournalSource::Cli.into(), catalog)?
            .ok_or(AuthoringError::Spent(id))
    }

    /// For a person at a terminal.
    pub fn restore(&self, id: u64, side: JournalSide, catalog: &Catalog) -> Result<JournalEntry> {
        let writer = self.lock()?;
        writer
            .commit(self.plan_restore(id, side, catalog)?, JournalSource::Cli.into(), catalog)?
            .ok_or_else(already_restored)
    }

    /// The newest entry that was not reverted and is no revert itself, so that undoing again goes further back.
    pub fn latest_to_undo(
        &self,
        filter: JournalFilter,
        counts: impl Fn(&JournalEntry) -> bool,
    ) -> Result<Option<u64>> {
        let is_open = |entry: &JournalEntry| entry.reverted_by.is_none() && entry.reverts.is_none();
        let found =
            self.entries_that(JournalFilter { limit: 1, ..filter }, |entry| is_open(entry) && counts(entry))?;
        Ok(found.first().map(|entry| entry.id))
    }

    pub(crate) fn plan_revert(&self, id: u64, force: bool, catalog: &Catalog) -> Result<Planned<'static>> {
        let (entry, change) = self.load(id)?;
        if entry.reverted_by.is_some() {
            return Err(AuthoringError::Spent(id));
        }
        let spend = |planned| Ok(Planned { action: JournalAction::Revert, reverts: Some(id), ..planned });
        if let Some(now) = self.whereabouts(&entry, &change)? {
            if change.from != change.to || entry.renamed_from.is_some() {
                return Err(now.renamed_since());
            }
            let planned = self.plan_return_to(&change, JournalSide::Before, &now)?;
            if !force && !self.is_only_renamed(&change, &now)? {
                return Err(AuthoringError::ChangedSince { entry: id, path: now.path });
            }
            return spend(planned);
        }
        let planned = self.plan_return(&entry, &change, JournalSide::Before)?;
        if let Some(path) = self.rival(&planned, catalog).filter(|_| !force) {
            return Err(AuthoringError::ChangedSince { entry: id, path });
        }
        if change.places.is_empty()
            && change.relinks.is_empty()
            && planned.change.switches.is_empty()
            && !force
        {
            return Err(AuthoringError::ChangedSince {
                entry: id,
                path: self.home.join(HomeLayout::DISABLED_SKILLS),
            });
        }
        let mut then_and_now = change.places.iter().rev().zip(&planned.change.places);
        match then_and_now.find(|(then, now)| !force && !then.after.is_same(&now.before)) {
            Some((place, _)) => Err(AuthoringError::ChangedSince { entry: id, path: place.path.clone() }),
            None => spend(planned),
        }
    }

    /// What a forced revert would do to the files as they are now.
    pub fn preview_revert(&self, id: u64, catalog: &Catalog) -> Result<String> {
        let planned = self.plan_revert(id, true, catalog)?;
        self.diff(&planned.change, &planned.blobs)
    }

    /// Unlike a revert, this marks no entry as reverted, and ignores what has happened since.
    pub(crate) fn plan_restore(
        &self,
        id: u64,
        side: JournalSide,
        catalog: &Catalog,
    ) -> Result<Planned<'static>> {
        let planned = self.plan_version(id, side, catalog)?;
        match self.rival(&planned, catalog) {
            Some(path) => Err(AuthoringError::NameTaken { id: planned.target, path }),
            None => Ok(planned),
        }
    }

    /// A skill that comes back beside a newer file of its name would be shadowed by it, or shadow it.
    fn rival(&self, planned: &Planned<'_>, catalog: &Catalog) -> Option<PathBuf> {
        let Planned { change, target, .. } = planned;
        let keeps_its_id = change.exists(JournalSide::Before) && planned.earlier_id() == target;
        if planned.kind != JournalKind::Skill || !change.exists(JournalSide::After) || keeps_its_id {
            return None;
        }
        let skills = owner_of(&change.to, &self.home, catalog)
            .map_or(&catalog.skills, |agent| catalog.skills_of(&agent));
        let loaded = skills.get(target).filter(|entry| change.to.starts_with(&*entry.root));
        let folders = change.places.iter().filter_map(|place| place.path.parent());
        let named = folders.flat_map(|folder| spellings(folder, target));
        let mut files = loaded.map(|entry| entry.skill.path.clone()).into_iter().chain(named);
        files.find(|path| path.is_file() && !change.covers(path))
    }

    fn plan_version(&self, id: u64, side: JournalSide, catalog: &Catalog) -> Result<Planned<'static>> {
        let (entry, change) = self.load(id)?;
        let trees = || change.places.iter().map(|place| place.side(side));
        if trees().all(Tree::is_absent) {
            return Err(AuthoringError::Refused(format!("there is no file on that side of entry {id}")));
        }
        if let Some(now) = self.whereabouts(&entry, &change)? {
            return self.plan_return_to(&change, side, &now);
        }
        let is_one_file = change.from == change.to
            && change.locks.is_empty()
            && change.switches.is_empty()
            && !trees().any(Tree::is_large)
            && trees().flat_map(Tree::files).count() == 1;
        let Some(hash) = change.hash(side).filter(|_| is_one_file) else {
            return self.plan_return(&entry, &change, side);
        };
        // Files that have joined the skill's folder since then stay.
        let bytes = self.blob(&Default::default(), hash)?;
        let planned = Planned::write(entry.kind, names(&entry, side).1, &change.to, bytes)?;
        // The file may have been given another name since.
        let renamed_from = loaded_from(catalog, &change.to).map(|now| now.skill.id.clone());
        Ok(Planned { action: JournalAction::Restore, renamed_from, ..planned })
    }

    /// Plans putting every path of a change back to its state before or after that change.
    fn plan_return(
        &self,
        entry: &JournalEntry,
        change: &Change,
        side: JournalSide,
    ) -> Result<Planned<'static>> {
        let is_back = side == JournalSide::Before;
        let (other, own) = names(entry, side);
        let mut planned = Planned::new(entry.kind, JournalAction::Restore, own, change.file(side));
        planned.renamed_from = Some(other.to_owned());
        planned.change.from.clone_from(if is_back { &change.to } else { &change.from });
        let mut places: Vec<_> = change.places.iter().collect();
        if is_back {
            places.reverse();
        }
        for place in places {
            if !place.side(side).is_kept() || place.side(side).aside().is_some_and(|kept| !kept.exists()) {
                return Err(AuthoringError::NotKept(place.path.clone()));
            }
            self.fetch(place.side(side), &mut planned.blobs)?;
            planned.replace(&place.path, place.side(side).clone())?;
        }
        // Where the skill is there on both sides, it keeps the state that it has now.
        if !(change.exists(JournalSide::Before) && change.exists(JournalSide::After)) {
            planned.change.switches = change.switches.towards(side, &self.home)?;
        }
        let relinks =
            change.relinks.iter().map(|relink| if is_back { relink.reversed() } else { relink.clone() });
        planned.change.relinks =
            relinks.filter(|relink| !matches!(relink.edited(&self.home), Ok(None))).collect();
        for LockEdit { id, before, after } in &change.locks {
            let now = Lock::of_home(&self.home)?.entry(id).cloned();
            let wanted = if is_back { before } else { after };
            planned.change.locks.push(LockEdit { id: id.clone(), before: now, after: wanted.clone() });
        }
        Ok(planned)
    }
}

/// The target's id on the other side of the entry, and on this one.
fn names(entry: &JournalEntry, side: JournalSide) -> (&str, &str) {
    let (before, after) = (entry.renamed_from.as_deref().unwrap_or(&entry.target), &*entry.target);
    match side {
        JournalSide::Before => (after, before),
        JournalSide::After => (before, after),
    }
}
