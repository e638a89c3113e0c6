//! From a path as it is written to the place that it means, whether or not anything is there yet.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// How many links Linux follows for one path.
pub const MAX_LINKS: usize = 40;

/// A leading `~` is the user's folder.
pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// The absolute path with no `..` and no links. A loop of links stays a link, and fails to open.
pub fn real_path(path: &Path) -> PathBuf {
    Resolver::default().resolve(path, &mut Vec::new())
}

/// Like [`real_path`], but a link at the end stays the link.
pub fn real_entry(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => real_path(path),
    }
}

/// Resolves many paths at one moment. It asks the disk once for each folder that they share, and never about
/// what lies below a missing one.
#[derive(Debug, Default)]
pub struct Resolver {
    seen: HashMap<OsString, Seen>,
}

#[derive(Debug, Clone, PartialEq)]
enum Seen {
    Folder,
    Link(PathBuf),
    /// A file, or nothing.
    Other,
}

impl Resolver {
    /// As [`real_path`], and adds the links that it passes to `links`.
    pub fn resolve(&mut self, path: &Path, links: &mut Vec<PathBuf>) -> PathBuf {
        let mut real = PathBuf::new();
        let limit = links.len() + MAX_LINKS;
        self.follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), &mut real, links, limit);
        real
    }

    /// A link to a folder is none.
    pub fn is_folder(&mut self, path: &Path) -> bool {
        self.look(path) == Seen::Folder
    }

    fn follow(&mut self, path: &Path, real: &mut PathBuf, links: &mut Vec<PathBuf>, limit: usize) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    real.push(name);
                    if links.len() < limit
                        && let Seen::Link(target) = self.look(real)
                    {
                        links.push(real.clone());
                        real.pop();
                        self.follow(&target, real, links, limit);
                    }
                }
            }
        }
    }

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
}
