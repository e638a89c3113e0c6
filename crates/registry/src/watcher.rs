//! Reference-counted watches on single folders, so that ignored folders and those beside a root stay unwatched.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use notify::{Config, ErrorKind, EventHandler, EventKindMask, PathOp, RecommendedWatcher, Watcher as _};

/// Only inotify is made for a watch on every folder. Elsewhere one recursive watch covers a root.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

/// Bounds what is sent again when one operation of a batch fails.
const BATCH: usize = 256;

/// The default value watches nothing, which suits a single scan.
#[derive(Default)]
pub(crate) struct Watcher {
    native: Option<RecommendedWatcher>,
    users: HashMap<PathBuf, usize>,
    roots: Vec<PathBuf>,
    /// Stands in for the system's limit on watches, which a test must not change.
    #[cfg(test)]
    pub limit: Option<usize>,
}

impl Watcher {
    pub fn new(handler: impl EventHandler) -> Self {
        // Reads must raise no event, or each reload would cause the next. A close tells that a save is over.
        let config = Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut watcher = Self::default();
        match RecommendedWatcher::new(handler, config) {
            Ok(native) => watcher.native = Some(native),
            Err(error) => watcher.give_up(&error),
        }
        watcher
    }

    /// False when changes have to be found by polling.
    pub fn is_active(&self) -> bool {
        self.native.is_some()
    }

    pub fn set_roots(&mut self, roots: Vec<PathBuf>) {
        self.roots = roots;
    }

    /// Watches each folder anew even if it has other users: it may be another folder under the same path.
    pub fn acquire<'a>(&mut self, folders: impl IntoIterator<Item = &'a PathBuf>) {
        if !self.is_active() {
            return;
        }
        let mut operations = Vec::new();
        for folder in folders {
            *self.users.entry(folder.clone()).or_default() += 1;
            operations.extend(self.operation(folder));
        }
        #[cfg(test)]
        if self.limit.is_some_and(|limit| self.users.len() > limit) {
            return self.give_up(&notify::Error::new(ErrorKind::MaxFilesWatch));
        }
        self.apply(operations);
    }

    pub fn release(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        for folder in folders {
            let (Some(native), Entry::Occupied(mut users)) = (&mut self.native, self.users.entry(folder))
            else {
                continue;
            };
            *users.get_mut() -= 1;
            if *users.get() == 0 {
                // This fails for a deleted folder, whose watch is gone already.
                let _ = native.unwatch(&users.remove_entry().0);
            }
        }
    }

    fn operation(&self, folder: &Path) -> Option<PathOp> {
        if WATCHES_EACH_FOLDER || !self.roots.iter().any(|root| folder.starts_with(root)) {
            return Some(PathOp::watch_non_recursive(folder));
        }
        self.roots.iter().any(|root| root == folder).then(|| PathOp::watch_recursive(folder))
    }

    fn apply(&mut self, mut operations: Vec<PathOp>) {
        while let Some(native) = &mut self.native
            && !operations.is_empty()
        {
            let batch = operations.split_off(operations.len().saturating_sub(BATCH));
            match native.update_paths(batch) {
                Ok(()) => {}
                Err(error)
                    if matches!(error.source.kind, ErrorKind::MaxFilesWatch) || error.origin.is_none() =>
                {
                    self.give_up(&error.source);
                }
                // The folder is gone or unreadable. Listing it finds that out, and its parent is watched.
                Err(error) => operations.extend(error.remaining),
            }
        }
    }

    /// Also hands back the watches in use, since the user's other programs have run out of them too.
    fn give_up(&mut self, error: &notify::Error) {
        self.native = None;
        self.users.clear();
        tracing::warn!(
            target: "skills",
            "Cannot watch for changes: {}. Polling instead, so edits take longer to show. On Linux, raise \
             fs.inotify.max_user_watches and fs.inotify.max_user_instances, then restart.",
            error.to_string().escape_debug()
        );
    }
}
