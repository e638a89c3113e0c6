//! The names under which other programs look for what to run or obey.

use std::ffi::OsStr;
use std::path::Path;

pub const FILES: &[&str] = &[
    // Instructions for agents
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "QWEN.md",
    ".clinerules",
    ".cursorrules",
    ".windsurfrules",
    // Agents' settings
    ".aider.conf.yml",
    ".claude.json",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
    // Git's settings, and the lists of commands that hook managers run
    ".gitconfig",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    "lefthook.yaml",
    "lefthook-local.yml",
    ".lefthook.yml",
    ".lefthook.yaml",
    // What a shell runs when it starts
    ".bash_login",
    ".bash_profile",
    ".bashrc",
    ".profile",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// Of agents, editors and hook managers. All that they hold counts, since settings name the scripts beside them.
pub const FOLDERS: &[&str] = &[
    ".agent",
    ".agents",
    ".chvor",
    ".claude",
    ".cliver",
    ".codex",
    ".continue",
    ".cursor",
    ".denkeeper",
    ".gemini",
    ".githooks",
    ".husky",
    ".kiro",
    ".lefthook",
    ".opencode",
    ".pvyai",
    ".qwen",
    ".roo",
    ".toporic",
    ".vscode",
    ".windsurf",
    ".zed",
];

/// Where agents keep their work inside those folders.
const WORK_FOLDERS: &[&str] = &["plans", "tasks", "worktrees"];

const GITHUB: &str = ".github";
/// Copilot's part of that folder.
const IN_GITHUB: &[&str] =
    &["agents", "copilot-instructions.md", "hooks", "instructions", "prompts", "skills"];

/// Where package managers unpack what they download.
const PACKAGE_FOLDERS: &[&[&str]] = &[
    &["node_modules"],
    &["site-packages"],
    &[".cargo", "registry"],
    &[".cargo", "git"],
    &["pkg", "mod"],
    &[".cache"],
];

fn is_among(names: &[&str], name: &OsStr) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

pub fn is_obeyed_file(name: &OsStr) -> bool {
    is_among(FILES, name)
}

pub fn is_obeyed(path: &Path, workspace: &Path) -> bool {
    let parts = judged_parts(path, workspace);
    let is_inside = |folder: &OsStr, inner: &OsStr| {
        (is_among(FOLDERS, folder) && !is_among(WORK_FOLDERS, inner))
            || (folder.eq_ignore_ascii_case(GITHUB) && is_among(IN_GITHUB, inner))
    };
    parts.iter().any(|part| is_obeyed_file(part)) || parts.windows(2).any(|pair| is_inside(pair[0], pair[1]))
}

/// A link or a folder that is given this name brings obeyed files with it.
pub fn is_obeyed_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_among(FOLDERS, name) || name.eq_ignore_ascii_case(GITHUB))
}

pub fn is_in_package(path: &Path, workspace: &Path) -> bool {
    let parts = judged_parts(path, workspace);
    PACKAGE_FOLDERS.iter().any(|folder| parts.windows(folder.len()).any(|window| window == *folder))
}

/// The folders above the workspace say nothing about the files in it.
fn judged_parts<'a>(path: &'a Path, workspace: &Path) -> Vec<&'a OsStr> {
    let above = if path.starts_with(workspace) { workspace.iter().count().saturating_sub(1) } else { 0 };
    path.iter().skip(above).collect()
}
