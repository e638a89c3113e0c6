//! `skillwire skills`. Most of these work on the files, and a running server notices by itself.

mod dependents;
mod history;
mod install;
mod keys;
mod setup;
mod show;

use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use skillwire_catalog::{Catalog, Entry, slug};
use skillwire_common::HomeLayout;
use skillwire_registry::install::{Lock, removal_extent};
use skillwire_registry::{Sources, real_path, scan};

use crate::terminal;
use skillwire_app::Environment;
use skillwire_app::roots;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    OnFiles(FileCommand),
    /// Give a skill a secret that only its commands get
    #[command(subcommand)]
    Key(keys::Action),
    /// Install the packages that a skill needs, in the sandbox and for that skill alone
    Setup(Named),
}

#[derive(clap::Subcommand)]
enum FileCommand {
    /// List the skills in use
    List,
    /// Show a skill, where it came from, and whether it still matches
    Info { name: String },
    /// Install from git or a path. With no source, restore what skills.lock lists
    Add(install::Add),
    /// Bring installed skills up to date with their sources
    Update(install::Update),
    /// Delete a skill
    Remove {
        name: String,
        /// Delete it even if it is outside the home
        #[arg(long)]
        force: bool,
    },
    /// Point the pipelines, schedules and all else that use one skill to another
    Relink(dependents::Relink),
    /// Compare installed skills with their recorded hashes; exit 1 on a difference
    Verify { names: Vec<String> },
    /// Switch a skill on again
    Enable { name: String },
    /// Switch a skill off, and leave its file as it is
    Disable { name: String },
    /// List the changes to skills and pipelines, and compare versions
    History(history::History),
    /// Undo a change, or put an earlier version back
    Revert(history::Revert),
}

/// The skill that a command asks a server about.
#[derive(clap::Args)]
struct Named {
    skill: String,
    /// Take the skill as this agent sees it
    #[arg(long)]
    agent: Option<String>,
}

impl Named {
    fn id(&self) -> String {
        slug(&self.skill)
    }

    /// One of the routes below the skill's own.
    fn route(&self, rest: &str) -> String {
        let escaped = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let agent = self.agent.as_ref().map(|agent| format!("?agent={}", escaped(agent)));
        format!("/api/skills/{}/{rest}{}", escaped(&self.id()), agent.unwrap_or_default())
    }
}

/// What every command on the files works with.
struct Skills {
    environment: Environment,
    sources: Sources,
    catalog: Catalog,
    json: bool,
}

pub fn execute(environment: Environment, args: Args) -> Result<ExitCode> {
    match args.command {
        Command::OnFiles(command) => work_on_files(environment, command, args.json),
        Command::Setup(skill) => super::block_on(setup::execute(environment, skill, args.json)),
        Command::Key(action) => super::block_on(keys::execute(environment, action, args.json)),
    }
}

fn work_on_files(environment: Environment, command: FileCommand, json: bool) -> Result<ExitCode> {
    let sources = roots::sources(&environment);
    let skills = Skills { catalog: scan(&sources), sources, environment, json };
    let succeeded = match command {
        FileCommand::List => skills.list().map(|()| true),
        FileCommand::Info { name } => skills.info(&name).map(|()| true),
        FileCommand::Add(args) => skills.add(args),
        FileCommand::Update(args) => skills.update(args),
        FileCommand::Remove { name, force } => skills.remove(&name, force).map(|()| true),
        FileCommand::Relink(args) => skills.relink(args).map(|()| true),
        FileCommand::Verify { names } => skills.verify(&names),
        FileCommand::History(args) => skills.history(args).map(|()| true),
        FileCommand::Revert(args) => skills.revert(args).map(|()| true),
        FileCommand::Enable { name } => skills.switch(&name, true).map(|()| true),
        FileCommand::Disable { name } => skills.switch(&name, false).map(|()| true),
    };

    Ok(if succeeded? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Skills {
    fn print(&self, value: &impl serde::Serialize, text: &str) -> Result<()> {
        if self.json {
            terminal::print_json(value)?;
        } else {
            terminal::print(text);
        }
        Ok(())
    }

    /// The default agent's skill of this name, or else any agent's.
    fn entry(&self, name: &str) -> Result<&Entry> {
        let id = slug(name);
        let found = self.catalog.views().find_map(|all| all.get(&id));
        found.with_context(|| {
            format!("there is no skill `{name}`. See `skillwire skills list`, or `skillwire check` if its file is broken")
        })
    }

    fn remove(&self, name: &str, force: bool) -> Result<()> {
        let home = &self.environment.home;
        let id = slug(name);
        let (path, entry) = if let Some(path) = Lock::of_home(home)?.location(&id) {
            (path, self.with_journal(|journal| Ok(journal.uninstall(&id, &self.catalog)?))?)
        } else {
            let entry = self.entry(name)?;
            let path = &entry.skill.path;
            ensure!(
                force
                    || [HomeLayout::SKILLS, HomeLayout::AGENTS]
                        .iter()
                        .any(|own| path.starts_with(real_path(&home.join(own)))),
                "{} is outside the home, and other programs may use it. Switch it off with \
                 `skillwire skills disable {id}`, or delete it with --force",
                path.display()
            );
            (
                removal_extent(home, entry)?,
                self.with_journal(|journal| Ok(journal.remove(entry, &self.catalog)?))?,
            )
        };
        let mut text = format!("Removed {id} ({})\n", path.display());
        if let Some(entry) = &entry {
            text += &format!("`skillwire skills revert {}` brings it back.\n", entry.id);
            text.extend(entry.note.iter().map(|note| format!("{note}\n")));
        }
        let uncovered = scan(&self.sources).skills.get(&id).map(|entry| entry.skill.path.clone());
        if let Some(path) = &uncovered {
            text += &format!("{} has the same name, and is in use now.\n", path.display());
        }
        let subject = self.subject(&id);
        let users = subject.dependents_in_words();
        if !users.is_empty() {
            text += &format!(
                "These use it. `skillwire skills relink {id} OTHER` points them to another skill.\n{users}"
            );
        }
        let dependents = subject.dependents().ok();
        self.print(
            &json!({ "id": id, "removed": path, "now_in_use": uncovered, "dependents": dependents }),
            &text,
        )
    }

    fn switch(&self, name: &str, enabled: bool) -> Result<()> {
        let entry = self.entry(name)?;
        let id = &entry.skill.id;
        self.with_journal(|journal| Ok(journal.switch(entry, enabled, &self.catalog)?))?;
        let verb = if enabled { "Enabled" } else { "Disabled" };
        self.print(&json!({ "id": id, "enabled": enabled }), &format!("{verb} {id}\n"))
    }
}

/// Text from a skill on one line, so that it cannot pose as a line of the report.
fn one_line(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// Indented `label: value` lines. Those with no value are left out.
fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known
        .map(|(label, value)| format!("  {:<13}{}\n", format!("{label}:"), one_line(&value, usize::MAX)))
        .collect()
}
