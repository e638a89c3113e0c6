//! Where skills, commands and pipelines are looked for. Every list is in order of precedence.

use std::env;
use std::path::{Path, PathBuf};

use skillwire_common::HomeLayout;
use skillwire_common::paths::expand_tilde;
use skillwire_registry::Sources;

use crate::environment::Environment;

const WORKSPACE_SKILLS: &[&str] =
    &[".skillwire", ".agents", ".agent", ".claude", ".gemini", ".qwen", ".cliver", ".toporic"];
const DENKEEPER_AGENTS: &str = ".denkeeper/agents";

pub fn sources(app: &Environment) -> Sources {
    for folder in app.skills_dirs.iter().filter(|folder| !folder.exists()) {
        eprintln!("warning: --skills-dir names {}, which does not exist", folder.display());
    }
    find(app, app.config.foreign_skills)
}

/// Includes other products' folders even while they are switched off, since those products still load them.
pub fn protected(app: &Environment) -> Vec<PathBuf> {
    let Sources { skills, commands, pipelines, .. } = find(app, true);
    [skills, commands, pipelines].concat()
}

pub fn workspace_commands(workspace: &Path) -> [PathBuf; 2] {
    [workspace.join(".skillwire/commands"), workspace.join(".pvyai/commands")]
}

pub fn workspace_pipelines(workspace: &Path) -> PathBuf {
    workspace.join(".skillwire/pipelines")
}

fn find(app: &Environment, foreign: bool) -> Sources {
    let mut skills: Vec<PathBuf> = app.skills_dirs.iter().rev().cloned().collect();
    let listed = env::var_os("SKILLWIRE_SKILLS_DIR").unwrap_or_default();
    skills.extend(
        env::split_paths(&listed).filter_map(|folder| std::path::absolute(expand_tilde(&folder)).ok()),
    );
    skills.extend(WORKSPACE_SKILLS.iter().map(|folder| app.workspace.join(folder).join("skills")));
    skills.extend_from_slice(app.config.skills_dirs());
    skills.push(app.home.join(HomeLayout::SKILLS));
    skills.extend(
        [data("skillwire"), user(".agents")].into_iter().flatten().map(|folder| folder.join("skills")),
    );

    let mut commands = Vec::from(workspace_commands(&app.workspace));
    commands.push(app.home.join(HomeLayout::COMMANDS));
    if foreign {
        skills.extend(foreign_skills());
        commands.extend(config("pvyai/commands"));
    }
    if cfg!(unix) {
        skills.push("/etc/skillwire/skills".into());
    }
    Sources {
        home: Some(app.home.clone()),
        workspace: Some(app.workspace.clone()),
        skills,
        by_agent: user(DENKEEPER_AGENTS).into_iter().collect(),
        commands,
        pipelines: vec![workspace_pipelines(&app.workspace), app.home.join(HomeLayout::PIPELINES)],
    }
}

fn foreign_skills() -> impl Iterator<Item = PathBuf> {
    let skills = |folder: Option<PathBuf>| Some(folder?.join("skills"));
    let chvor =
        if cfg!(windows) { variable("APPDATA").map(|folder| folder.join("chvor")) } else { user(".chvor") };
    [
        skills(variable("CLAUDE_CONFIG_DIR").or_else(|| user(".claude"))),
        skills(variable("CODEX_HOME").or_else(|| user(".codex"))),
        skills(chvor),
        variable("PVYAI_SKILLS_DIR"),
        skills(data("pvyai")),
        skills(user(".local/share/pvyai")),
        skills(config("cliver")),
        skills(user(".cliver")),
        skills(user(".toporic")),
        user(DENKEEPER_AGENTS),
        skills(user(".denkeeper")),
    ]
    .into_iter()
    .flatten()
}

/// As the XDG specification asks, a relative path counts as unset. It would point into the current folder.
fn variable(name: &str) -> Option<PathBuf> {
    Some(expand_tilde(env::var_os(name)?.as_ref())).filter(|path| path.is_absolute())
}

fn user(path: &str) -> Option<PathBuf> {
    Some(env::home_dir().filter(|home| home.is_absolute())?.join(path))
}

fn data(path: &str) -> Option<PathBuf> {
    Some(variable("XDG_DATA_HOME").or_else(|| user(".local/share"))?.join(path))
}

fn config(path: &str) -> Option<PathBuf> {
    Some(variable("XDG_CONFIG_HOME").or_else(|| user(".config"))?.join(path))
}
