//! Files that a program may not change although their folder is writable, such as git hooks.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::paths::is_within;

/// Decides about real paths.
#[derive(Default)]
pub struct Guarded {
    /// The names of the folders above it do not count.
    pub workspace: PathBuf,
    pub names: Names,
    /// Files and folders that are guarded whatever their names.
    pub places: BTreeSet<PathBuf>,
    /// The links on the way to those.
    pub links: Vec<PathBuf>,
    /// The guarded files that have another name too.
    pub hard_linked: HashSet<FileId>,
}

impl Guarded {
    pub fn covers_by_path(&self, path: &Path) -> bool {
        self.names.cover(path, &self.workspace) || self.places.iter().any(|place| is_within(path, place))
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.covers_by_path(path) || self.is_hard_linked(path)
    }

    fn is_hard_linked(&self, path: &Path) -> bool {
        !self.hard_linked.is_empty() && shared_id(path).is_some_and(|id| self.hard_linked.contains(&id))
    }

    /// Whether putting something else in the place of `path` could change a guarded file.
    pub fn lies_behind(&self, path: &Path) -> bool {
        self.names.is_folder(path)
            || self.places.iter().chain(&self.links).any(|place| is_within(place, path))
    }

    /// Many packages ship files with guarded names, and could not be installed without them.
    pub fn only_came_with_package(&self, path: &Path) -> bool {
        self.names.is_in_package(path, &self.workspace)
            && !self.places.iter().any(|place| is_within(path, place) || is_within(place, path))
            && !self.links.iter().any(|link| is_within(link, path))
            && !self.is_hard_linked(path)
    }
}

type List = &'static [&'static str];

/// Names that are guarded at any depth, whatever their letter case.
#[derive(Default)]
pub struct Names {
    pub files: List,
    /// All that these hold is guarded, apart from their entries named in `except_in_folders`.
    pub folders: List,
    pub except_in_folders: List,
    /// A folder in which only the listed entries are guarded.
    pub partly: (&'static str, List),
    /// Where package managers unpack what they download, each as the parts of a path.
    pub package_folders: &'static [List],
}

impl Names {
    pub fn is_file(&self, name: &OsStr) -> bool {
        is_among(self.files, name)
    }

    /// A link or a folder that is given such a name brings guarded files with it.
    pub fn is_folder(&self, path: &Path) -> bool {
        path.file_name()
            .is_some_and(|name| is_among(self.folders, name) || name.eq_ignore_ascii_case(self.partly.0))
    }

    pub fn cover(&self, path: &Path, workspace: &Path) -> bool {
        let parts = judged_parts(path, workspace);
        let is_inside = |folder: &OsStr, inner: &OsStr| {
            (is_among(self.folders, folder) && !is_among(self.except_in_folders, inner))
                || (folder.eq_ignore_ascii_case(self.partly.0) && is_among(self.partly.1, inner))
        };
        parts.iter().any(|part| self.is_file(part))
            || parts.windows(2).any(|pair| is_inside(pair[0], pair[1]))
    }

    fn is_in_package(&self, path: &Path, workspace: &Path) -> bool {
        let parts = judged_parts(path, workspace);
        self.package_folders.iter().any(|folder| parts.windows(folder.len()).any(|window| window == *folder))
    }
}

fn is_among(names: List, name: &OsStr) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// The parts of `path` from the workspace's own name on.
fn judged_parts<'a>(path: &'a Path, workspace: &Path) -> Vec<&'a OsStr> {
    let above = if path.starts_with(workspace) { workspace.iter().count().saturating_sub(1) } else { 0 };
    path.iter().skip(above).collect()
}

/// A device and an inode.
type FileId = (u64, u64);

/// None unless it is a file with several names.
#[cfg(unix)]
pub fn shared_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.symlink_metadata().ok()?;
    (metadata.is_file() && metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()))
}

/// No program runs on these systems.
#[cfg(not(unix))]
pub fn shared_id(_: &Path) -> Option<FileId> {
    None
}
