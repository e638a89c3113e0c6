//! `Sources`, resolved against the disk into an ordered list of places to load from.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_common::HomeLayout;

use super::resolve::Trail;
use crate::Sources;

pub(super) const DEFAULT_AGENT: &str = "default";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Skill,
    Command,
    Pipeline,
    Directives,
    WorkspaceInstructions,
    Disabled,
    /// A file that is only watched, for a caller that reads it itself.
    Watched,
}

impl Kind {
    /// Whether the origin is one file and not a folder of them.
    pub fn is_single_file(self) -> bool {
        !matches!(self, Self::Skill | Self::Command | Self::Pipeline)
    }
}

/// Where the links found in an origin may lead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Links {
    IntoRoots,
    Within(PathBuf),
    Anywhere,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Origin {
    pub kind: Kind,
    pub path: Arc<PathBuf>,
    /// The only agent that sees these skills.
    pub agent: Option<String>,
    /// The bundled skills are written here.
    pub seeded: bool,
    pub links: Links,
}

impl Origin {
    fn new(kind: Kind, path: PathBuf, links: Links) -> Self {
        Self { kind, path: Arc::new(path), agent: None, seeded: false, links }
    }
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// In order of precedence.
    pub origins: Vec<Origin>,
    /// Each new entry of these folders may be an agent.
    pub agents_folders: Vec<PathBuf>,
}

impl Plan {
    pub fn new(sources: &Sources, watched: &[PathBuf], trail: &mut Trail) -> Self {
        let mut plan = Self::default();
        let mut seeded = None;
        if let Some(home) = &sources.home {
            plan.add_agents(&home.join(HomeLayout::AGENTS), trail);
            seeded = Some(trail.resolve(&home.join(HomeLayout::SKILLS)));
            for (kind, name) in
                [(Kind::Directives, HomeLayout::DIRECTIVES), (Kind::Disabled, HomeLayout::DISABLED_SKILLS)]
            {
                plan.add(Origin::new(kind, trail.resolve(&home.join(name)), Links::Anywhere));
            }
        }
        for root in &sources.skills {
            if sources.by_agent.contains(root) {
                plan.add_agents(root, trail);
                continue;
            }
            let path = trail.resolve(root);
            plan.add(Origin {
                seeded: seeded.as_ref() == Some(&path),
                ..Origin::new(Kind::Skill, path, Links::IntoRoots)
            });
        }
        // A repository's link must not put a file from elsewhere on this machine into a prompt.
        let workspace =
            sources.workspace.as_deref().map(|configured| (configured, crate::real_path(configured)));
        for (kind, folders) in [(Kind::Command, &sources.commands), (Kind::Pipeline, &sources.pipelines)] {
            for folder in folders {
                let links = match &workspace {
                    Some((configured, real)) if folder.starts_with(configured) => Links::Within(real.clone()),
                    _ => Links::Anywhere,
                };
                plan.add(Origin::new(kind, trail.resolve(folder), links));
            }
        }
        if let Some((configured, real)) = workspace {
            if configured != real {
                trail.resolve(configured);
            }
            let path = real.join("AGENTS.md");
            trail.places.push(path.clone());
            plan.add(Origin::new(Kind::WorkspaceInstructions, path, Links::Within(real)));
        }
        for file in watched {
            plan.add(Origin::new(Kind::Watched, trail.resolve(file), Links::Anywhere));
        }
        plan
    }

    fn add_agents(&mut self, folder: &Path, trail: &mut Trail) {
        let folder = trail.resolve(folder);
        // Any place in the folder gets the folder itself watched.
        trail.places.push(folder.join(DEFAULT_AGENT));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        for name in names.into_iter().filter(|name| !name.starts_with('.')) {
            let path = trail.resolve(&folder.join(&name).join(HomeLayout::SKILLS));
            if path.is_dir() {
                self.add(Origin { agent: Some(name), ..Origin::new(Kind::Skill, path, Links::IntoRoots) });
            }
        }
        self.agents_folders.push(folder);
    }

    fn add(&mut self, origin: Origin) {
        let same = |known: &Origin| {
            (known.kind, &known.path, &known.agent) == (origin.kind, &origin.path, &origin.agent)
        };
        if !self.origins.iter().any(same) {
            self.origins.push(origin);
        }
    }

    pub fn skill_roots(&self) -> Vec<PathBuf> {
        self.origins
            .iter()
            .filter(|origin| origin.kind == Kind::Skill)
            .map(|origin| origin.path.to_path_buf())
            .collect()
    }
}
