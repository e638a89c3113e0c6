//! Files that other programs run or obey by themselves: instructions and settings of agents, and git hooks.
//! Whoever changes one acts outside every grant later on, so each change needs a person's approval.

mod git;
pub(super) mod names;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillwire_common::paths::Resolver;
use skillwire_sandbox::guarded::{Guarded, shared_id};

use self::names::NAMES;
use super::rules::Rules;
use super::survey::Found;

/// Collects the obeyed files as the disk stands now.
pub struct Obeyed {
    files: Guarded,
    resolver: Resolver,
}

impl Obeyed {
    pub fn find(rules: &Rules, survey: &[Found]) -> Guarded {
        let files = Guarded { workspace: rules.workspace.clone(), names: NAMES, ..Guarded::default() };
        let mut obeyed = Self { files, resolver: Resolver::default() };
        // People keep their own settings in a repository, and link to them from their home folder.
        for home in std::env::home_dir().iter() {
            for path in NAMES.files.iter().chain(NAMES.folders).map(|name| home.join(name)) {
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
        for found in survey {
            match found {
                Found::WorkTree(top) => drop(work_trees.insert(top)),
                Found::BareRepository(top) => obeyed.add_git(top, &user.with_repository(top, top)),
                Found::Obeyed(file) => obeyed.files.hard_linked.extend(shared_id(file)),
                Found::Link(link) | Found::DeniedLink(link) => links.push(link),
            }
        }
        for top in work_trees {
            obeyed.add_git(top, &user.with_repository(top, &top.join(".git")));
        }

        // What one link leads to may hold the next.
        loop {
            let is_due = |link: &mut &PathBuf| obeyed.files.covers_by_path(link) || NAMES.is_folder(link);
            let due: Vec<&PathBuf> = links.extract_if(.., is_due).collect();
            if due.is_empty() {
                return obeyed.files;
            }
            due.into_iter().for_each(|link| obeyed.add(link));
        }
    }

    fn add_git(&mut self, top: &Path, setup: &git::Setup) {
        setup.files.iter().for_each(|file| self.add(file));
        for folder in &setup.hook_folders {
            let real = self.resolver.resolve(folder, &mut Vec::new());
            if top.starts_with(&real) || self.files.workspace.starts_with(&real) {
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
        self.files.links.append(&mut passed);
        self.files.hard_linked.extend(shared_id(&real));
        // `.git` has a rule of its own, and a link back to the project must not close all of it.
        if !real.iter().any(|part| part == ".git") && !self.files.workspace.starts_with(&real) {
            self.files.places.insert(real);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
