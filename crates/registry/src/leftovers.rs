//! Temporary files and folders, and clearing away those that a killed process left behind.
//!
//! A writer holds a lock on its temporary entry, which the system releases when the process dies. So an entry
//! that can be locked has no writer.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempDir};

/// Begins the name of everything that is written aside and then renamed. Scans pass over such names.
pub(crate) const TEMPORARY_PREFIX: &str = ".skillwire-tmp-";

pub(crate) fn temporary_file(parent: &Path) -> io::Result<NamedTempFile> {
    loop {
        // Opened as any new file is, so that the umask decides its permissions.
        let file = Builder::new().prefix(TEMPORARY_PREFIX).make_in(parent, |path| File::create_new(path))?;
        // Where locks do not work, a sweep cannot take one either.
        let _ = file.as_file().lock();
        // A sweep may have come between the two steps.
        if file.path().try_exists()? {
            return Ok(file);
        }
    }
}

pub(crate) struct TemporaryFolder {
    pub folder: TempDir,
    _lock: Option<File>,
}

impl TemporaryFolder {
    pub fn new(parent: &Path) -> io::Result<Self> {
        loop {
            let folder = Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(parent)?;
            let lock = File::open(folder.path()).ok().filter(|handle| handle.lock().is_ok());
            if folder.path().try_exists()? {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }
}

/// Deletes the temporary entries of a folder whose writers have died.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        remove_if_abandoned(&entry.path());
    }
}

/// What cannot be deleted does no harm, and the next start tries again.
pub(crate) fn remove_if_abandoned(path: &Path) {
    let name = path.file_name().unwrap_or_default();
    if !name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
        return;
    }
    let remove = || -> io::Result<()> {
        let metadata = fs::symlink_metadata(path)?;
        if !metadata.is_file() && !metadata.is_dir() {
            return Ok(());
        }
        let handle = File::open(path)?;
        handle.try_lock()?;
        if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    };
    let _ = remove();
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_spares_what_is_still_being_written() {
        let top = tempfile::tempdir().unwrap();
        let file = temporary_file(top.path()).unwrap();
        let aside = TemporaryFolder::new(top.path()).unwrap();
        fs::write(top.path().join(".skillwire-tmp-dead"), "half").unwrap();
        sweep(top.path());
        assert!(file.path().exists() && aside.folder.path().exists());
        assert_eq!(fs::read_dir(top.path()).unwrap().count(), 2);
    }
}
