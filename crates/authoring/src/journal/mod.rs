//! The undo journal: every change is stored, with the bytes that it replaces, before it is made.
//!
//! One process at a time holds the journal's duty in the database. So a pending entry that the holder finds
//! is one whose writer has died. Everything here blocks, and runs off the async threads.

mod aside;
mod change;
mod external;
mod moves;
mod relink;
mod renamed;
mod show;
mod skill_keys;
mod tree;
mod undo;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use skillwire_catalog::Catalog;
use skillwire_protocol::{JournalEntry, JournalSource};
use skillwire_registry::install::set_locked;
use skillwire_registry::{disabled, sweep};
use skillwire_store::{JournalFilter, JournalRecord, Store, StoreError};
use skillwire_tools::{Environments, Places};
use tokio::runtime::Handle;

pub(crate) use self::change::{Change, LockEdit, Place, Planned};
pub use self::external::ExternalEdits;
pub use self::show::Version;
use self::skill_keys::KeyEdits;
pub(crate) use self::tree::{Blobs, Tree};
use crate::{AuthoringError, Result, switches};

const DUTY: &str = "journal";
/// Longer than a dead server's lease lasts.
const PATIENCE: Duration = Duration::from_secs(30);
const ASK_EVERY: Duration = Duration::from_millis(5);
const PAGE: u32 = 100;

pub struct Journal {
    store: Store,
    pub(crate) home: PathBuf,
    runtime: Handle,
    pub(crate) on_keys_edited: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

pub(crate) struct Author {
    pub source: JournalSource,
    pub run: Option<String>,
}

impl From<JournalSource> for Author {
    fn from(source: JournalSource) -> Self {
        Self { source, run: None }
    }
}

/// The lock on the journal among processes. Threads of one process take turns by other means.
pub(crate) struct Writer<'j> {
    journal: &'j Journal,
    /// The paths that taking the lock had to repair.
    pub repaired: Vec<PathBuf>,
}

impl Journal {
    pub fn new(store: Store, home: PathBuf, runtime: Handle) -> Self {
        Self { store, home: skillwire_registry::real_path(&home), runtime, on_keys_edited: OnceLock::new() }
    }

    /// Newest first. A target is followed back through its earlier names.
    pub fn entries(&self, filter: &JournalFilter) -> Result<Vec<JournalEntry>> {
        self.wait(self.store.journal_history(filter))
    }

    /// As [`Self::entries`], where only some count. It reads on until it has `filter.limit` of those.
    pub fn entries_that(
        &self,
        mut filter: JournalFilter,
        counts: impl Fn(&JournalEntry) -> bool,
    ) -> Result<Vec<JournalEntry>> {
        let wanted = filter.limit as usize;
        filter.limit = filter.limit.max(PAGE);
        let mut found = Vec::new();
        while found.len() < wanted {
            let page = self.entries(&filter)?;
            let is_last = page.len() < filter.limit as usize;
            filter.before = page.last().map(|entry| entry.id);
            found.extend(page.into_iter().filter(&counts));
            if is_last {
                break;
            }
        }
        found.truncate(wanted);
        Ok(found)
    }

    /// Finishes or forgets the change that a crash cut short, if there is one.
    pub fn repair(&self) -> Result<()> {
        if !self.wait(self.store.pending_journal_records())?.is_empty() {
            self.lock()?;
        }
        Ok(())
    }

    pub(crate) fn lock(&self) -> Result<Writer<'_>> {
        let began = Instant::now();
        while !self.wait(self.store.hold(DUTY))? {
            if began.elapsed() > PATIENCE {
                return Err(AuthoringError::Busy);
            }
            std::thread::sleep(ASK_EVERY);
        }
        let mut writer = Writer { journal: self, repaired: Vec::new() };
        for record in self.wait(self.store.pending_journal_records())? {
            writer.repair(record)?;
        }
        Ok(writer)
    }

    fn wait<T>(&self, query: impl Future<Output = Result<T, StoreError>>) -> Result<T> {
        Ok(self.runtime.block_on(query)?)
    }

    pub(crate) fn load(&self, id: u64) -> Result<(JournalEntry, Change)> {
        let record = self.wait(self.store.journal_record(id))?;
        let record = record.ok_or_else(|| AuthoringError::not_found("journal entry", id))?;
        Ok((record.entry, serde_json::from_str(&record.places)?))
    }

    /// A file's bytes, from the blobs in memory or else from the database.
    fn blob(&self, at_hand: &Blobs, hash: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = at_hand.get(hash) {
            return Ok(bytes.clone());
        }
        let bytes = self.wait(self.store.blob(hash))?.filter(|bytes| skillwire_catalog::hash(bytes) == hash);
        bytes.ok_or_else(|| AuthoringError::Refused("this version is no longer in the history".into()))
    }

    /// Adds the stored bytes of a tree's files.
    fn fetch(&self, tree: &Tree, blobs: &mut Blobs) -> Result<()> {
        for (_, hash) in tree.files() {
            blobs.insert(hash.to_owned(), self.blob(blobs, hash)?);
        }
        Ok(())
    }

    fn edit_lock_file(&self, edits: &[LockEdit]) -> Result<()> {
        edits.iter().try_for_each(|edit| Ok(set_locked(&self.home, &edit.id, edit.after.clone())?))
    }

    /// A skill is switched off before its file is written and on only afterwards, so it is never in use by accident.
    fn make(&self, change: &Change, write_files: impl FnOnce() -> Result<()>) -> Result<()> {
        disabled::edit(&self.home, &change.switches.added, &[])?;
        write_files()?;
        Ok(disabled::edit(&self.home, &[], &change.switches.removed)?)
    }

    /// Rolls back the part of a failed change that was made.
    fn unmake(&self, change: &Change, blobs: &Blobs) -> Result<()> {
        for place in change.places.iter().rev() {
            if Tree::read(&place.path, &mut Blobs::new())?.is_same(&place.after) {
                place.before.put(&place.path, blobs)?;
            }
        }
        Ok(disabled::edit(&self.home, &change.switches.removed, &change.switches.added)?)
    }
}

