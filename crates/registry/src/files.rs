//! File reads that never block on a pipe or device, and atomic writes.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;

use skillwire_catalog::MAX_FILE_BYTES;
use skillwire_common::HomeLayout;
use tempfile::NamedTempFile;

use crate::leftovers::temporary_file;
use crate::{RegistryError, real_path};

/// Reads a regular file, and stops one byte past the size limit so that a parser can refuse it.
pub fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    read_with_metadata(path).map(|(bytes, _)| bytes)
}

pub(crate) fn read_with_metadata(path: &Path) -> io::Result<(Vec<u8>, Metadata)> {
    let mut options = File::options();
    // Opening a named pipe would otherwise wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((bytes, metadata))
}

/// Replaces a file in one step that survives a power cut. It makes missing folders, keeps the file's
/// permissions, and writes through a symlink instead of replacing it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = real_path(path);
    let aside = write_aside(&path, bytes)?;
    aside.as_file().sync_all()?;
    aside.persist(&path)?;
    #[cfg(unix)]
    File::open(folder_of(&path)?)?.sync_all()?;
    Ok(())
}

/// Writes what `path` is to hold into a temporary file beside it.
pub(crate) fn write_aside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = folder_of(path)?;
    fs::create_dir_all(folder)?;
    let mut aside = temporary_file(folder)?;
    if let Ok(existing) = fs::metadata(path) {
        aside.as_file().set_permissions(existing.permissions())?;
    }
    aside.write_all(bytes)?;
    Ok(aside)
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| io::ErrorKind::IsADirectory.into())
}

/// The file's bytes, or none when there is no such file.
pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, RegistryError> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(RegistryError::reading(path)),
    }
}

/// Keeps other processes from changing the home's bookkeeping files until the result is dropped.
pub(crate) fn lock_home(home: &Path) -> Result<File, RegistryError> {
    let path = home.join(HomeLayout::REGISTRY_LOCK);
    let lock = || {
        fs::create_dir_all(home)?;
        let file = File::options().create(true).append(true).read(true).open(&path)?;
        file.lock()?;
        Ok(file)
    };
    lock().map_err(RegistryError::writing(&path))
}
