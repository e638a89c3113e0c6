//! What git would ignore, whether or not the workspace is a repository.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

pub const IGNORE_FILE: &str = ".gitignore";
const MAX_BYTES: u64 = 1 << 20;
/// Never the project's own, even where nothing lists them.
const ALWAYS: [&str; 7] = [".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "__pycache__"];

pub struct Ignores {
    root: PathBuf,
    /// From beyond the workspace's own `.gitignore` files, strongest first.
    outer: Vec<Gitignore>,
    /// By folder, read when first needed.
    inner: HashMap<String, Gitignore>,
}

/// Each file of rules that holds for the whole workspace, with the folder that its patterns start at.
pub fn outer_files(root: &Path) -> Vec<(PathBuf, PathBuf)> {
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
    let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let general = [Some(top.join(".git/info/exclude")), gitconfig_excludes_path()].into_iter().flatten();
    // The user's own file is often a link into their dotfiles.
    let general = general.map(|file| (file.canonicalize().unwrap_or(file), top.to_owned()));
    above.map(|folder| (folder.join(IGNORE_FILE), folder.to_owned())).chain(general).collect()
}

impl Ignores {
    pub fn new(root: &Path) -> Self {
        let outer = outer_files(root).into_iter().map(|(file, folder)| read(&file, &folder));
        // Whoever chose an ignored folder as the workspace means its files to be seen.
        let outer = outer.filter(|rules| {
            !rules.is_empty()
                && (rules.path() == root || !rules.matched_path_or_any_parents(root, true).is_ignore())
        });
        Self { root: root.to_owned(), outer: outer.collect(), inner: HashMap::new() }
    }

    /// The folder's `.gitignore` has changed.
    pub fn forget(&mut self, folder: &str) {
        self.inner.remove(folder);
    }

    /// For a path whose folders are not ignored.
    pub fn has_entry(&mut self, path: &str, is_folder: bool) -> bool {
        if ALWAYS.contains(&super::name(path)) {
            return true;
        }
        let full = self.root.join(path);
        for folder in super::folders(path) {
            if !self.inner.contains_key(folder) {
                let base = self.root.join(folder);
                self.inner.insert(folder.to_owned(), read(&base.join(IGNORE_FILE), &base));
            }
            match self.inner[folder].matched(&full, is_folder) {
                Match::None => {}
                found => return found.is_ignore(),
            }
        }
        let mut verdicts = self.outer.iter().map(|rules| rules.matched(&full, is_folder));
        verdicts.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }

    pub fn has_file(&mut self, path: &str) -> bool {
        super::folders(path).any(|folder| !folder.is_empty() && self.has_entry(folder, true))
            || self.has_entry(path, false)
    }
}

/// Like git, it follows no link and skips a line that it cannot understand.
fn read(file: &Path, folder: &Path) -> Gitignore {
    let is_plain = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES);
    let Some(Ok(bytes)) = is_plain.then(|| fs::read(file)) else { return Gitignore::empty() };
    let mut rules = GitignoreBuilder::new(folder);
    for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
        let _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
