//! The names under which other programs look for what to run or obey.

use skillwire_sandbox::guarded::Names;

pub const NAMES: Names = Names {
    files: FILES,
    folders: FOLDERS,
    // Where agents keep their work.
    except_in_folders: &["plans", "tasks", "worktrees"],
    // Copilot's part of that folder.
    partly: (".github", &["agents", "copilot-instructions.md", "hooks", "instructions", "prompts", "skills"]),
    package_folders: PACKAGE_FOLDERS,
};

const FILES: &[&str] = &[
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
const FOLDERS: &[&str] = &[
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

const PACKAGE_FOLDERS: &[&[&str]] = &[
    &["node_modules"],
    &["site-packages"],
    &[".cargo", "registry"],
    &[".cargo", "git"],
    &["pkg", "mod"],
    &[".cache"],
];
