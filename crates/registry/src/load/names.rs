//! Classifies files and folders by name: skill files, and clutter to ignore.

use std::ffi::OsStr;
use std::path::Path;

use skillwire_catalog::SkillFile;

use super::origin::Kind;
use crate::leftovers::TEMPORARY_PREFIX;

const CLUTTER: &[&str] = &[
    ".DS_Store",
    ".bzr",
    ".cache",
    ".git",
    ".hg",
    ".idea",
    ".jj",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".stversions",
    ".svn",
    ".tox",
    ".venv",
    ".vscode",
    "Thumbs.db",
    "__MACOSX",
    "__pycache__",
    "node_modules",
    "site-packages",
];

/// Emacs's lock links, macOS's metadata, and the versioned folders behind a Kubernetes volume.
const CLUTTER_PREFIXES: &[&str] = &[".#", "._", "..", TEMPORARY_PREFIX];

/// Neither scanned, watched, installed nor hashed.
pub fn is_clutter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    CLUTTER.contains(&&*name) || CLUTTER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub(super) fn is_resource_folder(name: &OsStr) -> bool {
    ["scripts", "references", "assets"].iter().any(|folder| name.eq_ignore_ascii_case(folder))
}

/// Whether this is a `SKILL.md`, in any letter case.
pub(crate) fn is_manifest(name: &OsStr) -> bool {
    matches!(SkillFile::of(Path::new(name)), Some(SkillFile::Directory))
}

/// Whether a skill's directory offers this entry to the model. An editor's swap file does not count.
pub(super) fn is_bundled_file(name: &OsStr) -> bool {
    let text = name.to_string_lossy();
    !(text.starts_with(['.', '#']) || text.ends_with('~') || is_clutter(name) || is_manifest(name))
}

/// The name without the `.txt` that Notepad and TextEdit add.
pub(super) fn without_txt(name: &OsStr) -> Option<&OsStr> {
    let name = Path::new(name);
    name.extension().filter(|end| end.eq_ignore_ascii_case("txt")).and(name.file_stem())
}

/// Whether a file of this name is read. Where `flat_files` is false, only a `SKILL.md` is a skill.
pub(super) fn is_loaded(kind: Kind, name: &OsStr, flat_files: bool) -> bool {
    let visible = !name.as_encoded_bytes().starts_with(b".");
    let ends_in =
        |wanted: &str| Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case(wanted));
    match kind {
        Kind::Skill => is_manifest(name) || (flat_files && SkillFile::of(Path::new(name)).is_some()),
        Kind::Command => visible && ends_in("md"),
        Kind::Pipeline => visible && (ends_in("yaml") || ends_in("yml")),
        Kind::Directives | Kind::WorkspaceInstructions | Kind::Disabled | Kind::Watched => true,
    }
}
