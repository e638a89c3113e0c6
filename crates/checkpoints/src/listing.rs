//! A run's changes as people are shown them, and what stands in the way of undoing each.

use std::collections::HashSet;
use std::path::Path;

use skillwire_protocol::{RunChanges, UndoableChange};

use crate::entry::{self, Entries, Entry, inside};
use crate::state::{Gap, Identity, State};
use crate::{CheckpointError, Checkpoints, Disk};

/// The entries of one run that are changes.
pub struct Listing {
    pub entries: Entries,
    lasting: Vec<String>,
    /// What was there before the run and has no copy.
    uncopied: HashSet<Identity>,
    /// A file with no copy has left its place, and is at none of the listed paths.
    has_stray: bool,
}

impl Checkpoints {
    pub async fn changes(&self, run: &str, disk: &Disk) -> Result<RunChanges, CheckpointError> {
        let listing = self.listing(run, disk).await?;
        let shown = listing.entries.iter().filter(|(path, entry)| !listing.is_implied(path, entry));
        let changes = shown.map(|(_, entry)| UndoableChange {
            change: entry.change(),
            before: entry.shown_copy(&entry.before),
            undone: entry.undone,
            obstacle: listing.obstacle(entry).map(String::from),
        });
        Ok(RunChanges { changes: changes.collect(), lasting: listing.lasting })
    }

    pub(crate) async fn listing(&self, run: &str, disk: &Disk) -> Result<Listing, CheckpointError> {
        let (mut entries, lasting) = entry::load(&self.store, run, disk).await?;
        entries.retain(|_, entry| entry.is_change());
        let uncopied = || entries.values().map(|entry| &entry.before).filter(|before| lack(before).is_some());
        let placed: HashSet<_> = entries.values().filter_map(|entry| entry.after.identity()).collect();
        let has_stray =
            uncopied().filter_map(State::file).any(|file| !placed.contains(&file.traits.identity));
        let uncopied = uncopied().filter_map(State::identity).collect();
        Ok(Listing { entries, lasting, uncopied, has_stray })
    }
}

impl Listing {
    pub fn is_implied(&self, path: &Path, entry: &Entry) -> bool {
        entry.only_holds_others() && inside(&self.entries, path).next().is_some()
    }

    pub fn obstacle(&self, entry: &Entry) -> Option<&'static str> {
        if let Some(cause) = lack(&entry.before) {
            return Some(cause);
        }
        // Undo removes what the run left, and must lose nothing by that. Packages can be installed again.
        if entry.after.identity().is_some_and(|identity| self.uncopied.contains(&identity)) {
            Some("It was moved here, and no copy of it is kept. Move it back by hand.")
        } else if entry.after.is_packages() {
            self.has_stray
                .then_some("A file of which no copy is kept may have been moved into it. Delete it by hand.")
        } else {
            lack(&entry.after)
        }
    }
}

/// Why the state cannot be made again.
pub fn lack(state: &State) -> Option<&'static str> {
    Some(match state {
        State::Packages(_) => {
            "No copies are kept of installed packages or cached files. Install or build them again."
        }
        State::Special => "It is a pipe, a socket or a device, of which there can be no copy.",
        State::File(file) => match file.gap? {
            Gap::TooLarge => "It is larger than `limits.file_bytes`, so no copy was kept.",
            Gap::Unreadable => "It could not be read, so no copy was kept.",
            Gap::Unwatched => {
                "A command outside the sandbox changed it, and it was too large to copy in advance."
            }
        },
        _ => return None,
    })
}
