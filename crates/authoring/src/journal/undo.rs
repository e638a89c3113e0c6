//! Reverting an entry, and restoring a version.

use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide, JournalSource};
use skillwire_registry::install::Lock;
use skillwire_store::JournalFilter;

use super::{Change, Journal, LockEdit, Planned, Tree};
use crate::history::already_restored;
use crate::syntax::spellings;
use crate::{AuthoringError, Result};

impl Journal {
    /// For a person at a terminal.
    pub fn revert(&self, id: u64, force: bool) -> Result<JournalEntry> {
        let writer = self.lock()?;
        writer
            .commit(self.plan_revert(id, force)?, JournalSource::Cli.into())?
            .ok_or(AuthoringError::Spent(id))
    }

    /// For a person at a terminal.
    pub fn restore(&self, id: u64, side: JournalSide) -> Result<JournalEntry> {
        let writer = self.lock()?;
        writer.commit(self.plan_restore(id, side)?, JournalSource::Cli.into())?.ok_or_else(already_restored)
    }

    /// The newest entry that is neither spent nor itself a revert, so that undoing again goes further back.
    pub fn latest_to_undo(
        &self,
        filter: JournalFilter,
        counts: impl Fn(&JournalEntry) -> bool,
    ) -> Result<Option<u64>> {
        let entries = self.entries(&JournalFilter { limit: 1000, ..filter })?;
        let mut open = entries.iter().filter(|entry| entry.reverted_by.is_none() && entry.reverts.is_none());
        Ok(open.find(|entry| counts(entry)).map(|entry| entry.id))
    }

    pub(crate) fn plan_revert(&self, id: u64, force: bool) -> Result<Planned<'static>> {
        let (entry, change) = self.load(id)?;
        if entry.reverted_by.is_some() {
            return Err(AuthoringError::Spent(id));
        }
        let planned = self.plan_return(&entry, &change, JournalSide::Before)?;
        // A skill that comes back beside a newer file of its name would be shadowed by it, or shadow it.
        let returning =
            change.places.iter().filter(|place| place.after.is_absent() && entry.kind == JournalKind::Skill);
        let mut rivals = returning
            .filter_map(|place| place.path.parent())
            .flat_map(|folder| spellings(folder, &planned.target));
        let is_other =
            |path: &std::path::PathBuf| !change.places.iter().any(|place| path.starts_with(&place.path));
        if let Some(path) = rivals.find(|path| !force && path.is_file() && is_other(path)) {
            return Err(AuthoringError::ChangedSince { entry: id, path });
        }
        let mut then_and_now = change.places.iter().rev().zip(&planned.change.places);
        match then_and_now.find(|(then, now)| !force && !then.after.is_same(&now.before)) {
            Some((place, _)) => Err(AuthoringError::ChangedSince { entry: id, path: place.path.clone() }),
            None => Ok(Planned { action: JournalAction::Revert, reverts: Some(id), ..planned }),
        }
    }

    /// Unlike a revert, this spends nothing and does not mind what has happened since.
    pub(crate) fn plan_restore(&self, id: u64, side: JournalSide) -> Result<Planned<'static>> {
        let (entry, change) = self.load(id)?;
        let trees = || change.places.iter().map(|place| place.side(side));
        if trees().all(Tree::is_absent) {
            return Err(AuthoringError::Refused(format!("there is no file on that side of entry {id}")));
        }
        let is_one_file =
            change.from == change.to && change.locks.is_empty() && trees().flat_map(Tree::files).count() == 1;
        let Some(hash) = change.hash(side).filter(|_| is_one_file) else {
            return self.plan_return(&entry, &change, side);
        };
        // Files that have joined the skill's folder since then stay.
        let bytes = self.blob(&Default::default(), hash)?;
        let planned = Planned::write(entry.kind, names(&entry, side).1, &change.to, bytes)?;
        Ok(Planned { action: JournalAction::Restore, ..planned })
    }

    /// Takes every place of a change from what it is now to one of the change's sides.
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
            self.fetch(place.side(side), &mut planned.blobs)?;
            planned.replace(&place.path, place.side(side).clone())?;
        }
        if let Some(path) = planned.change.not_kept() {
            return Err(AuthoringError::NotKept(path.to_owned()));
        }
        for LockEdit { id, before, after } in &change.locks {
            let (now, wanted) =
                (Lock::of_home(&self.home)?.entry(id).cloned(), if is_back { before } else { after });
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
