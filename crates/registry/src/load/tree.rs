//! An in-memory copy of one origin's folders, files and links, under the paths by which a walk reaches them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::names;
use super::origin::{Kind, Origin};
use super::record::{Reading, Record};
use super::walk::{Visit, Walk};
use crate::watcher::Watcher;

/// The rules for a folder's entries, which follow from where the folder is.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Setting {
    /// How many folders down from the root an entry is.
    pub depth: usize,
    pub in_skill: bool,
    /// A file other than a `SKILL.md` can be a skill.
    pub flat_files: bool,
    pub through_link: bool,
}

#[derive(Debug)]
pub(super) struct Folder {
    pub real: PathBuf,
    pub setting: Setting,
    /// Its `SKILL.md`. There can be several that differ in letter case.
    pub manifests: Vec<OsString>,
}

#[derive(Debug, Default)]
pub(super) struct Node {
    pub folder: Option<Folder>,
    pub reading: Option<Reading>,
    /// For a link, the real paths at which a change concerns it.
    pub trail: Vec<PathBuf>,
    pub watched: Vec<PathBuf>,
}

pub(super) type Nodes = BTreeMap<PathBuf, Node>;

pub(super) struct Tree {
    pub origin: Origin,
    nodes: Nodes,
    /// From each place on a trail to the links that depend on it.
    links: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
}

/// A path, and what it now holds.
pub(super) type Change = (PathBuf, Option<Arc<Record>>);

impl Tree {
    pub fn new(origin: Origin) -> Self {
        Self { origin, nodes: Nodes::new(), links: BTreeMap::new() }
    }

    /// The paths in this tree that a change at a real path concerns.
    pub fn concerned(&self, real: &Path) -> Vec<PathBuf> {
        let root = &**self.origin.path;
        let mut paths = Vec::new();
        if let Ok(below) = real.strip_prefix(root) {
            if !below.iter().any(names::is_clutter) {
                paths.push(real.to_owned());
            }
        } else if root.starts_with(real) {
            paths.push(root.to_owned());
        }
        if !self.links.is_empty() {
            paths.extend(subtree(&self.links, real).flat_map(|(_, links)| links).cloned());
            for above in real.ancestors().skip(1) {
                let (Some(links), Ok(below)) = (self.links.get(above), real.strip_prefix(above)) else {
                    continue;
                };
                paths.extend(links.iter().map(|link| link.join(below)));
            }
        }
        paths
    }

    pub fn link_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.links.values().flatten()
    }

    /// Makes the next update read this file even if it looks unchanged.
    pub fn distrust(&mut self, path: &Path) {
        if let Some(reading) = self.nodes.get_mut(path).and_then(|node| node.reading.as_mut()) {
            reading.stamp = None;
        }
    }

    /// Looks at these paths and everything below them again.
    pub fn update(
        &mut self,
        paths: &BTreeSet<PathBuf>,
        roots: &[PathBuf],
        watcher: &mut Watcher,
        sweeps: bool,
    ) -> Vec<Change> {
        let starts: BTreeSet<_> = paths.iter().flat_map(|path| self.starts(path)).collect();
        let mut before = Nodes::new();
        let mut visits: Vec<Visit> = Vec::new();
        for start in starts {
            if visits.last().is_none_or(|last| !start.starts_with(&last.path)) {
                self.take(&start, &mut before);
                visits.push(self.visit(start));
            }
        }
        let elsewhere = self.nodes.len();
        let walk = Walk { origin: &self.origin, roots, watcher, before: &before, elsewhere, sweeps };
        let after = walk.run(visits).unwrap_or_else(|refusal| {
            self.take(&self.origin.path.clone(), &mut before);
            refusal
        });
        self.replace(before, after, watcher)
    }

    pub fn into_watched(self) -> impl Iterator<Item = PathBuf> {
        self.nodes.into_values().flat_map(|node| node.watched)
    }

    /// Where to walk from, to cover all that a change at `path` can alter.
    fn starts(&self, path: &Path) -> Vec<PathBuf> {
        let known = path.ancestors().zip(path.ancestors().skip(1)).find_map(|(entry, parent)| {
            Some((entry, entry.file_name()?, parent, self.nodes.get(parent)?.folder.as_ref()?))
        });
        let Some((entry, name, parent, folder)) = known else { return vec![self.origin.path.to_path_buf()] };
        if self.origin.kind == Kind::Skill && names::is_manifest(name) {
            let present = fs::symlink_metadata(folder.real.join(name)).is_ok_and(|found| !found.is_dir());
            if present != folder.manifests.iter().any(|manifest| manifest == name) {
                // Whether a folder is a skill decides what everything in it is.
                return vec![parent.to_owned()];
            }
        }
        // Any entry can change whether the skill bundles files.
        folder.manifests.iter().map(|manifest| parent.join(manifest)).chain([entry.to_owned()]).collect()
    }

    fn visit(&self, path: PathBuf) -> Visit {
        let parent = path.parent().and_then(|parent| self.nodes.get(parent)?.folder.as_ref());
        let (place, setting) = match (parent, path.file_name()) {
            (Some(folder), Some(name)) => (folder.real.join(name), folder.setting),
            _ => (path.clone(), Setting { flat_files: true, ..Setting::default() }),
        };
        Visit { path, place, setting, file_type: None, bundles_files: None }
    }

    fn take(&mut self, start: &Path, into: &mut Nodes) {
        let paths: Vec<_> = subtree(&self.nodes, start).map(|(path, _)| path.clone()).collect();
        into.extend(paths.iter().filter_map(|path| self.nodes.remove_entry(path)));
    }

    fn replace(&mut self, before: Nodes, mut after: Nodes, watcher: &mut Watcher) -> Vec<Change> {
        let record =
            |nodes: &Nodes, path: &Path| Some(Arc::clone(&nodes.get(path)?.reading.as_ref()?.record));
        let mut changes = Vec::new();
        for (path, node) in &after {
            let now = node.reading.as_ref().map(|reading| Arc::clone(&reading.record));
            if now != record(&before, path) {
                changes.push((path.clone(), now));
            }
        }
        for (path, node) in before {
            for place in &node.trail {
                if self.links.get_mut(place).is_some_and(|links| links.remove(&path) && links.is_empty()) {
                    self.links.remove(place);
                }
            }
            watcher.release(node.watched);
            if node.reading.is_some() && !after.contains_key(&path) {
                changes.push((path, None));
            }
        }
        for (path, node) in &after {
            for place in &node.trail {
                self.links.entry(place.clone()).or_default().insert(path.clone());
            }
        }
        if self.nodes.is_empty() {
            std::mem::swap(&mut self.nodes, &mut after);
        }
        self.nodes.extend(after);
        changes
    }
}

/// Paths sort by component, so a path and all below it are neighbours.
fn subtree<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    top: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range::<Path, _>((Bound::Included(top), Bound::Unbounded))
        .take_while(move |(path, _)| path.starts_with(top))
}
