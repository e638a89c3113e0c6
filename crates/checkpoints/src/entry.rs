//! What is stored of one path that a run has changed.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skillwire_protocol::{ChangeKind, FileChange, FileInfo};
use skillwire_store::{ChangeRow, Store};

use crate::state::State;
use crate::{CheckpointError, Disk};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub before: State,
    pub after: State,
    pub undone: bool,
    /// Names the last note that went into it, since a crash may have that note read again.
    pub note: String,
}

pub type Entries = BTreeMap<PathBuf, Entry>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Path(Box<Entry>),
    /// A sentence about something that no undo takes back.
    Lasting(String),
}

impl Entry {
    pub fn kind(&self) -> ChangeKind {
        match (&self.before, &self.after) {
            (State::Packages(_), State::Packages(_)) => ChangeKind::Changed,
            (before, after) if before.is_like(after) => ChangeKind::Unchanged,
            (State::Absent, _) => ChangeKind::Made,
            (_, State::Absent) => ChangeKind::Deleted,
            _ => ChangeKind::Changed,
        }
    }

    pub fn is_change(&self) -> bool {
        self.kind() != ChangeKind::Unchanged
    }

    /// A job that is done again may write the same bytes. There is nothing to undo, but the file is still its result.
    pub fn is_result(&self) -> bool {
        let modified = |side: &State| side.file().map(|file| file.traits.modified);
        self.is_change() || modified(&self.before) != modified(&self.after)
    }

    /// A folder's ends in `/`, unless the path was or is something else too.
    pub fn shown_name(&self) -> String {
        let sides = [&self.before, &self.after];
        let is_folder = sides.iter().any(|side| side.is_folder())
            && sides.iter().all(|side| side.is_folder() || side.is_absent());
        format!("{}{}", self.name, if is_folder { "/" } else { "" })
    }

    /// A folder that was made or deleted goes without saying when a change inside it is shown.
    pub fn only_holds_others(&self) -> bool {
        matches!(
            (&self.before, &self.after),
            (State::Absent, State::Folder(_)) | (State::Folder(_), State::Absent)
        )
    }

    pub fn change(&self) -> FileChange {
        let file = self.shown_copy(&self.after).filter(|_| self.is_result());
        FileChange { path: self.shown_name(), kind: self.kind(), file }
    }

    pub fn shown_copy(&self, side: &State) -> Option<FileInfo> {
        side.copy().map(|copy| FileInfo { path: Some(self.name.clone()), ..copy.clone() })
    }
}

/// What the map has inside the folder, at any depth.
pub fn inside<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    folder: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    let later = map.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    later.take_while(move |(path, _)| path.starts_with(folder))
}

/// A run's entries, and its sentences about lasting effects.
pub async fn load(store: &Store, run: &str, disk: &Disk) -> Result<(Entries, Vec<String>), CheckpointError> {
    let (mut entries, mut lasting) = (Entries::new(), Vec::new());
    for record in store.run_changes(run).await? {
        match serde_json::from_str(&record)? {
            Record::Path(entry) => _ = entries.insert(disk.path(&entry.name), *entry),
            Record::Lasting(sentence) => lasting.push(sentence),
        }
    }
    lasting.sort();
    Ok((entries, lasting))
}

impl Record {
    pub fn row(&self) -> ChangeRow {
        let about = match self {
            Self::Path(entry) => format!("path {}", entry.name),
            Self::Lasting(sentence) => format!("lasting {sentence}"),
        };
        // A path can be too long for PostgreSQL's indexes.
        let key = hex::encode(&Sha256::digest(about)[..16]);
        ChangeRow { key, record: skillwire_protocol::to_json(self) }
    }
}
