//! Files and folders that another program has moved or renamed.
//!
//! The registry reports a move as a file that appears and one that goes, and holds the second back for a moment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use skillwire_catalog::SkillFile;
use skillwire_protocol::{JournalAction, JournalSource};
use skillwire_registry::real_path;

use super::external::Loaded;
use super::tree::keep;
use super::{Blobs, Place, Planned, Tree, Writer};
use crate::{Result, encoding};

/// Well beyond the registry's wait. A copy that is older than this is a file of its own.
const RECENT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Arrival {
    path: PathBuf,
    id: String,
    at: Instant,
}

/// The files that have appeared lately, by their hash.
#[derive(Default)]
pub(super) struct Arrivals(HashMap<String, Arrival>);

impl Arrivals {
    pub fn forget_old(&mut self) {
        self.0.retain(|_, arrival| arrival.at.elapsed() < RECENT);
    }

    pub fn add(&mut self, path: &Path, new: &Loaded) {
        self.0.insert(
            new.hash.clone(),
            Arrival { path: path.to_owned(), id: new.id.clone(), at: Instant::now() },
        );
    }

    /// The new path of a file that has disappeared.
    pub fn take(&mut self, path: &Path, old: &Loaded) -> Option<Arrival> {
        self.0.remove(&old.hash).filter(|arrival| arrival.path != path)
    }
}

impl Writer<'_> {
    /// Only a move that the history has to follow gets an entry: one of a file with a past, or to another id.
    pub(super) fn record_move(&self, path: &Path, old: &Loaded, arrival: &Arrival) -> Result<()> {
        let journal = self.journal;
        let from = real_path(path);
        let to = real_path(&arrival.path);
        let head = journal.wait(journal.store.journal_head(&from.display().to_string()))?;
        let is_recorded = head == Some(None);
        if from.exists() || is_recorded || (head.is_none() && old.id == arrival.id) {
            return Ok(());
        }
        let Some(bytes) = encoding::original(&old.source.text(), &old.hash) else { return Ok(()) };
        let mut planned = Planned::new(old.kind, JournalAction::Rename, &arrival.id, &to);
        planned.renamed_from = Some(old.id.clone());
        planned.change.from.clone_from(&from);
        let (old_top, new_top, tree) = match moved_folder(&from, &to, &bytes, &mut planned.blobs) {
            Some(folder) => folder,
            None => (from, to, Tree::of_hash(Some(keep(bytes, &mut planned.blobs)))),
        };
        planned.change.places = vec![
            Place { path: new_top, before: Tree::default(), after: tree.clone() },
            Place { path: old_top, before: tree, after: Tree::default() },
        ];
        let (write, _) = planned.into_write(JournalSource::Outside.into())?;
        journal.wait(journal.store.add_journal_entry(&write)).map(drop)
    }
}

/// A skill's whole folder, where that has moved with its file, so that an undo does not part them.
fn moved_folder(from: &Path, to: &Path, bytes: &[u8], blobs: &mut Blobs) -> Option<(PathBuf, PathBuf, Tree)> {
    let (old, new) = (from.parent()?, to.parent()?);
    if SkillFile::of(to) != Some(SkillFile::Directory) || from.file_name() != to.file_name() || old.exists() {
        return None;
    }
    let tree = Tree::read(new, blobs).ok()?.with_file(to.file_name()?.to_str()?, bytes.to_vec(), blobs)?;
    Some((old.to_owned(), new.to_owned(), tree))
}