impl Writer<'_> {
    /// Journals the change and then makes it. There is no entry if it changes nothing.
    pub fn commit(
        &self,
        mut planned: Planned<'_>,
        by: Author,
        catalog: &Catalog,
    ) -> Result<Option<JournalEntry>> {
        let journal = self.journal;
        if planned.changes_nothing() {
            return Ok(None);
        }
        switches::follow(&mut planned, &journal.home, catalog)?;
        let keys = KeyEdits::plan(&mut planned, &journal.home)?;
        planned.change.name_copies(&journal.home);
        let apply = planned.apply.take();
        let reverts = planned.reverts;
        let (write, change) = planned.into_write(by)?;
        let entry = journal.wait(journal.store.add_journal_entry(&write))?;
        let entry = entry.ok_or(AuthoringError::Spent(reverts.unwrap_or_default()))?;
        let write_files = || match apply {
            Some(apply) => apply(),
            None => {
                change.places.iter().try_for_each(|place| place.after.put(&place.path, &write.blobs))?;
                journal.edit_lock_file(&change.locks)
            }
        };
        // An editor may have saved while the entry was being stored, and the entry does not hold those bytes.
        let mut made =
            change.make_copies().and_then(|()| change.places.iter().try_for_each(Place::check_unchanged));
        if made.is_ok() {
            made = journal.make(&change, || {
                keys.drop_keys(journal)?;
                if !skill_keys::continues(&change) {
                    let places = Places { home: journal.home.clone(), ..Places::default() };
                    Environments::new(&places).delete_of(|file| change.covers(file));
                }
                write_files()?;
                keys.move_keys(journal)
            });
            if made.is_err() {
                // If this fails too, the entry stays pending, and the next writer finishes the change.
                journal.unmake(&change, &write.blobs)?;
            }
        }
        if let Err(error) = made {
            change.drop_copies()?;
            journal.wait(journal.store.drop_journal_entry(&entry))?;
            return Err(error);
        }
        let relinked = self.relink(&change.relinks, &entry);
        journal.wait(journal.store.finish_journal_entry(entry.id))?;
        relinked.map(|()| Some(entry))
    }

    /// A change that touched no file is forgotten. One that did is finished, around whatever was edited since.
    fn repair(&mut self, JournalRecord { entry, places }: JournalRecord) -> Result<()> {
        let journal = self.journal;
        let change: Change = serde_json::from_str(&places)?;
        let mut blobs = Blobs::new();
        let mut now = Vec::new();
        for place in &change.places {
            now.push(Tree::read(&place.path, &mut blobs).ok());
        }
        change.places.iter().filter_map(|place| place.path.parent()).for_each(sweep);
        self.repaired.extend(change.paths(&journal.home));
        let places = || change.places.iter().zip(&now);
        // Two large folders can look the same and differ.
        let is_untouched = |(place, now): (&Place, &Option<Tree>)| {
            now.as_ref().is_some_and(|now| {
                now.is_same(&place.before) && !(now.is_large() && now.is_same(&place.after))
            })
        };
        if !change.places.is_empty() && places().all(is_untouched) {
            tracing::info!(target: "history", "Forgot an interrupted change to {}: no file was touched", entry.target);
            let tidied = change
                .drop_copies()
                .and_then(|()| Ok(disabled::edit(&journal.home, &[], &change.switches.added)?));
            if let Err(error) = tidied {
                tracing::warn!(target: "history", "Cannot clear up after that change: {error}");
            }
            return journal.wait(journal.store.drop_journal_entry(&entry));
        }
        let write_files = || {
            for (place, now) in places() {
                let is_due = now.as_ref().is_some_and(|now| {
                    now.is_absent() || (now.is_same(&place.before) && !now.is_same(&place.after))
                });
                if is_due && place.before.is_kept() && place.after.is_kept() {
                    journal.fetch(&place.after, &mut blobs)?;
                    place.after.put(&place.path, &blobs)?;
                }
            }
            journal.edit_lock_file(&change.locks)
        };
        // The entry is kept either way: it holds the earlier bytes, and must not block later changes.
        match journal.make(&change, write_files).and_then(|()| self.relink(&change.relinks, &entry)) {
            Ok(()) => tracing::info!(target: "history", "Finished an interrupted change to {}", entry.target),
            Err(error) => {
                tracing::warn!(target: "history", "Entry {} is only partly applied: {error}", entry.id)
            }
        }
        journal.wait(journal.store.finish_journal_entry(entry.id))
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        // In an outage this process keeps the duty, until its next change or its end.
        let _ = self.journal.wait(self.journal.store.release(DUTY));
    }
}
