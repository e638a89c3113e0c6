//! Going back to a version from before its file was renamed or moved. It goes to where the file is now, under the
//! name that it has now. In the old place it would be a second skill, or overwrite a later one of the old name.

use std::path::PathBuf;

use skillwire_catalog::{parse_skill, rename_skill};
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide};

use super::{Blobs, Change, Journal, Planned, Tree};
use crate::{AuthoringError, Result, encoding, read};

/// Where the file of an entry has gone since.
pub(super) struct Whereabouts {
    kind: JournalKind,
    id: String,
    pub path: PathBuf,
    /// The last entry that renamed or moved it.
    rename: Change,
}

impl Whereabouts {
    pub fn renamed_since(&self) -> AuthoringError {
        let place = self.path.display();
        AuthoringError::Refused(format!(
            "it has since become {}, at {place}. Undo that rename first",
            self.id
        ))
    }
}

impl Journal {
    /// `None` if it has kept its name and place.
    pub(super) fn whereabouts(&self, entry: &JournalEntry, change: &Change) -> Result<Option<Whereabouts>> {
        if change.hash(JournalSide::After).is_none() {
            return Ok(None);
        }
        let mut found: Option<Whereabouts> = None;
        let mut since = entry.id;
        loop {
            let path = found.as_ref().map_or(&change.to, |found| &found.path);
            let departure = self.wait(self.store.journal_departure(&path.display().to_string(), since))?;
            let Some((later, rename)) = departure.map(|id| self.load(id)).transpose()? else { break };
            since = later.id;
            if rename.from == *path && rename.hash(JournalSide::After).is_some() {
                found =
                    Some(Whereabouts { kind: entry.kind, id: later.target, path: rename.to.clone(), rename });
            } else if later.reverted_by.is_none() {
                // It was deleted, and a later file in its place is another.
                break;
            }
        }
        Ok(found.filter(|found| found.id != entry.target || found.path != change.to))
    }

    /// The entry's own file on one side, as it would be had it been renamed too.
    fn renamed_version(
        &self,
        change: &Change,
        side: JournalSide,
        now: &Whereabouts,
    ) -> Result<Option<Vec<u8>>> {
        let version = |change: &Change, side| change.hash(side).map(|hash| self.blob(&Blobs::new(), hash));
        let Some(bytes) = version(change, side).transpose()? else { return Ok(None) };
        let skill = |bytes: &[u8]| parse_skill(&now.path, bytes).value;
        let renamed = version(&now.rename, JournalSide::After).transpose()?.unwrap_or_default();
        match skill(&bytes).zip(skill(&renamed)) {
            Some((old, new)) if now.kind == JournalKind::Skill && old.id != new.id => {
                Ok(Some(encoding::like(&bytes, &rename_skill(&old, &new.name)?)))
            }
            _ => Ok(Some(bytes)),
        }
    }

    /// Only the entry's own file can be taken along. An install holds more, and has to wait for the rename's undo.
    pub(super) fn plan_return_to(
        &self,
        change: &Change,
        side: JournalSide,
        now: &Whereabouts,
    ) -> Result<Planned<'static>> {
        if !change.locks.is_empty() {
            return Err(now.renamed_since());
        }
        let planned = match self.renamed_version(change, side, now)? {
            Some(bytes) => Planned::write(now.kind, &now.id, &now.path, bytes)?,
            None => {
                let mut planned = Planned::new(now.kind, JournalAction::Delete, &now.id, &now.path);
                planned.replace(&now.path, Tree::default())?;
                planned
            }
        };
        Ok(Planned { action: JournalAction::Restore, ..planned })
    }

    /// Whether nothing but its name and place has changed since the entry.
    pub(super) fn is_only_renamed(&self, change: &Change, now: &Whereabouts) -> Result<bool> {
        Ok(read(&now.path)? == self.renamed_version(change, JournalSide::After, now)?)
    }
}
