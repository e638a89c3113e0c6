//! Files that other programs run or obey by themselves: instructions and settings of agents, and git hooks.
//! Whoever changes one acts outside every grant later on, so each change needs a person's approval.

mod git;
pub(super) mod names;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use skillwire_common::paths::Resolver;

use super::rules::{Rules, is_within};
use super::survey::Found;

/// Decides about real paths, as the disk stood when it was made.
#[derive(Default)]
pub struct Obeyed {
    workspace: PathBuf,
    /// The files and folders that are obeyed though their own names do not say so.
    places: BTreeSet<PathBuf>,
    /// The links on the way to those.
    links: Vec<PathBuf>,
    /// The obeyed files that have another name too.
    hard_linked: HashSet<FileId>,
    resolver: Resolver,
}

impl Obeyed {
    pub fn find(rules: &Rules) -> Self {
        let mut obeyed = Self { workspace: rules.workspace.clone(), ..Self::default() };
        // People keep their own settings in a repository, and link to them from their home folder.
        for home in std::env::home_dir().iter() {
            for path in names::FILES.iter().chain(names::FOLDERS).map(|name| home.join(name)) {
                entries(&path)
                    .chain([path.clone()])
                    .filter(|path| path.is_symlink())
                    .for_each(|link| obeyed.add(&link));
            }
        }

        let user = git::Setup::of_user();
        let above = rules.roots.iter().flat_map(|root| root.path.ancestors());
        let mut work_trees: BTreeSet<&Path> = above.filter(|folder| folder.join(".git").exists()).collect();
        work_trees.insert(&rules.workspace);
        let mut links = Vec::new();
        for found in rules.found.iter() {
            match found {
                Found::WorkTree(top) => drop(work_trees.insert(top)),
                Found::BareRepository(top) => obeyed.add_git(top, &user.with_repository(top, top)),
                Found::Obeyed(file) => obeyed.hard_linked.extend(shared_id(file)),
                Found::Link(link) | Found::DeniedLink(link) => links.push(link),
            }
        }
        for top in work_trees {
            obeyed.add_git(top, &user.with_repository(top, &top.join(".git")));
        }

        // What one link leads to may hold the next.
        loop {
            let is_due = |link: &mut &PathBuf| obeyed.covers_by_path(link) || names::is_obeyed_folder(link);
            let due: Vec<&PathBuf> = links.extract_if(.., is_due).collect();
            if due.is_empty() {
                return obeyed;
            }
            due.into_iter().for_each(|link| obeyed.add(link));
        }
    }

    fn add_git(&mut self, top: &Path, setup: &git::Setup) {
        setup.files.iter().for_each(|file| self.add(file));
        for folder in &setup.hook_folders {
            let real = self.resolver.resolve(folder, &mut Vec::new());
            if top.starts_with(&real) || self.workspace.starts_with(&real) {
                // The hooks lie among the project's own files.
                git::HOOK_NAMES.split_whitespace().for_each(|name| self.add(&folder.join(name)));
            } else {
                self.add(folder);
                entries(folder).for_each(|hook| self.add(&hook));
            }
        }
    }

    fn add(&mut self, path: &Path) {
        let mut passed = Vec::new();
        let real = self.resolver.resolve(path, &mut passed);
        self.links.append(&mut passed);
        self.hard_linked.extend(shared_id(&real));
        // `.git` has a rule of its own, and a link back to the project must not close all of it.
        if !real.iter().any(|part| part == ".git") && !self.workspace.starts_with(&real) {
            self.places.insert(real);
        }
    }

    fn covers_by_path(&self, path: &Path) -> bool {
        names::is_obeyed(path, &self.workspace) || self.places.iter().any(|place| is_within(path, place))
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.covers_by_path(path) || self.is_hard_linked(path)
    }

    fn is_hard_linked(&self, path: &Path) -> bool {
        !self.hard_linked.is_empty() && shared_id(path).is_some_and(|id| self.hard_linked.contains(&id))
    }

    /// Whether putting something else in the place of `path` could change what is obeyed.
    pub fn lies_behind(&self, path: &Path) -> bool {
        names::is_obeyed_folder(path)
            || self.places.iter().chain(&self.links).any(|place| is_within(place, path))
    }

    /// Many packages ship their authors' AGENTS.md or editor settings, and could not be installed without them.
    pub fn only_came_with_package(&self, path: &Path) -> bool {
        names::is_in_package(path, &self.workspace)
            && !self.places.iter().any(|place| is_within(path, place) || is_within(place, path))
            && !self.links.iter().any(|link| is_within(link, path))
            && !self.is_hard_linked(path)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A device and an inode.
type FileId = (u64, u64);

/// None unless it is a file with several names.
#[cfg(unix)]
fn shared_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.symlink_metadata().ok()?;
    (metadata.is_file() && metadata.nlink() > 1).then(|| (metadata.dev(), metadata.ino()))
}

/// No code runs here, and the file tools never write through a hard link.
#[cfg(not(unix))]
fn shared_id(_: &Path) -> Option<FileId> {
    None
}
