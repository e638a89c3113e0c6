//! A path that passed the rules, and the only way in which file tools touch the disk.
//!
//! Every step from the allowed folder is opened through a directory handle and refuses links, so
//! a link that appears after the check leads nowhere.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use skillwire_common::paths::{real_entry, real_path};

use super::rules::{Denial, Rules, explain};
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
                Err(format!("{} {}.", show(rules, &entry), explain(denial)))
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
        let root = rules
            .check(&path, wanted)
            .map_err(|denial| format!("{} {}.", show(rules, named), explain(denial)))?;
        Ok(Self { root: root.to_owned(), shown: show(rules, &path), path })
    }

    pub fn failed(&self, action: &str) -> impl Fn(io::Error) -> String {
        move |error| match error.kind() {
            ErrorKind::NotFound => format!("{} does not exist.", self.shown),
            ErrorKind::FileTooLarge if action == "read" => {
                format!("Cannot read {}: {error}. A command can read a part of it.", self.shown)
            }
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
    pub fn open_in(&self, folder: &Dir) -> io::Result<File> {
        let name = self.path.file_name().filter(|_| self.path != self.root).unwrap_or(OsStr::new("."));
        // Opening a named pipe would otherwise wait for a writer.
        folder.open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))
    }

    /// A regular file of at most `limit` bytes.
    pub fn open_regular(&self, folder: &Dir, limit: u64) -> io::Result<(File, Metadata)> {
        let file = self.open_in(folder)?;
        let metadata = file.metadata()?;
        regular(&metadata)?;
        if metadata.len() > limit {
            let cause = format!("it has {} bytes, and the limit is {} KiB", metadata.len(), limit / 1024);
            return Err(io::Error::new(ErrorKind::FileTooLarge, cause));
        }
        Ok((file, metadata))
    }

    pub fn read_in(&self, folder: &Dir, limit: u64) -> io::Result<Vec<u8>> {
        let (file, metadata) = self.open_regular(folder, limit)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Replaces the file in one step and keeps its permissions. A reader sees the old text or the new.
    /// It gives a sentence for each thing that could not be kept.
    pub fn write(&self, bytes: &[u8]) -> io::Result<Vec<String>> {
        let (folder, name) = self.parent(true)?;
        let before = folder.symlink_metadata(name).ok();
        if let Some(before) = &before {
            regular(before)?;
            if before.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is marked read-only"));
            }
        }
        let (draft, mut file) = new_draft(&folder, name.as_ref())?;
        let written = (|| {
            let mut losses = Vec::new();
            if let Some(before) = before {
                losses = carry_over(&before, self.open_in(&folder).ok(), &file);
                file.set_permissions(before.permissions())?;
            }
            file.write_all(bytes)?;
            file.sync_all()?;
            folder.rename(&draft, &folder, name).map(|()| losses)
        })();
        written.inspect_err(|_| drop(folder.remove_file(&draft)))
    }
}

/// A locked file to write aside. Its name follows from the target's, so that the next write, such as that of a
/// resumed run, replaces the one that a killed process left behind.
fn new_draft(folder: &Dir, target: &Path) -> io::Result<(String, File)> {
    // No other thread may take a draft for abandoned between its being made and locked.
    static CLAIMING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _alone = CLAIMING.lock();
    let stem = skillwire_catalog::hash(target.as_os_str().as_encoded_bytes());
    let mut number = 0;
    loop {
        let name = format!(".skillwire-{stem:.12}-{number}.tmp");
        let is_abandoned = folder.symlink_metadata(&name).is_ok_and(|found| found.is_file())
            && folder.open(&name).is_ok_and(|file| file.into_std().try_lock().is_ok());
        if is_abandoned {
            let _ = folder.remove_file(&name);
        }
        match folder.open_with(&name, OpenOptions::new().write(true).create_new(true)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => {
                let file = created?.into_std();
                let _unsupported_by_some_file_systems = file.lock();
                return Ok((name, File::from_std(file)));
            }
        }
    }
}

/// Gives the new file the owner and the attributes of the old, and says what does not pass on.
#[cfg(unix)]
fn carry_over(before: &Metadata, old: Option<File>, new: &File) -> Vec<String> {
    use std::os::unix::fs::fchown;

    use cap_std::fs::MetadataExt;
    let mut losses = Vec::new();
    // Only root can give a file away, but any member can keep its group.
    if fchown(new, None, Some(before.gid())).and_then(|()| fchown(new, Some(before.uid()), None)).is_err() {
        losses.push("Its owner or group could not be kept.".into());
    }
    if old.is_some_and(|old| copy_attributes(&old, new).is_err()) {
        losses.push("Not all of its extended attributes could be kept.".into());
    }
    // Its other names may be anywhere, in a package manager's store or behind a denial.
    if before.nlink() > 1 {
        losses.push(
            "It was a hard link, and is now a file of its own: its other names keep the old text.".into(),
        );
    }
    losses
}

#[cfg(not(unix))]
fn carry_over(_: &Metadata, _: Option<File>, _: &File) -> Vec<String> {
    Vec::new()
}

/// Access control lists are among them.
#[cfg(unix)]
fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    // Linux allows 64 KiB for the names, and for each value.
    let mut names = vec![0u8; 64 << 10];
    let mut value = vec![0u8; 64 << 10];
    // A file system that cannot list them has none.
    let length = flistxattr(old, &mut names[..]).unwrap_or(0);
    let mut outcome = Ok(());
    // The system sets those under `security` for each new file itself.
    for name in names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty() && !name.starts_with(b"security."))
    {
        let copied = fgetxattr(old, name, &mut value[..])
            .and_then(|length| fsetxattr(new, name, &value[..length], XattrFlags::empty()));
        outcome = outcome.and(copied);
    }
    Ok(outcome?)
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
    shown_path(rules, path).display().to_string()
}

pub fn shown_path<'a>(rules: &Rules, path: &'a Path) -> &'a Path {
    match path.strip_prefix(&rules.workspace).unwrap_or(path) {
        shown if shown.as_os_str().is_empty() => Path::new("."),
        shown => shown,
    }
}
