//! Symlink resolution that also works for missing paths, and tells what its answer depends on.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::watcher::Watcher;

/// The limit of Linux.
const MAX_LINKS: usize = 40;

/// Bounds the tries at watching a path that keeps changing meanwhile.
const MAX_TRIES: usize = 8;

/// The absolute path with every link resolved, as far as it exists. The catalog holds paths in this form.
pub fn real_path(path: &Path) -> PathBuf {
    Trail::default().resolve(path)
}

/// The places at which a change would alter what some paths resolve to: the links passed, and the ends.
#[derive(Debug, Default)]
pub(super) struct Trail {
    pub places: Vec<PathBuf>,
    seen: HashMap<OsString, Seen>,
}

#[derive(Debug, Clone, PartialEq)]
enum Seen {
    Folder,
    Link(PathBuf),
    /// A file, or nothing.
    Other,
}

impl Trail {
    pub fn resolve(&mut self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        let limit = self.places.len() + MAX_LINKS;
        self.follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), &mut real, limit);
        self.places.push(real.clone());
        real
    }

    fn follow(&mut self, path: &Path, real: &mut PathBuf, limit: usize) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    real.push(name);
                    if self.places.len() < limit
                        && let Seen::Link(target) = self.look(real)
                    {
                        self.places.push(real.clone());
                        real.pop();
                        self.follow(&target, real, limit);
                    }
                }
            }
        }
    }

    /// Asks the disk once for each path. Most roots share their first folders, and most do not exist.
    fn look(&mut self, path: &Path) -> Seen {
        if let Some(seen) = self.seen.get(path.as_os_str()) {
            return seen.clone();
        }
        let parent = path.parent().and_then(|parent| self.seen.get(parent.as_os_str()));
        let metadata = (parent != Some(&Seen::Other)).then(|| fs::symlink_metadata(path).ok()).flatten();
        let seen = match metadata {
            Some(found) if found.is_dir() => Seen::Folder,
            Some(found) if found.is_symlink() => fs::read_link(path).map_or(Seen::Other, Seen::Link),
            _ => Seen::Other,
        };
        self.seen.insert(path.into(), seen.clone());
        seen
    }

    /// For each place, the nearest folder above it that exists.
    fn anchors(&mut self) -> Vec<PathBuf> {
        let mut anchors = Vec::new();
        for place in self.places.clone() {
            let nearest = place.ancestors().skip(1).find(|folder| self.look(folder) == Seen::Folder);
            anchors.extend(nearest.map(Path::to_owned));
        }
        anchors.sort();
        anchors.dedup();
        anchors
    }
}

/// A result that holds until an event arrives for a place on its trail.
pub(super) struct Guarded<T> {
    pub value: T,
    pub trail: Trail,
    /// To be released when the result is no longer needed.
    pub watched: Vec<PathBuf>,
}

/// Runs `look` until it has run with watches on all that it depends on, so that no change falls in a gap.
pub(super) fn guarded<T>(watcher: &mut Watcher, look: impl Fn(&mut Trail) -> T) -> Guarded<T> {
    let mut watched = Vec::new();
    let mut tries = 0;
    loop {
        let mut trail = Trail::default();
        let value = look(&mut trail);
        let anchors = if watcher.is_active() { trail.anchors() } else { Vec::new() };
        tries += 1;
        if anchors == watched || tries == MAX_TRIES {
            return Guarded { value, trail, watched };
        }
        watcher.acquire(&anchors);
        watcher.release(std::mem::replace(&mut watched, anchors));
    }
}
