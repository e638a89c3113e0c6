//! Finds a skill's own files by the paths that its author wrote. Code runs in the workspace, but authors write
//! `scripts/x.py`, or the place where their own agent keeps the skill.

mod command;
mod shell;

use std::path::{Path, PathBuf};

use skillwire_catalog::Skill;

use super::Bounds;

/// Names that stand for the skill's folder at the start of a path. The first four are variables too, but a shell
/// would split their value at a space.
const PLACEHOLDERS: &[&str] = &[
    "$SKILL_DIR",
    "${SKILL_DIR}",
    "$CLAUDE_SKILL_DIR",
    "${CLAUDE_SKILL_DIR}",
    "{baseDir}",
    "${baseDir}",
    "{skill_path}",
    "{skill_dir}",
    "{skillDir}",
    "SKILL_DIR",
    "$SKILL_ROOT",
    "${SKILL_ROOT}",
    "$CLAUDE_PLUGIN_ROOT",
    "${CLAUDE_PLUGIN_ROOT}",
];
/// Whoever asks for one of these with no folder means the project's, and would take the skill's for that.
const PROJECT_FILES: &[&str] = &[
    "readme",
    "license",
    "changelog",
    "contributing",
    "agents",
    "claude",
    "package",
    "package-lock",
    "pyproject",
    "requirements",
    "tsconfig",
    "cargo",
    "",
];
/// A part of a path with one of these is known only once the shell has expanded it.
const EXPANDED: [char; 5] = ['$', '*', '?', '[', '{'];

#[derive(Clone, Copy, Default)]
pub struct SkillPaths<'a> {
    /// The driving skill's folder comes first.
    bundles: &'a [PathBuf],
    skill: Option<&'a Skill>,
}

/// A path that means a file of a skill.
struct Found<'a, 'p> {
    bundle: &'a Path,
    /// The end of the path as written, from the skill's folder on.
    rest: &'p str,
}

impl Bounds {
    pub fn skill_paths(&self) -> SkillPaths<'_> {
        SkillPaths { bundles: &self.bundles, skill: self.skill.as_deref() }
    }
}

impl<'a> SkillPaths<'a> {
    fn is_empty(&self) -> bool {
        self.bundles.is_empty()
    }

    /// The skill's file that a file tool's path means, unless the path names something as it stands.
    pub fn file(&self, path: &str, workspace: &Path) -> Option<PathBuf> {
        let path = self.variables().expand(path);
        if self.bundles.iter().any(|bundle| Path::new(&path).starts_with(bundle)) {
            return Some(path.into());
        }
        let exists =
            workspace.join(skillwire_common::paths::expand_tilde(path.as_ref())).symlink_metadata().is_ok();
        let found = self.by_placeholder(&path).or_else(|| self.existing(&path, Some(workspace)));
        // A listing of the skill's `docs` would pass for the project's.
        let is_bare_folder = !path.trim_end_matches('/').contains(['/', '.', '{']);
        found
            .filter(|_| !exists && !is_bare_folder && !is_project_file(&path))
            .map(|found| found.bundle.join(found.rest))
    }

    /// What else a word of a command pattern stands for: the same files, by their real paths.
    pub(super) fn meanings(&self, word: &str) -> Vec<String> {
        let (option, path) = word.split_at(assigned(word).unwrap_or(0));
        let found = self.by_placeholder(path).map_or_else(|| self.candidates(path), |found| vec![found]);
        found.iter().map(|found| format!("{option}{}{}", found.start(), found.rest)).collect()
    }

    pub fn variables(&self) -> super::Variables {
        super::Variables::of_skill(self.bundles)
    }

    fn by_placeholder<'p>(&self, path: &'p str) -> Option<Found<'a, 'p>> {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let bundle = self.bundles.first()?;
        // A lone `SKILL_DIR` is more likely the variable's name.
        let is_placeholder = PLACEHOLDERS.contains(&first) && path != "SKILL_DIR";
        // A plugin's root may also be the folder above its skills.
        is_placeholder.then(|| {
            self.by_name(rest, bundle)
                .filter(|_| rest.starts_with("skills/"))
                .unwrap_or(Found { bundle, rest })
        })
    }

    /// What a skill has, when `directory` does not have it. With no directory, no relative path is judged.
    fn existing<'p>(&self, path: &'p str, directory: Option<&Path>) -> Option<Found<'a, 'p>> {
        let from = if path.starts_with(['/', '~', '$']) { Path::new("/") } else { directory? };
        let is_in = |top: &Path, path: &str| top.join(known_start(path)).symlink_metadata().is_ok();
        // In the sandbox, `~` and `$HOME` are an empty folder.
        if !path.starts_with(['~', '$']) && is_in(from, path) {
            return None;
        }
        self.candidates(path).into_iter().find(|found| is_in(found.bundle, found.rest))
    }

    /// Judges the spelling alone.
    fn candidates<'p>(&self, path: &'p str) -> Vec<Found<'a, 'p>> {
        let mut all = Vec::new();
        let relative = path.trim_start_matches("./");
        for bundle in self.bundles {
            if !path.starts_with(['/', '~', '$']) && !matches!(relative, "" | ".") {
                all.push(Found { bundle, rest: relative });
            }
            all.extend(self.by_name(path, bundle));
        }
        all.retain(|found| found.rest.split('/').all(|part| part != ".."));
        all
    }

    /// As in `~/.claude/skills/NAME/x`, `/mnt/skills/public/NAME/x`, or `NAME/x` from the top of a repository.
    fn by_name<'p>(&self, path: &'p str, bundle: &'a Path) -> Option<Found<'a, 'p>> {
        let own = self.skill.filter(|skill| skill.dir.as_deref() == Some(bundle));
        let is_name = |part: &str| {
            bundle.file_name().is_some_and(|name| name == part) || own.is_some_and(|skill| skill.id == part)
        };
        let (mut rest, mut is_among_skills) = (path, false);
        while !rest.is_empty() {
            let (part, after) = rest.split_once('/').unwrap_or((rest, ""));
            if is_name(part) && (is_among_skills || (!after.is_empty() && !path.starts_with(['/', '~', '$'])))
            {
                return Some(Found { bundle, rest: after });
            }
            (rest, is_among_skills) = (after, is_among_skills || part == "skills");
        }
        None
    }
}

impl Found<'_, '_> {
    /// What goes before the rest.
    fn start(&self) -> String {
        format!("{}{}", self.bundle.display(), if self.rest.is_empty() { "" } else { "/" })
    }
}

/// The folders before the first part that the shell expands.
fn known_start(path: &str) -> &str {
    path.find(EXPANDED).map_or(path, |at| &path[..path[..at].rfind('/').unwrap_or_default()])
}

fn is_project_file(path: &str) -> bool {
    let name = path.trim_start_matches("./");
    !name.contains('/')
        && PROJECT_FILES.contains(&name.split('.').next().unwrap_or_default().to_lowercase().as_str())
}

/// Where the value begins in `NAME=value` or `--option=value`.
fn assigned(word: &str) -> Option<usize> {
    let (name, _) = word.split_once('=')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')))
        .then_some(name.len() + 1)
}
