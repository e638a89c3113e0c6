//! `skillwire init`.

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use skillwire_common::paths::expand_tilde;
use skillwire_registry::{real_path, scan, write_atomically};

use super::render::count;
use crate::terminal;
use skillwire_app::{Environment, Flags};
use skillwire_app::{home, roots};

/// A README is never loaded, and lets git keep a folder that is otherwise empty.
const SCAFFOLD: &[(&str, &str)] = &[
    (
        "skills",
        "# Skills\n\nEach skill is a folder with a `SKILL.md`, such as `release-notes/SKILL.md`:\n\n    \
         ---\n    description: Writes release notes from a list of changes.\n    ---\n    \
         Group the changes by who is affected, and lead with those that need action.\n",
    ),
    (
        "commands",
        "# Commands\n\nEach Markdown file is a prompt. With this as `explain.md`, `/explain the cache` sends it:\n\n    \
         Explain $ARGUMENTS to someone who is new to this project.\n",
    ),
    (
        "pipelines",
        "# Pipelines\n\nEach YAML file is a pipeline. Draw one on the canvas, or write it, such as `brief.yaml`:\n\n    \
         stages:\n      - { id: research, skill: researcher }\n      \
         - { id: summary, skill: summarizer, after: [research] }\n",
    ),
];

/// Makes the current folder, or the one that `--workspace` names, a workspace. No file is overwritten.
pub fn execute(flags: &Flags) -> Result<ExitCode> {
    let folder = real_path(&expand_tilde(flags.workspace.as_deref().unwrap_or(".".as_ref())));
    let mut text = String::new();
    for (name, readme) in SCAFFOLD {
        let part = folder.join(".skillwire").join(name);
        if part.symlink_metadata().is_err() {
            write_atomically(&part.join("README.md"), readme.as_bytes())
                .with_context(|| format!("cannot create {}", part.display()))?;
            writeln!(text, "Created .skillwire/{name}")?;
        }
    }
    let environment = Environment::open(&Flags { workspace: Some(folder.clone()), ..flags.clone() })?;
    home::add_workspace(&environment.home, &folder)?;

    let catalog = scan(&roots::sources(&environment));
    let is_own = |root: &std::path::Path| root.starts_with(&folder) && !root.starts_with(&environment.home);
    let skills = count(catalog.skills.values().filter(|entry| is_own(&entry.root)).count(), "skill");
    writeln!(text, "{} is a workspace, with {skills} of its own.", folder.display())?;
    text.push_str(match environment.config.workspace {
        Some(_) => "config.yaml names a workspace, which comes first. Remove `workspace` there, or pass --workspace.\n",
        None => "Started there, Skillwire loads its skills, commands, pipelines and AGENTS.md, and tools work in it.\n",
    });
    terminal::print(&text);
    Ok(ExitCode::SUCCESS)
}
