//! `skillwire check`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_authoring::{may_be_skill, owner_of};
use skillwire_catalog::{Catalog, SkillFile, check_strict, parse_skill};
use skillwire_common::HomeLayout;
use skillwire_engine::host_tools;
use skillwire_models::Models;
use skillwire_protocol::{Diagnostic, Severity};
use skillwire_registry::{Sources, is_bundled_pipeline, read_bounded, real_path, scan};
use skillwire_state::{Warnings, describe};
use skillwire_tools::Toolset;

use super::render::{self, count};
use crate::terminal;
use skillwire_app::config::{self, Config};
use skillwire_app::roots;
use skillwire_app::{Environment, Flags};

#[derive(clap::Args)]
pub struct Args {
    /// A file or folder to check [default: all that Skillwire loads, and its configuration]
    path: Option<PathBuf>,
    /// Also hold skill directories to the Agent Skills specification
    #[arg(long)]
    strict: bool,
    /// Print the diagnostics as JSON
    #[arg(long)]
    pub json: bool,
}

pub fn execute(flags: &Flags, args: Args) -> Result<ExitCode> {
    let only = args.path.as_deref().map(real_path);
    if let Some(path) = &only {
        ensure!(path.exists(), "there is no file or folder {}", path.display());
    }
    let is_checked = |path: &Path| only.as_ref().is_none_or(|only| path.starts_with(only));

    let home = Environment::prepare_home(flags)?;
    let named_config = only
        .iter()
        .flat_map(|only| [only.clone(), only.join(HomeLayout::CONFIG)])
        .find(|path| is_config(path, &only));
    let config_path = named_config.unwrap_or_else(|| home.join(HomeLayout::CONFIG));
    let (environment, tools, config_problem) = match configure(&config_path, &home, flags) {
        Ok((environment, tools)) => (environment, tools, None),
        // The other files can still be checked, against the defaults.
        Err(problem) => {
            let environment = Environment::with_config(Config::default(), home, flags);
            let tools = Toolset::offline(environment.tools_config(), environment.places(), host_tools())?;
            (environment, tools, Some(*problem))
        }
    };
    environment.hand_out_keys(&tools);
    let config_problem = config_problem.filter(|_| is_checked(&config_path));

    let sources = roots::sources(&environment);
    let catalog = match &only {
        Some(path) => scan_with(path, sources, &config_path),
        None => scan(&sources),
    };
    let mut found: Vec<_> = catalog.diagnostics.values().flatten().cloned().collect();
    let pipelines = catalog.pipelines.values().map(|entry| &entry.pipeline).filter(|it| is_checked(&it.path));
    // One that did not load has no stages, and its diagnostics already.
    let pipelines: Vec<_> = pipelines.filter(|it| !it.nodes.is_empty()).collect();
    for pipeline in &pipelines {
        let mut problems =
            describe::pipeline_report(pipeline, &catalog, &tools, &environment.settings()).diagnostics;
        // The user is free to delete a skill that only an example uses.
        if is_bundled_pipeline(pipeline) {
            problems.iter_mut().for_each(|problem| problem.severity = Severity::Warning);
        }
        found.extend(problems);
    }
    let unready = environment.config.channels().problems(&catalog).into_iter();
    found.extend(
        unready.map(|(severity, cause)| Diagnostic { severity, ..config::problem(&config_path, cause) }),
    );
    found.extend(Warnings::new(&catalog, &tools, &environment.settings()).all().cloned());
    let mut skills = every_skill(&catalog);
    skills.retain(|path, _| is_checked(path));
    let entries = catalog.views().flat_map(|skills| skills.values());
    let in_use = entries.filter(|entry| entry.enabled && is_checked(&entry.skill.path));
    for (path, entry) in in_use.map(|entry| (&entry.skill.path, entry)).collect::<BTreeMap<_, _>>() {
        let needs = tools.needs(entry);
        if !needs.is_empty() {
            let agent = owner_of(path, &environment.home, &catalog);
            found.extend(super::needs::note(&entry.skill, &needs.report(agent.as_deref())));
        }
    }
    if args.strict {
        found.extend(skills.values().flat_map(|skill| check_strict(skill)));
    }
    found.retain(|diagnostic| is_checked(diagnostic.path.as_ref()));
    found.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

    let commands = catalog.commands.values().filter(|command| is_checked(&command.path)).count();
    let has_error = |found: &[Diagnostic]| found.iter().any(|it| it.severity == Severity::Error);
    if let Some(file) = only.as_ref().filter(|path| path.is_file() && **path != config_path) {
        let loaded = skills.len() + commands + pipelines.len() > 0;
        ensure!(loaded || has_error(&found), "{} is not a skill, a command or a pipeline", file.display());
    }
    let all: Vec<_> = config_problem.iter().chain(&found).collect();
    let [errors, warnings] = [Severity::Error, Severity::Warning]
        .map(|wanted| all.iter().filter(|it| it.severity == wanted).count());
    if args.json {
        let checked = json!({ "skills": skills.len(), "commands": commands, "pipelines": pipelines.len() });
        terminal::print_json(
            &json!({ "checked": checked, "errors": errors, "warnings": warnings, "diagnostics": all }),
        )?;
    } else {
        terminal::print(&format!(
            "{}{}Loaded {}, {} and {}: {}, {}\n",
            config_problem.as_ref().map(render::without_source).unwrap_or_default(),
            render::diagnostics(&found),
            count(skills.len(), "skill"),
            count(commands, "command"),
            count(pipelines.len(), "pipeline"),
            count(errors, "error"),
            count(warnings, "warning"),
        ));
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Goes as far with the configuration as a start does, short of connecting to anything.
pub fn configure(path: &Path, home: &Path, flags: &Flags) -> Result<(Environment, Toolset), Box<Diagnostic>> {
    let environment = Environment::with_config(Config::load(path)?, home.to_owned(), flags);
    Models::new(environment.models_config(), Arc::new(drop)).map_err(|cause| config::problem(path, cause))?;
    let tools = Toolset::offline(environment.tools_config(), environment.places(), host_tools());
    Ok((environment, tools.map_err(|cause| config::problem(path, cause))?))
}

/// What would be loaded with `path` above all other sources, each file in it taken for what it looks like.
fn scan_with(path: &Path, sources: Sources, config_path: &Path) -> Catalog {
    let first = |own: Vec<PathBuf>, rest: &[PathBuf]| [own, rest.to_vec()].concat();
    let skills = first(vec![path.to_owned()], &sources.skills);
    let mut catalog =
        scan(&Sources { skills, by_agent: sources.by_agent, home: sources.home, ..Sources::default() });

    let named = |name: &str| {
        let is_inside =
            path.ancestors().take(if path.is_dir() { 1 } else { 2 }).any(|folder| folder.ends_with(name));
        if is_inside { path.to_owned() } else { path.join(name) }
    };
    let commands = first(vec![named("commands")], &roots::workspace_commands(path));
    let mut pipelines = vec![named("pipelines"), roots::workspace_pipelines(path)];
    let flat_skills =
        catalog.skills.values().map(|entry| &entry.skill.path).chain(catalog.diagnostics.keys());
    pipelines.extend(
        flat_skills.filter(|file| file.starts_with(path) && is_pipeline(file, *file == path)).cloned(),
    );
    let others = scan(&Sources {
        commands: first(commands, &sources.commands),
        pipelines: first(pipelines, &sources.pipelines),
        ..Sources::default()
    });

    let commands = others.commands.values().map(|command| &*command.path);
    let pipelines = others.pipelines.values().map(|entry| &*entry.pipeline.path);
    let reported = others.diagnostics.keys().map(PathBuf::as_path);
    let taken: BTreeSet<_> = commands.chain(pipelines).chain(reported).chain([config_path]).collect();
    catalog.skills =
        catalog.skills.into_iter().filter(|(_, entry)| !taken.contains(&*entry.skill.path)).collect();
    let of_skills = catalog.diagnostics.into_iter().filter(|(path, _)| !taken.contains(&**path));
    let diagnostics = of_skills.chain(others.diagnostics.clone()).collect();
    Catalog { skills: catalog.skills, agents: catalog.agents, diagnostics, ..others }
}

/// A `config.yaml` that was named, or one that lies in a home.
fn is_config(path: &Path, named: &Option<PathBuf>) -> bool {
    let is_in_home = || {
        path.with_file_name(HomeLayout::SKILLS).is_dir()
            && path.with_file_name(HomeLayout::PIPELINES).is_dir()
    };
    path.ends_with(HomeLayout::CONFIG) && path.is_file() && (named.as_deref() == Some(path) || is_in_home())
}

/// CI systems' files have `stages` too, so a file that was not named must also have an `id`.
fn is_pipeline(file: &Path, is_named: bool) -> bool {
    let text = || skillwire_catalog::decode(&read_bounded(file).ok()?).ok();
    SkillFile::of(file) == Some(SkillFile::Yaml)
        && text().is_some_and(|text| {
            text.split(['\n', '\r']).any(|line| line.starts_with("stages:"))
                && (is_named || text.contains("id:"))
        })
}

/// The skills of every agent, and those that are shadowed, by path.
fn every_skill(catalog: &Catalog) -> BTreeMap<PathBuf, Arc<skillwire_catalog::Skill>> {
    let winners = catalog.views().flat_map(|skills| skills.values());

    let shadowed = catalog
        .diagnostics
        .iter()
        .filter(|(path, all)| all.iter().any(|it| it.code == "shadowed") && may_be_skill(path));
    let losers =
        shadowed.filter_map(|(path, _)| parse_skill(path, &read_bounded(path).ok()?).value.map(Arc::new));
    winners
        .map(|entry| Arc::clone(&entry.skill))
        .chain(losers)
        .map(|skill| (skill.path.clone(), skill))
        .collect()
}
