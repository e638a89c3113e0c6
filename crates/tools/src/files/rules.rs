//! Which paths may be read and written. File tools and the sandbox ask the same rules.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillwire_common::paths::{Resolver, expand_tilde, real_path};

use super::survey::{Found, Surveyor};
use crate::grant::Access;
use crate::{FilesystemConfig, Places, ToolsError};

const DEFAULT_DENIED: &[&str] =
    &["*.env", ".env.*", ".envrc", "!.env.example", "!.env.sample", "!.env.template"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error("is outside the workspace. The operator can add folders under filesystem.allowed_paths")]
    Outside,
    #[error("is denied by filesystem.deny_patterns")]
    Pattern,
    #[error("belongs to Skillwire's own configuration and data, which no tool can reach")]
    Secret,
    #[error("is read-only: tools cannot change skills, pipelines, commands or .git")]
    Protected,
    #[error("is read-only in this step")]
    ReadOnly,
}

/// The operator's limits, as configured.
pub struct Jail {
    pub places: Places,
    allowed: Vec<PathBuf>,
    patterns: Arc<Patterns>,
    surveyor: Surveyor,
}

struct Patterns {
    /// Matched from the folder that a path was reached through.
    relative: Gitignore,
    /// Those that start with `/` or `~` may also mean a path from the top of the disk.
    absolute: Gitignore,
}

impl Jail {
    pub fn new(config: &FilesystemConfig, places: Places) -> Result<Self, ToolsError> {
        let (mut relative, mut absolute) = (GitignoreBuilder::new("."), GitignoreBuilder::new("."));
        relative.case_insensitive(true)?;
        absolute.case_insensitive(true)?;
        for pattern in
            DEFAULT_DENIED.iter().copied().chain(config.deny_patterns.iter().map(|text| text.trim()))
        {
            let pattern = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            relative.add_line(None, pattern)?;
            if pattern.starts_with(['/', '~']) {
                absolute.add_line(None, &real_path(&expand_tilde(Path::new(pattern))).to_string_lossy())?;
            }
        }
        Ok(Self {
            allowed: config.allowed_paths.iter().map(|path| places.locate(path)).collect(),
            patterns: Arc::new(Patterns { relative: relative.build()?, absolute: absolute.build()? }),
            surveyor: Surveyor::default(),
            places,
        })
    }

    /// The rules as the disk stands now. Links change, so they are resolved for each call.
    pub fn rules(&self, access: Access) -> Rules {
        let mut rules = self.closed_rules();
        for folder in self.allowed.iter().chain([&self.places.workspace]) {
            rules.open(folder, Access::Write, Opened::ForWork);
        }
        rules.found = self.surveyor.survey(&rules).into();
        let behind_denied_names = rules.found.iter().filter_map(|found| match found {
            Found::DeniedLink(link) => Some(real_path(link)),
            _ => None,
        });
        rules.hidden = behind_denied_names.filter(|target| !rules.workspace.starts_with(target)).collect();
        rules.roots.retain_mut(|root| {
            root.access = access;
            access > Access::None
        });
        rules
    }

    /// Rules that open these skills' directories, and nothing else.
    pub fn rules_for_bundles(&self, bundles: &[PathBuf]) -> Rules {
        let mut rules = self.closed_rules();
        bundles.iter().for_each(|bundle| rules.open(bundle, Access::Read, Opened::ForWork));
        rules
    }

