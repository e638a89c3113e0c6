//! The files that may be loaded, and which of them have changed.
//!
//! Each load asks the disk for every file's times. That needs no watch, and is right on mounts that send no
//! events. Only folders in which something changed are listed again.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use skillwire_tools::Workspace;

use super::ignores::{IGNORE_FILE, Ignores, outer_files};
use super::join;

pub const MAX_ENTRIES: usize = 100_000;
const MAX_DEPTH: usize = 40;
/// File systems round their times, so a second change within this span may leave the same ones.
const CLOCK_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Default, PartialEq)]
struct Stamp {
    changed: Duration,
    bytes: u64,
    inode: u64,
    /// The times were read so soon after a change that a second change could have left them the same.
    doubtful: bool,
}

impl Stamp {
    fn new(metadata: &Metadata, now: Duration) -> Self {
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            // Unlike the time of modification, no program can set this one back.
            (Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (metadata.modified().map(since_epoch).unwrap_or_default(), 0);
        Self { changed, bytes: metadata.len(), inode, doubtful: now.abs_diff(changed) < CLOCK_STEP }
    }

    fn of(path: &Path, now: Duration) -> Self {
        path.symlink_metadata().map(|metadata| Self::new(&metadata, now)).unwrap_or_default()
    }

    fn vouches_for(self, later: Self) -> bool {
        !self.doubtful && self == later
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

#[derive(Default)]
struct Folder {
    stamp: Stamp,
    /// Of its `.gitignore`, which may itself be ignored or denied.
    rules: Option<Stamp>,
    files: BTreeMap<Box<str>, Stamp>,
    folders: Vec<Box<str>>,
}

impl Folder {
    fn is_current(&self, mut path: PathBuf, now: Duration) -> bool {
        let files = self.files.iter().map(|(name, stamp)| (&**name, *stamp));
        self.stamp.vouches_for(Stamp::of(&path, now))
            && files.chain(self.rules.map(|stamp| (IGNORE_FILE, stamp))).all(|(name, stamp)| {
                path.push(name);
                let current = stamp.vouches_for(Stamp::of(&path, now));
                path.pop();
                current
            })
    }
}

#[derive(Default)]
pub struct Changes {
    /// New or edited, each with its size.
    pub written: Vec<(String, u64)>,
    pub removed: Vec<String>,
}

/// Paths start at the workspace, which is the empty path, and have `/` between their parts.
pub struct Tree {
    folders: BTreeMap<String, Folder>,
    ignores: Ignores,
    outer_rules: Vec<Stamp>,
    entries: usize,
}

struct Sweep<'a> {
    workspace: &'a Workspace,
    now: Duration,
    changes: Changes,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Self { folders: BTreeMap::new(), ignores: Ignores::new(root), outer_rules: Vec::new(), entries: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.entries >= MAX_ENTRIES
    }

    /// Each folder with the names of its files, parents first.
    pub fn folders(&self) -> impl Iterator<Item = (&str, impl ExactSizeIterator<Item = &str>)> {
        self.folders.iter().map(|(path, folder)| (path.as_str(), folder.files.keys().map(|name| &**name)))
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.folders
            .get(super::parent(path))
            .is_some_and(|folder| folder.files.contains_key(super::name(path)))
    }

    /// With `new_rules`, every path is judged again.
    pub fn sweep(&mut self, workspace: &Workspace, new_rules: bool) -> Changes {
        let root = workspace.root();
        let now = since_epoch(SystemTime::now());
        let mut sweep = Sweep { workspace, now, changes: Changes::default() };
        let outer: Vec<Stamp> = outer_files(root).iter().map(|(file, _)| Stamp::of(file, now)).collect();
        if new_rules
            || outer != self.outer_rules
            || outer.iter().any(|stamp| stamp.doubtful)
            || self.folders.is_empty()
        {
            (self.ignores, self.outer_rules) = (Ignores::new(root), outer);
            self.list("", true, &mut sweep);
            return sweep.changes;
        }
        let outdated =
            self.folders.par_iter().filter(|(path, folder)| !folder.is_current(root.join(path), now));
        for path in outdated.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            if self.folders.contains_key(&path) {
                self.list(&path, false, &mut sweep);
            }
        }
        sweep.changes
    }

    /// Lists a folder again, with its new subfolders, or with all of them if `deep` or its rules have changed.
    fn list(&mut self, path: &str, deep: bool, sweep: &mut Sweep<'_>) {
        let full = sweep.workspace.root().join(path);
        let before = self.folders.remove(path).unwrap_or_default();
        self.entries -= before.files.len() + before.folders.len();
        let rules = Stamp::of(&full.join(IGNORE_FILE), sweep.now);
        let new_rules = !before.rules.unwrap_or_default().vouches_for(rules);
        if new_rules {
            self.ignores.forget(path);
        }
        let mut folder = Folder {
            stamp: Stamp::of(&full, sweep.now),
            rules: Some(rules).filter(|stamp| *stamp != Stamp::default()),
            ..Folder::default()
        };
        for entry in fs::read_dir(&full).into_iter().flatten().flatten() {
            // The metadata is the entry's own, so a link is neither a file nor a folder.
            let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else {
                continue;
            };
            let child = join(path, &name);
            let is_folder = metadata.is_dir() && super::folders(&child).count() <= MAX_DEPTH;
            if self.is_full()
                || !(is_folder || metadata.is_file())
                || self.ignores.has_entry(&child, is_folder)
                || !sweep.workspace.allows(&child)
            {
                continue;
            }
            self.entries += 1;
            if is_folder {
                folder.folders.push(name.into());
                continue;
            }
            let stamp = Stamp::new(&metadata, sweep.now);
            if !before.files.get(&*name).is_some_and(|earlier| earlier.vouches_for(stamp)) {
                sweep.changes.written.push((child, stamp.bytes));
            }
            folder.files.insert(name.into(), stamp);
        }
        folder.folders.sort();

        let gone = before.files.keys().filter(|name| !folder.files.contains_key(*name));
        sweep.changes.removed.extend(gone.map(|name| join(path, name)));
        for name in before.folders.iter().filter(|name| folder.folders.binary_search(name).is_err()) {
            self.remove(&join(path, name), &mut sweep.changes);
        }
        for child in folder.folders.iter().map(|name| join(path, name)) {
            if deep || new_rules || !self.folders.contains_key(&child) {
                self.list(&child, deep || new_rules, sweep);
            }
        }
        self.folders.insert(path.to_owned(), folder);
    }

    fn remove(&mut self, path: &str, changes: &mut Changes) {
        let Some(folder) = self.folders.remove(path) else { return };
        self.ignores.forget(path);
        self.entries -= folder.files.len() + folder.folders.len();
        changes.removed.extend(folder.files.keys().map(|name| join(path, name)));
        folder.folders.iter().for_each(|name| self.remove(&join(path, name), changes));
    }
}
