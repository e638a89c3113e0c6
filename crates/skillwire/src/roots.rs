//! Where skills, commands and pipelines are looked for.

use std::path::PathBuf;

use skillwire_registry::Sources;

use crate::context::Context;

pub fn sources(app: &Context) -> Sources {
    let own = |name: &str| vec![app.workspace.join(".skillwire").join(name), app.home.join(name)];
    let mut skills: Vec<PathBuf> = app.skills_dirs.iter().rev().cloned().collect();
    skills.extend(app.config.skills_dirs().iter().cloned());
    skills.push(app.home.join("skills"));
    if app.config.foreign_skills {
        skills.extend(std::env::home_dir().map(|user| user.join(".agents/skills")));
    }
    Sources {
        home: Some(app.home.clone()),
        workspace: Some(app.workspace.clone()),
        skills,
        commands: own("commands"),
        pipelines: own("pipelines"),
    }
}

pub fn protected(app: &Context) -> Vec<PathBuf> {
    let Sources { skills, commands, pipelines, .. } = sources(app);
    [skills, commands, pipelines].concat()
}
