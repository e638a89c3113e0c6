//! Changes that were read but are not yet in the catalog.
//!
//! A save is not one step: an editor may empty the file, or move it away, before it writes. A change that
//! looks like the middle of a save is held for a moment, and all others pass at once.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::index::{Index, Key, TreeId};
use super::record::Record;

const GRACE: Duration = Duration::from_millis(200);

struct Change {
    record: Option<Arc<Record>>,
    held_until: Option<Instant>,
}

impl Change {
    fn is_blank(&self) -> bool {
        self.record.as_ref().is_none_or(|record| record.empty || record.id.is_none())
    }
}

#[derive(Default)]
pub(super) struct Pending {
    changes: BTreeMap<Key, Change>,
}

/// Which changes may be held.
pub(crate) struct Patience<'a> {
    /// The files that a program has written to and not yet closed.
    pub writing: &'a HashSet<PathBuf>,
    /// A caller is waiting for these paths, so changes at, above or below them are not held.
    pub urgent: &'a [Key],
}

impl Pending {
    pub fn insert(&mut self, key: Key, record: Option<Arc<Record>>) {
        self.changes.entry(key).or_insert(Change { record: None, held_until: None }).record = record;
    }

    /// A file that is being saved again and again may be blank each time that it is read.
    pub fn prolong(&mut self, key: &Key) {
        if let Some(change) = self.changes.get_mut(key).filter(|change| change.is_blank()) {
            change.held_until = None;
        }
    }

    pub fn forget(&mut self, tree: TreeId) {
        self.changes.retain(|key, _| key.0 != tree);
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.changes.values().filter_map(|change| change.held_until).min()
    }

    pub fn due(&self, now: Instant) -> impl Iterator<Item = &Key> {
        let is_due = move |change: &Change| change.held_until.is_some_and(|until| until <= now);
        self.changes.iter().filter(move |(_, change)| is_due(change)).map(|(key, _)| key)
    }

    /// Moves into the index all that need not be held at `now`. With no patience, that is everything.
    pub fn release(&mut self, index: &mut Index, now: Instant, patience: Option<&Patience>) {
        let changes = std::mem::take(&mut self.changes);
        let records = changes.values().filter_map(|change| change.record.as_ref());
        let arrived: BTreeSet<String> = match patience {
            Some(_) => records.filter(|record| record.value.is_some()).filter_map(|r| r.id.clone()).collect(),
            None => BTreeSet::new(),
        };
        for (key, mut change) in changes {
            let hold = patience.is_some_and(|patience| {
                !patience.is_urgent(&key) && patience.doubts(&change, index.loaded_id(&key), &arrived)
            });
            if hold && *change.held_until.get_or_insert(now + GRACE) > now {
                self.changes.insert(key, change);
            } else {
                index.set(key, change.record);
            }
        }
    }
}

impl Patience<'_> {
    fn is_urgent(&self, (tree, path): &Key) -> bool {
        self.urgent.iter().any(|(urgent_tree, urgent)| {
            urgent_tree == tree && (path.starts_with(urgent) || urgent.starts_with(path))
        })
    }

    fn doubts(&self, change: &Change, loaded_id: Option<&str>, arrived: &BTreeSet<String>) -> bool {
        match (&change.record, loaded_id) {
            // When its id turns up elsewhere, the file was moved.
            (None, id) => id.is_some_and(|id| !arrived.contains(id)),
            (Some(record), _) if change.is_blank() || self.writing.contains(&record.real) => true,
            // It may be a skill's own YAML file, copied before its `SKILL.md`.
            (Some(record), None) => record.value.is_none(),
            (Some(_), Some(_)) => false,
        }
    }
}
