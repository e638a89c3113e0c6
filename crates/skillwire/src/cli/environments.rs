//! `skillwire environments`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use indicatif::HumanBytes;
use skillwire_app::Environment;
use skillwire_protocol::{EnvironmentInfo, EnvironmentList};
use skillwire_tools::Environments;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Delete all that one skill's code has installed
    Delete {
        /// The environment's id, or the skill's if no other skill of that name has one
        id: String,
    },
}

pub fn execute(environment: &Environment, args: Args) -> Result<ExitCode> {
    let environments = Environments::new(&environment.places());
    let all = environments.list()?;
    match args.action {
        Some(Action::Delete { id }) => {
            let id = &named(&all, &id)?.id;
            environments.delete(id)?;
            match args.json {
                true => terminal::print_json(&serde_json::json!({ "deleted": id }))?,
                false => terminal::print(&format!("Deleted {id}\n")),
            }
        }
        None if args.json => terminal::print_json(&EnvironmentList { environments: all })?,
        None if all.is_empty() => terminal::print("No skill has run code yet.\n"),
        None => terminal::print(&all.iter().map(line).collect::<String>()),
    }
    Ok(ExitCode::SUCCESS)
}

fn named<'a>(all: &'a [EnvironmentInfo], name: &str) -> Result<&'a EnvironmentInfo> {
    let of_skill: Vec<_> = all.iter().filter(|info| info.skill.as_deref() == Some(name)).collect();
    match (all.iter().find(|info| info.id == name), &of_skill[..]) {
        (Some(info), _) | (None, &[info]) => Ok(info),
        (None, []) => bail!("There is no environment {name:?}. `skillwire environments` lists them."),
        (None, several) => {
            let choice = |info: &&EnvironmentInfo| {
                format!("{} ({})", info.id, info.skill_path.as_deref().unwrap_or_default())
            };
            let choices: Vec<String> = several.iter().map(choice).collect();
            bail!("Several skills are named {name}. Choose one of: {}", choices.join(", "))
        }
    }
}

fn line(info: &EnvironmentInfo) -> String {
    let used = jiff::Timestamp::from_millisecond(info.used_at as i64).unwrap_or_default();
    format!("{}\t{}\t{used:.0}\t{}\n", info.id, HumanBytes(info.bytes), info.packages.join(", "))
}
