//! Turns the operator's settings into rules for paths. File tools and the sandbox obey the same rules.

use std::path::PathBuf;
use std::sync::Arc;

use skillwire_common::HomeLayout;
use skillwire_common::paths::{Resolver, real_path};
use skillwire_sandbox::paths::Patterns;
pub use skillwire_sandbox::paths::{Denial, Opened, Rules};

use super::survey::{Found, Surveyor};
use crate::grant::Access;
use crate::{FilesystemConfig, Places, ToolsError};

const DEFAULT_DENIED: &[&str] =
    &["*.env", ".env.*", ".envrc", "!.env.example", "!.env.sample", "!.env.template"];

/// The end of a sentence that starts with the path.
pub fn explain(denial: Denial) -> &'static str {
    match denial {
        Denial::Outside => {
            "is outside the workspace. The operator can add folders under filesystem.allowed_paths"
        }
        Denial::Pattern => "is denied by filesystem.deny_patterns",
        Denial::Secret => "belongs to Skillwire's own configuration and data, which no tool can reach",
        Denial::Protected => "is read-only: tools cannot change skills, pipelines, commands or .git",
        Denial::ReadOnly => "is read-only in this step",
    }
}

/// The operator's limits, as configured.
pub struct Jail {
    pub places: Places,
    allowed: Vec<PathBuf>,
    patterns: Arc<Patterns>,
    surveyor: Surveyor,
}

impl Jail {
    pub fn new(config: &FilesystemConfig, places: Places) -> Result<Self, ToolsError> {
        let denied =
            DEFAULT_DENIED.iter().copied().chain(config.deny_patterns.iter().map(|text| text.trim()));
        Ok(Self {
            allowed: config.allowed_paths.iter().map(|path| places.locate(path)).collect(),
            patterns: Arc::new(Patterns::new(denied)?),
            surveyor: Surveyor::default(),
            places,
        })
    }

    /// The rules as the disk stands now. Links change, so they are resolved for each call.
    pub fn rules(&self, access: Access) -> Rules {
        self.survey(access).0
    }

    /// The rules, and the links and repositories that were found while making them.
    pub fn survey(&self, access: Access) -> (Rules, Vec<Found>) {
        let mut rules = self.closed_rules();
        for folder in self.allowed.iter().chain([&self.places.workspace]) {
            rules.open(folder, Access::Write, Opened::ForWork);
        }
        let found = self.surveyor.survey(&rules);
        let behind_denied_names = found.iter().filter_map(|found| match found {
            Found::DeniedLink(link) => Some(real_path(link)),
            _ => None,
        });
        rules.hidden = behind_denied_names.filter(|target| !rules.workspace.starts_with(target)).collect();
        rules.roots.retain_mut(|root| {
            root.access = access;
            access > Access::None
        });
        (rules, found)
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
        let own = [
            HomeLayout::CONFIG,
            HomeLayout::TOKEN,
            HomeLayout::DATABASE,
            HomeLayout::LOGS,
            HomeLayout::ENVIRONMENTS,
            "/proc",
        ]
        .map(|name| home.join(name));
        let mut resolver = Resolver::default();
        let mut links = Vec::new();
        let mut real = |path: &PathBuf| resolver.resolve(path, &mut links);
        Rules {
            workspace: real(workspace),
            private: real(home),
            roots: Vec::new(),
            secret: secret.iter().chain(&own).map(&mut real).collect(),
            protected: read_only.iter().chain([&workspace.join(".git")]).map(&mut real).collect(),
            links,
            patterns: Arc::clone(&self.patterns),
            hidden: Vec::new(),
        }
    }
}
