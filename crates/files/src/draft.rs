//! A file on its way into the store. It is hashed while it is written, and vanishes unless it is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempPath};

use crate::Flusher;

/// Enough to tell a file's format by.
const START_BYTES: usize = 512;

pub struct Draft {
    path: TempPath,
    /// None once it is closed.
    file: Option<File>,
    hasher: Sha256,
    size: u64,
    start: Vec<u8>,
}

impl Draft {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (file, path) = NamedTempFile::new_in(folder)?.into_parts();
        Ok(Self { path, file: Some(file), hasher: Sha256::new(), size: 0, start: Vec::new() })
    }

    /// Frees its handle, for a caller that gathers thousands of drafts. Nothing more can be written.
    pub fn close(&mut self) {
        self.file = None;
    }

    /// Where it can be read until it is kept or dropped.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// SHA-256 of what has been written.
    pub fn hash(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }

    pub(crate) fn start(&self) -> &[u8] {
        &self.start
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.size += count as u64;
        self.start.extend_from_slice(&bytes[..count.min(START_BYTES - self.start.len())]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Folders by the first digit keep each listing short.
pub fn place(folder: &Path, hash: &str) -> PathBuf {
    folder.join(&hash[..1]).join(hash)
}

/// Moves each draft to its place, unless those bytes are there already. All are on disk when it returns.
pub fn put_in_place(folder: &Path, drafts: impl IntoIterator<Item = Draft>) -> io::Result<()> {
    let mut new = BTreeMap::from_iter(drafts.into_iter().map(|draft| (place(folder, &draft.hash()), draft)));
    new.retain(|place, _| !place.exists());
    let mut flusher = Flusher::default();
    for draft in new.values() {
        let file = File::options().write(true).open(&draft.path)?;
        // Models are given links to it, and a command outside the sandbox must not change it by accident.
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o400))?;
        flusher.add(file)?;
    }
    flusher.finish()?;
    let mut changed_folders = BTreeSet::new();
    for (place, draft) in new {
        let Some(parent) = place.parent() else { continue };
        fs::create_dir_all(parent)?;
        draft.path.persist(&place)?;
        changed_folders.insert(parent.to_owned());
    }
    #[cfg(unix)]
    for folder in changed_folders {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
