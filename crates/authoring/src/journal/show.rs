//! Entries and versions as text and as diffs.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use skillwire_protocol::{JournalDetail, JournalSide};
use skillwire_registry::file_diff;

use super::tree::join;
use super::{Blobs, Change, Journal, Place};
use crate::{AuthoringError, Result, read};

/// A version of a file, written `12.before`, `12.after` or `current`. `12` alone is `12.after`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Stored(u64, JournalSide),
    /// What is on disk at the other version's path.
    Current,
}

impl FromStr for Version {
    type Err = AuthoringError;

    fn from_str(text: &str) -> Result<Self> {
        let (id, side) = text.split_once('.').unwrap_or((text, "after"));
        match (id.parse(), side) {
            _ if text == "current" => Ok(Self::Current),
            (Ok(id), "before") => Ok(Self::Stored(id, JournalSide::Before)),
            (Ok(id), "after") => Ok(Self::Stored(id, JournalSide::After)),
            _ => Err(AuthoringError::Refused(format!(
                "{text:?} is not a version. Write 12.before, 12.after or current"
            ))),
        }
    }
}

impl Journal {
    pub fn detail(&self, id: u64) -> Result<JournalDetail> {
        let (entry, change) = self.load(id)?;
        let text = |side| {
            let readable = |bytes: Vec<u8>| {
                skillwire_catalog::decode(&bytes)
                    .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned())
            };
            self.own_file(&change, side).map(|bytes| bytes.map(readable))
        };
        let (before, after) = (text(JournalSide::Before)?, text(JournalSide::After)?);
        Ok(JournalDetail { entry, before, after, diff: self.diff(&change, &Blobs::new())? })
    }

    pub fn compare(&self, from: Version, to: Version) -> Result<String> {
        let stored = |version| match version {
            Version::Stored(id, side) => {
                let (_, change) = self.load(id)?;
                Ok::<_, AuthoringError>(Some((change.file(side).to_owned(), self.own_file(&change, side)?)))
            }
            Version::Current => Ok(None),
        };
        let current = |path: &Path| read(path).map(|bytes| (path.to_owned(), bytes));
        let (from, to) = match (stored(from)?, stored(to)?) {
            (Some(from), Some(to)) => (from, to),
            (Some(from), None) => (from.clone(), current(&from.0)?),
            (None, Some(to)) => (current(&to.0)?, to),
            (None, None) => return Ok(String::new()),
        };
        Ok(file_diff(&self.label(&from.0), from.1.as_deref(), &self.label(&to.0), to.1.as_deref()))
    }

    fn own_file(&self, change: &Change, side: JournalSide) -> Result<Option<Vec<u8>>> {
        change.hash(side).map(|hash| self.blob(&Blobs::new(), hash)).transpose()
    }

    pub(crate) fn diff(&self, change: &Change, at_hand: &Blobs) -> Result<String> {
        match &change.places[..] {
            // A move shows as an edit, and not as a deletion and a creation.
            [new, old] if new.before.is_absent() && old.after.is_absent() => {
                let moved =
                    format!("rename from {}\nrename to {}\n", self.label(&old.path), self.label(&new.path));
                Ok(moved + &self.diff_places(old, new, at_hand)?)
            }
            places => places.iter().map(|place| self.diff_places(place, place, at_hand)).collect(),
        }
    }

    fn diff_places(&self, from: &Place, to: &Place, at_hand: &Blobs) -> Result<String> {
        let names: BTreeSet<&str> =
            from.before.files().chain(to.after.files()).map(|(name, _)| name).collect();
        let bytes = |hash: Option<&str>| hash.map(|hash| self.blob(at_hand, hash)).transpose();
        let mut diff = String::new();
        for name in names.into_iter().filter(|name| from.before.hash(name) != to.after.hash(name)) {
            let (before, after) = (bytes(from.before.hash(name))?, bytes(to.after.hash(name))?);
            let label = |place: &Place| self.label(&join(&place.path, name));
            diff += &file_diff(&label(from), before.as_deref(), &label(to), after.as_deref());
        }
        if from.before.is_large() || to.after.is_large() {
            diff += &format!(
                "The other files in {} change too, and are too large to show\n",
                self.label(&to.path)
            );
        }
        Ok(diff)
    }

    fn label(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.home).unwrap_or(path).display().to_string();
        shown.trim_start_matches('/').replace(char::is_control, "?")
    }
}
