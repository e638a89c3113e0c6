//! A path that passed the rules, and the only way in which file tools touch the disk.
//!
//! Every step from the allowed folder is opened through a directory handle and refuses links, so
//! a link that appears after the check leads nowhere.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};
use skillwire_plumbing::paths::{real_entry, real_path};

use super::rules::{Denial, Rules};
use crate::grant::Access;

pub const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Eq)]
pub struct Target {
    pub path: PathBuf,
    /// As messages name it: from the workspace, where it lies inside.
    pub shown: String,
    root: PathBuf,
}

impl Target {
    /// What `path` leads to.
    pub fn followed(rules: &Rules, path: &Path, wanted: Access) -> Result<Self, String> {
        let entry = real_entry(bounded(path)?);
        match rules.check(&entry, wanted) {
            // A link's own name counts too: `.env` stays denied when it links to a file of another name.
            Err(denial @ (Denial::Pattern | Denial::Protected)) => {
                Err(format!("{} {denial}.", show(rules, &entry)))
            }
            _ => Self::checked(rules, real_path(&entry), &entry, wanted),
        }
    }

    /// The entry at `path` itself, be it a link.
    pub fn entry(rules: &Rules, path: &Path, wanted: Access) -> Result<Self, String> {
        Self::real(rules, real_entry(bounded(path)?), wanted)
    }

    /// For a path whose folders are known to be no links.
    pub fn real(rules: &Rules, path: PathBuf, wanted: Access) -> Result<Self, String> {
        Self::checked(rules, path.clone(), &path, wanted)
    }

    fn checked(rules: &Rules, path: PathBuf, named: &Path, wanted: Access) -> Result<Self, String> {
        let root =
            rules.check(&path, wanted).map_err(|denial| format!("{} {denial}.", show(rules, named)))?;
        Ok(Self { root: root.to_owned(), shown: show(rules, &path), path })
    }

    pub fn failed(&self, action: &str) -> impl Fn(io::Error) -> String {
        move |error| match error.kind() {
            ErrorKind::NotFound => format!("{} does not exist.", self.shown),
            _ => format!("Cannot {action} {}: {error}.", self.shown),
        }
    }

    /// The folder that holds the target, and the target's name in it.
    pub fn parent(&self, create: bool) -> io::Result<(Dir, &OsStr)> {
        if create {
            std::fs::create_dir_all(&self.root)?;
        }
        let mut folder = Dir::open_ambient_dir(&self.root, ambient_authority())?;
        let mut parts = self.path.strip_prefix(&self.root).map_err(io::Error::other)?.iter();
        let name = parts.next_back().unwrap_or(OsStr::new("."));
        for part in parts {
            if create
                && let Err(error) = folder.create_dir(part)
                && error.kind() != ErrorKind::AlreadyExists
            {
                return Err(error);
            }
            folder = folder.open_dir_nofollow(part)?;
        }
        Ok((folder, name))
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.parent(false).and_then(|(folder, name)| folder.symlink_metadata(name))
    }

    pub fn open_dir(&self) -> io::Result<Dir> {
        self.parent(false).and_then(|(folder, name)| folder.open_dir_nofollow(name))
    }

    pub fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        self.read_in(&self.parent(false)?.0, limit)
    }

    /// For a caller that has the [`parent`](Self::parent) open already.
    pub fn read_in(&self, folder: &Dir, limit: u64) -> io::Result<Vec<u8>> {
        let name = self.path.file_name().filter(|_| self.path != self.root).unwrap_or(OsStr::new("."));
        // Opening a named pipe would otherwise wait for a writer.
        let file = folder
            .open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
        let metadata = file.metadata()?;
        regular(&metadata)?;
        if metadata.len() > limit {
            let cause = format!("it has {} bytes, and the limit is {} KiB", metadata.len(), limit / 1024);
            return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces the file in one step and keeps its permissions. A reader sees the old text or the new.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (folder, name) = self.parent(true)?;
        let before = folder.symlink_metadata(name).ok();
        if let Some(before) = &before {
            regular(before)?;
            if before.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is marked read-only"));
            }
        }
        let draft =
            format!(".skillwire-{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
        let written = (|| {
            if let Some(before) = before {
                #[cfg(unix)]
                {
                    use cap_std::fs::MetadataExt;
                    // Only root can give a file away, and for others it is theirs already.
                    let _ = std::os::unix::fs::fchown(&file, Some(before.uid()), Some(before.gid()));
                }
                file.set_permissions(before.permissions())?;
            }
            file.write_all(bytes)?;
            file.sync_all()?;
            folder.rename(&draft, &folder, name)
        })();
        written.inspect_err(|_| drop(folder.remove_file(&draft)))
    }
}

fn bounded(path: &Path) -> Result<&Path, String> {
    match path.as_os_str().len() {
        ..=MAX_PATH_BYTES => Ok(path),
        _ => Err(format!("The path is longer than {MAX_PATH_BYTES} bytes.")),
    }
}

fn regular(metadata: &Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

fn show(rules: &Rules, path: &Path) -> String {
    match path.strip_prefix(&rules.workspace).unwrap_or(path) {
        shown if shown.as_os_str().is_empty() => ".".into(),
        shown => shown.display().to_string(),
    }
}
