//! Which paths may be read and written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillwire_common::paths::{expand_tilde, real_path};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    #[default]
    Write,
}

/// Decides about real paths: absolute, with no links and no `..`.
#[derive(Clone)]
pub struct Rules {
    pub workspace: PathBuf,
    /// The folders that are open. The fields below take parts out of them.
    pub roots: Vec<Root>,
    /// Closed, except for the roots inside it. Of those, only the workspace can be written.
    pub private: PathBuf,
    /// Never read or written.
    pub secret: Vec<PathBuf>,
    /// Never written. Nor is any `.git`.
    pub protected: Vec<PathBuf>,
    /// The links on the way to the secret and the protected places. They cannot be replaced.
    pub links: Vec<PathBuf>,
    /// Names that are never read or written.
    pub patterns: Arc<Patterns>,
    /// What links with such names lead to.
    pub hidden: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub access: Access,
    opened: Opened,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opened {
    ForWork,
    /// A person named this very path. If it is in a `.git`, that lifts its protection.
    ByName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Denial {
    /// It is in no root.
    Outside,
    Pattern,
    Secret,
    Protected,
    /// Its root is open only for reading.
    ReadOnly,
}

impl Rules {
    pub fn open(&mut self, folder: &Path, access: Access, opened: Opened) {
        self.roots.push(Root { path: real_path(folder), access, opened });
    }

    /// The folder through which `path` can be reached.
    pub fn check(&self, path: &Path, wanted: Access) -> Result<&Path, Denial> {
        if self.secret.iter().any(|secret| is_within(path, secret)) {
            return Err(Denial::Secret);
        }
        let is_private = is_within(path, &self.private);
        let mut verdict = Err(if is_private { Denial::Secret } else { Denial::Outside });
        for root in &self.roots {
            let Ok(relative) = path.strip_prefix(&root.path) else { continue };
            if self.patterns.deny(path, relative) || self.hides(path, relative) {
                return Err(Denial::Pattern);
            }
            // A folder that merely contains the private one does not open it.
            if verdict.is_ok() || (is_private && is_within(&self.private, &root.path)) {
                continue;
            }
            verdict = if root.access < wanted {
                Err(Denial::ReadOnly)
            } else if wanted == Access::Write && self.protects(root, path, relative) {
                Err(Denial::Protected)
            } else {
                Ok(root.path.as_path())
            };
        }
        verdict
    }

    /// Whether a link with a denied name leads here. A `!` pattern lifts that, as for a `.env` that links to
    /// `.env.example`.
    fn hides(&self, path: &Path, relative: &Path) -> bool {
        self.hidden.iter().any(|hidden| is_within(path, hidden))
            && !self.patterns.relative.matched(relative, false).is_whitelist()
    }

    fn protects(&self, root: &Root, path: &Path, relative: &Path) -> bool {
        let by_name = root.opened == Opened::ByName;
        let is_git = |part: &std::ffi::OsStr| part.eq_ignore_ascii_case(".git");
        let is_private = is_within(path, &self.private) && !path.starts_with(&self.workspace);
        let lifted =
            |protected: &Path| by_name && root.path.starts_with(protected) && root.path.iter().any(is_git);
        is_private
            || if by_name { relative } else { path }.iter().any(is_git)
            || self.protected.iter().any(|protected| is_within(path, protected) && !lifted(protected))
    }

    /// Whether a protected place lies below `path`, so that replacing `path` would replace that place too.
    pub fn leads_to_protected(&self, path: &Path) -> bool {
        let mut places = self.protected.iter().chain(&self.secret).chain(&self.links);
        places.any(|place| is_within(place, path))
    }
}

/// Lines as in a .gitignore file, whatever the letter case.
pub struct Patterns {
    /// Matched from the folder that a path was reached through.
    relative: Gitignore,
    /// Those that start with `/` or `~` may also mean a path from the top of the disk.
    absolute: Gitignore,
}

impl Patterns {
    pub fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self, ignore::Error> {
        let (mut relative, mut absolute) = (GitignoreBuilder::new("."), GitignoreBuilder::new("."));
        relative.case_insensitive(true)?;
        absolute.case_insensitive(true)?;
        for pattern in lines {
            let pattern = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            relative.add_line(None, pattern)?;
            if pattern.starts_with(['/', '~']) {
                absolute.add_line(None, &real_path(&expand_tilde(Path::new(pattern))).to_string_lossy())?;
            }
        }
        Ok(Self { relative: relative.build()?, absolute: absolute.build()? })
    }

    fn deny(&self, path: &Path, relative: &Path) -> bool {
        let hit = |patterns: &Gitignore, path: &Path| {
            let mut steps = path.ancestors().filter(|step| !step.as_os_str().is_empty());
            !patterns.is_empty() && steps.any(|step| patterns.matched(step, true).is_ignore())
        };
        hit(&self.relative, relative) || hit(&self.absolute, path.strip_prefix("/").unwrap_or(path))
    }
}

/// Whether `path` is `folder` or lies in it, whatever the letter case, since many disks ignore it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let (path, folder) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    let ends_name = |byte: &u8| std::path::is_separator(char::from(*byte));
    path.split_at_checked(folder.len()).is_some_and(|(start, rest)| {
        (rest.first().is_none_or(ends_name) || folder.last().is_some_and(ends_name))
            && start.eq_ignore_ascii_case(folder)
    })
}
