//! Finds the links and repositories in the folders that tools work in. A file's own path does not tell that a
//! denied name or a git hook leads to it from somewhere else.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::obeyed::names::NAMES;
use super::rules::{Denial, Rules};
use crate::grant::Access;

/// These are looked at for every call, at the cost of a `stat` each, and so are those that had something in them.
const NEAR_FOLDERS: usize = 2000;
/// These are looked at now and then. An allowed folder may be a whole disk.
const ALL_FOLDERS: usize = 200_000;
/// After a look at all of them, the next is due this many times its own duration later.
const PAUSE_FACTOR: u32 = 50;
const SKIPPED: &[&str] = &[".git", "node_modules", "site-packages", "__pycache__", "target"];
/// A folder can change again and keep its time, for as long as one tick of the coarsest file system's clock.
const TICK: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum Found {
    /// A link whose own name `deny_patterns` covers.
    DeniedLink(PathBuf),
    Link(PathBuf),
    /// A plain file whose name says that other programs obey it.
    Obeyed(PathBuf),
    /// A folder with a `.git` in it.
    WorkTree(PathBuf),
    BareRepository(PathBuf),
}

/// Remembers each folder, and lists it again only when its time has changed.
#[derive(Default)]
pub struct Surveyor {
    known: Mutex<HashMap<PathBuf, Arc<Folder>>>,
    full_look_due: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Folder {
    /// None when the time was too recent to go by.
    changed: Option<SystemTime>,
    below: Vec<PathBuf>,
    found: Vec<Found>,
}

impl Surveyor {
    /// Goes through the roots of `rules`, nearest folders first.
    pub fn survey(&self, rules: &Rules) -> Vec<Found> {
        let mut known = self.known.lock();
        let roots = rules.roots.iter().map(|root| &root.path);
        let mut queue: VecDeque<PathBuf> = roots.cloned().collect();
        // New folders must not push what has been found out of sight.
        let earlier: Vec<PathBuf> = known
            .iter()
            .filter(|(_, folder)| !folder.found.is_empty())
            .map(|(path, _)| path.clone())
            .collect();
        let mut seen = HashMap::new();
        let mut look = |path: PathBuf| {
            let folder = Folder::look(rules, &path, known.get(&path));
            seen.insert(path, Arc::clone(&folder));
            folder
        };
        let began = Instant::now();
        let mut due = self.full_look_due.lock();
        let is_full = due.is_none_or(|due| due <= began);
        let mut room = if is_full { ALL_FOLDERS } else { NEAR_FOLDERS };
        while let Some(path) = queue.pop_front() {
            let folder = look(path);
            let taken = folder.below.len().min(room);
            queue.extend(folder.below[..taken].iter().cloned());
            room -= taken;
        }
        if is_full {
            *due = Some(began + began.elapsed() * PAUSE_FACTOR);
        }
        for path in earlier {
            seen.entry(path).or_insert_with_key(|path| Folder::look(rules, path, known.get(path)));
        }
        *known = seen;
        known.values().flat_map(|folder| folder.found.iter().cloned()).collect()
    }
}

impl Folder {
    fn look(rules: &Rules, path: &Path, known: Option<&Arc<Self>>) -> Arc<Self> {
        let changed = path.symlink_metadata().and_then(|metadata| metadata.modified()).ok();
        match known {
            Some(known) if changed.is_some() && known.changed == changed => Arc::clone(known),
            _ => {
                let settled = changed.filter(|time| time.elapsed().is_ok_and(|age| age > TICK));
                Arc::new(Self { changed: settled, ..Self::list(rules, path) })
            }
        }
    }

    fn list(rules: &Rules, path: &Path) -> Self {
        let mut folder = Self::default();
        // Skill folders are read-only, and there may be thousands.
        let goes_deeper = rules.check(path, Access::Write).is_ok();
        let is_obeyed = NAMES.cover(&path.join("any"), &rules.workspace);
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            let name = entry.file_name();
            if name == ".git" {
                folder.found.push(Found::WorkTree(path.to_owned()));
            } else if name == "HEAD" && path.join("objects").is_dir() {
                folder.found.push(Found::BareRepository(path.to_owned()));
            } else if kind.is_symlink() {
                let link = entry.path();
                let is_denied = rules.check(&link, Access::Read) == Err(Denial::Pattern);
                folder.found.push(if is_denied { Found::DeniedLink(link) } else { Found::Link(link) });
            } else if kind.is_dir() {
                let inner = entry.path();
                if goes_deeper
                    && !SKIPPED.iter().any(|skipped| name == *skipped)
                    && rules.check(&inner, Access::Read).is_ok()
                {
                    folder.below.push(inner);
                }
            } else if is_obeyed || NAMES.is_file(&name) {
                folder.found.push(Found::Obeyed(entry.path()));
            }
        }
        folder.below.sort_unstable();
        folder
    }
}
