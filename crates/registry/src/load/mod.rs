//! The incremental loader: it reads the paths that changed, and updates the catalog.

mod copies;
mod index;
pub(crate) mod names;
mod origin;
mod pending;
mod record;
mod resolve;
mod tree;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use skillwire_catalog::Catalog;
use skillwire_common::paths::{real_entry, real_path};

use self::index::{Index, TreeId};
pub(crate) use self::index::{Key, Outcome};
use self::origin::Plan;
pub(crate) use self::pending::Patience;
use self::pending::Pending;
use self::resolve::{Guarded, Trail, guarded};
use self::tree::Tree;
pub use self::walk::{MAX_DEPTH, MAX_ENTRIES};
use crate::Sources;
use crate::watcher::Watcher;

/// Loads everything once, with no watcher, no log lines and no change to any file.
pub fn scan(sources: &Sources) -> Catalog {
    let mut loader = Loader::new(sources.clone(), Watcher::default());
    loader.load(None);
    loader.index.catalog
}

pub(crate) struct Loader {
    sources: Sources,
    watched_files: Vec<PathBuf>,
    watcher: Watcher,
    plan: Guarded<Plan>,
    plan_is_old: bool,
    trees: BTreeMap<TreeId, Tree>,
    next_tree: TreeId,
    /// The paths that the next `load` reads again.
    dirty: BTreeMap<TreeId, BTreeSet<PathBuf>>,
    pending: Pending,
    index: Index,
    sweeps: bool,
}

impl Loader {
    pub fn new(sources: Sources, watcher: Watcher) -> Self {
        Self {
            sources,
            watched_files: Vec::new(),
            watcher,
            plan: Guarded { value: Plan::default(), trail: Trail::default(), watched: Vec::new() },
            plan_is_old: true,
            trees: BTreeMap::new(),
            next_tree: 0,
            dirty: BTreeMap::new(),
            pending: Pending::default(),
            index: Index::default(),
            sweeps: false,
        }
    }

    /// Makes the loader delete the temporary files that killed processes left, in the home and in each folder that it
    /// lists.
    pub fn sweeping(self) -> Self {
        self.sources.home.iter().for_each(|home| crate::sweep(home));
        Self { sweeps: true, ..self }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.index.catalog
    }

    pub fn is_watching(&self) -> bool {
        self.watcher.is_active()
    }

    /// When the next held change has waited long enough.
    pub fn next_due(&self) -> Option<Instant> {
        self.pending.next_due()
    }

    pub fn set_sources(&mut self, sources: Sources) {
        self.sources = sources;
        self.plan_is_old = true;
    }

    pub fn watch_file(&mut self, path: PathBuf) {
        self.watched_files.push(path);
        self.plan_is_old = true;
    }

    /// Notes that something happened at a real path, and tells whether that matters.
    pub fn touch(&mut self, real: &Path) -> bool {
        let moves_an_origin = self.plan.trail.places.iter().any(|place| place.starts_with(real))
            || self.plan.value.agents_folders.iter().any(|folder| real.parent() == Some(folder));
        self.plan_is_old |= moves_an_origin;
        !self.mark(real).is_empty() || moves_an_origin
    }

    /// Like `touch`, for any spelling of a path. Gives the files that it stands for.
    pub fn touch_spelling(&mut self, path: &Path) -> Vec<Key> {
        // No event has told of the folders that were made for it.
        self.plan_is_old = true;
        [real_entry(path), real_path(path)].iter().flat_map(|place| self.mark(place)).collect()
    }

    /// Makes the next `load` list every folder, and read the files that look changed.
    pub fn touch_all(&mut self) {
        self.plan_is_old = true;
        for (id, tree) in &self.trees {
            self.dirty.entry(*id).or_default().insert(tree.origin.path.to_path_buf());
        }
    }

    fn mark(&mut self, real: &Path) -> Vec<Key> {
        let mut keys = Vec::new();
        for (id, tree) in &mut self.trees {
            for path in tree.concerned(real) {
                tree.distrust(&path);
                self.dirty.entry(*id).or_default().insert(path.clone());
                keys.push((*id, path));
            }
        }
        keys.iter().for_each(|key| self.pending.prolong(key));
        keys
    }

    /// Reads what was touched and updates the catalog. With no patience, no change is held back.
    pub fn load(&mut self, patience: Option<&Patience>) -> Outcome {
        let now = Instant::now();
        // When polling, no event tells that a save has ended.
        for (id, path) in self.pending.due(now) {
            self.dirty.entry(*id).or_default().insert(path.clone());
        }
        if std::mem::take(&mut self.plan_is_old) {
            self.replan();
        }
        let roots = self.plan.value.skill_roots();
        for (id, paths) in std::mem::take(&mut self.dirty) {
            let Some(tree) = self.trees.get_mut(&id) else { continue };
            for (path, record) in tree.update(&paths, &roots, &mut self.watcher, self.sweeps) {
                self.pending.insert((id, path), record);
            }
        }
        self.pending.release(&mut self.index, now, patience);
        self.index.decide()
    }

    /// Resolves the sources again. A tree whose origin is the same as before keeps all that it knows.
    fn replan(&mut self) {
        let plan = guarded(&mut self.watcher, |trail| Plan::new(&self.sources, &self.watched_files, trail));
        let before = std::mem::replace(&mut self.plan, plan);
        self.watcher.release(before.watched);
        let roots = self.plan.value.skill_roots();
        let roots_changed = roots != before.value.skill_roots();
        self.watcher.set_roots(roots);

        let mut unused = std::mem::take(&mut self.trees);
        let mut order = Vec::new();
        for origin in &self.plan.value.origins {
            let kept = unused.extract_if(.., |_, tree| tree.origin == *origin).next();
            let (id, tree) = kept.unwrap_or_else(|| {
                self.next_tree += 1;
                self.dirty.insert(self.next_tree, BTreeSet::from([origin.path.to_path_buf()]));
                (self.next_tree, Tree::new(origin.clone()))
            });
            if roots_changed {
                self.dirty.entry(id).or_default().extend(tree.link_paths().cloned());
            }
            self.trees.insert(id, tree);
            order.push((id, origin.clone()));
        }
        for (id, tree) in unused {
            self.watcher.release(tree.into_watched());
            self.pending.forget(id);
        }
        self.index.set_origins(order);
    }
}