    fn closed_rules(&self) -> Rules {
        let Places { workspace, home, read_only, secret } = &self.places;
        // /proc shows the server's environment, which holds keys.
        let own = ["config.yaml", "token", "db", "logs", "/proc"].map(|name| home.join(name));
        let (mut resolver, mut links) = (Resolver::default(), Vec::new());
        let mut real = |path: &PathBuf| resolver.resolve(path, &mut links);
        Rules {
            workspace: real(workspace),
            home: real(home),
            roots: Vec::new(),
            secret: secret.iter().chain(&own).map(&mut real).collect(),
            protected: read_only.iter().chain([&workspace.join(".git")]).map(&mut real).collect(),
            instructions: [real(workspace).join("AGENTS.md"), real_path(&workspace.join("AGENTS.md"))],
            links,
            patterns: Arc::clone(&self.patterns),
            hidden: Vec::new(),
            found: Arc::default(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opened {
    ForWork,
    /// The operator named it for the sandbox, which lifts the protection of what it names.
    ByName,
}

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    access: Access,
    opened: Opened,
}

/// Decides about real paths: absolute, with no links and no `..`.
#[derive(Clone)]
pub struct Rules {
    pub workspace: PathBuf,
    pub roots: Vec<Root>,
    home: PathBuf,
    secret: Vec<PathBuf>,
    protected: Vec<PathBuf>,
    instructions: [PathBuf; 2],
    /// The links on the way to the secret and the protected places.
    links: Vec<PathBuf>,
    patterns: Arc<Patterns>,
    /// What links with denied names lead to.
    hidden: Vec<PathBuf>,
    pub(super) found: Arc<[Found]>,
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
        let in_home = is_within(path, &self.home);
        let mut verdict = Err(if in_home { Denial::Secret } else { Denial::Outside });
        for root in &self.roots {
            let Ok(relative) = path.strip_prefix(&root.path) else { continue };
            if self.patterns.deny(path, relative) || self.hides(path, relative) {
                return Err(Denial::Pattern);
            }
            // A folder that merely contains the home does not open it.
            if verdict.is_ok() || (in_home && is_within(&self.home, &root.path)) {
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

    /// A `!` pattern still lifts it, as for a `.env` that links to `.env.example`.
    fn hides(&self, path: &Path, relative: &Path) -> bool {
        self.hidden.iter().any(|hidden| is_within(path, hidden))
            && !self.patterns.relative.matched(relative, false).is_whitelist()
    }

    fn protects(&self, root: &Root, path: &Path, relative: &Path) -> bool {
        let by_name = root.opened == Opened::ByName;
        let is_git = |part: &std::ffi::OsStr| part.eq_ignore_ascii_case(".git");
        let in_home = is_within(path, &self.home) && !path.starts_with(&self.workspace);
        let lifted =
            |protected: &Path| by_name && root.path.starts_with(protected) && root.path.iter().any(is_git);
        in_home
            || if by_name { relative } else { path }.iter().any(is_git)
            || self.protected.iter().any(|protected| is_within(path, protected) && !lifted(protected))
    }

    /// The folders of skills, commands and pipelines, and AGENTS.md.
    pub fn instruction_places(&self) -> impl Iterator<Item = &PathBuf> {
        self.protected.iter().chain(&self.instructions)
    }

    /// Whether a protected place lies below `path`, so that replacing `path` would replace that place too.
    pub fn leads_to_protected(&self, path: &Path) -> bool {
        let mut places = self.protected.iter().chain(&self.secret).chain(&self.links);
        places.any(|place| is_within(place, path))
    }
}

impl Patterns {
    fn deny(&self, path: &Path, relative: &Path) -> bool {
        let hit = |patterns: &Gitignore, path: &Path| {
            let mut steps = path.ancestors().filter(|step| !step.as_os_str().is_empty());
            !patterns.is_empty() && steps.any(|step| patterns.matched(step, true).is_ignore())
        };
        hit(&self.relative, relative) || hit(&self.absolute, path.strip_prefix("/").unwrap_or(path))
    }
}

/// Whatever the letter case, since many disks ignore it.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let (path, folder) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    let ends_name = |byte: &u8| std::path::is_separator(char::from(*byte));
    path.split_at_checked(folder.len()).is_some_and(|(start, rest)| {
        (rest.first().is_none_or(ends_name) || folder.last().is_some_and(ends_name))
            && start.eq_ignore_ascii_case(folder)
    })
}
