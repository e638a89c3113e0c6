//! `skillwire skills key`.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use reqwest::Method;
use skillwire_app::Environment;
use skillwire_common::keys::skills::check_name;
use skillwire_protocol::{SkillKeyList, SkillKeyValue};

use super::Named;
use crate::client::Client;
use crate::terminal;

#[derive(clap::Subcommand)]
pub(super) enum Action {
    /// Give a skill a key. The value is asked for, or read from standard input
    Set {
        #[command(flatten)]
        skill: Named,
        /// The variable that the skill's commands find it in
        name: String,
        /// Taken only to be refused without being printed.
        #[arg(hide = true, allow_hyphen_values = true)]
        value: Option<String>,
    },
    /// Show the names of a skill's keys
    List {
        #[command(flatten)]
        skill: Named,
    },
    /// Take a key away
    Remove {
        #[command(flatten)]
        skill: Named,
        name: String,
    },
}

pub(super) async fn execute(environment: Environment, action: Action, json: bool) -> Result<ExitCode> {
    let client = Client::connect(environment).await?;
    let done = perform(&client, action).await;
    client.close().await;
    let (list, text) = done?;
    if json {
        terminal::print_json(&list)?;
    } else {
        terminal::print(&text);
        list.warning.inspect(|warning| eprintln!("warning: {warning}"));
    }
    Ok(ExitCode::SUCCESS)
}

/// The skill's keys afterwards, and what to tell a person.
async fn perform(client: &Client, action: Action) -> Result<(SkillKeyList, String)> {
    Ok(match action {
        Action::Set { skill, name, value } => {
            ensure!(
                value.is_none() && !name.contains('='),
                "a key is never an argument, which other programs and the shell's history can read. Give only \
                 its name, and enter the value when asked or on standard input"
            );
            check_name(&name)?;
            // Nobody should type a key only to hear that there is no such skill.
            client.get::<SkillKeyList>(&skill.route("keys")).await?;
            let body = SkillKeyValue { value: read_value(&name)? };
            let request = client.request(Method::PUT, &skill.route(&format!("keys/{name}"))).json(&body);
            (client.send(request).await?.json().await?, format!("Gave {name} to {}\n", skill.id()))
        }
        Action::List { skill } => {
            let list: SkillKeyList = client.get(&skill.route("keys")).await?;
            let text = list.keys.iter().map(|name| format!("{name}\n")).collect();
            (list, text)
        }
        Action::Remove { skill, name } => {
            check_name(&name)?;
            client.send(client.request(Method::DELETE, &skill.route(&format!("keys/{name}")))).await?;
            (client.get(&skill.route("keys")).await?, format!("Took {name} from {}\n", skill.id()))
        }
    })
}

fn read_value(name: &str) -> Result<String> {
    if !std::io::stdin().is_terminal() {
        return std::io::read_to_string(std::io::stdin()).context("cannot read the key from standard input");
    }
    let screen = console::Term::stderr();
    ensure!(screen.is_term(), "there is no terminal to ask on. Give the key on standard input");
    screen.write_str(&format!("{name} (not shown): "))?;
    Ok(screen.read_secure_line()?)
}
