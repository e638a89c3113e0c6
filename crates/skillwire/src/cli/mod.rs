//! The command line.

mod approve;
mod attachment;
mod check;
mod doctor;
mod environments;
mod init;
mod mcp;
mod needs;
mod render;
mod route;
mod run;
mod serve;
mod skills;
mod test;
mod tokens;
mod undo;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use skillwire_protocol::{ApiError, LoginLink};
use skillwire_registry::InstallError;

use crate::client::{Client, Refusal};
use crate::{backup, terminal};
use skillwire_app::{Environment, Flags};

/// A live canvas, router and pipeline runner for agent skills. With no command, it serves.
#[derive(Parser)]
#[command(name = "skillwire", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Start the server and open the canvas
    Serve(serve::Args),
    /// Send one message and print the answer
    Run(run::Args),
    /// Put back the files that a run made, changed or deleted
    Undo(undo::Args),
    /// Show what a message would set off and why, with no model call
    Route(route::Args),
    /// Report the problems in skills, commands, pipelines and the configuration; exit 1 on an error
    Check(check::Args),
    /// List, install, update and remove skills
    Skills(skills::Args),
    /// List the packages that skills have installed, or delete one skill's
    Environments(environments::Args),
    /// Serve the skills to another agent, over MCP on standard input and output
    Mcp,
    /// Make the current folder a workspace
    Init,
    /// Make, list and revoke API tokens with scopes
    #[command(subcommand)]
    Tokens(tokens::Action),
    /// Run the skills' examples as routing tests, with no model call
    Test(test::Args),
    /// Try the configuration, models, sandbox, watcher, MCP servers and database; exit 1 on a fault
    Doctor(doctor::Args),
    /// Save the home and its database to one file, also while the server runs
    Backup(backup::create::Args),
    /// Make the home what a backup holds
    Restore(backup::restore::Args),
    /// Print a new login link for the running server
    Login,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn prints_json(&self) -> bool {
        match self {
            Self::Run(args) => args.json,
            Self::Undo(args) => args.json,
            Self::Route(args) => args.json,
            Self::Check(args) => args.json,
            Self::Skills(args) => args.json,
            Self::Environments(args) => args.json,
            Self::Test(args) => args.json,
            Self::Doctor(args) => args.json,
            _ => false,
        }
    }
}

fn as_api_error(error: &anyhow::Error) -> ApiError {
    if let Some(Refusal(refusal)) = error.downcast_ref() {
        return refusal.clone();
    }
    let diagnostics = match error.downcast_ref() {
        Some(InstallError::Invalid { diagnostics, .. }) => diagnostics.clone(),
        _ => Vec::new(),
    };
    ApiError { error: format!("{error:#}"), code: "failed".into(), diagnostics }
}

impl Cli {
    /// A program that asked for JSON gets a failure as JSON too.
    pub fn execute(self) -> Result<ExitCode> {
        let json = self.command.as_ref().is_some_and(Command::prints_json);
        self.dispatch().or_else(|error| {
            let failure = as_api_error(&error);
            if json {
                terminal::print_json(&failure)?;
            } else {
                terminal::print(&render::diagnostics(&failure.diagnostics));
            }
            Err(error)
        })
    }

    fn dispatch(mut self) -> Result<ExitCode> {
        self.flags.skills_dir = every_skills_dir().unwrap_or(self.flags.skills_dir);
        let environment = || Environment::open(&self.flags);
        match self.command.unwrap_or(Command::Serve(serve::Args::default())) {
            Command::Serve(args) => block_on(serve::execute(environment()?, args.or(self.serve))),
            Command::Run(args) => block_on(run::execute(environment()?, args)),
            Command::Undo(args) => block_on(undo::execute(environment()?, args)),
            Command::Route(args) => block_on(route::execute(environment()?, args)),
            Command::Check(args) => check::execute(&self.flags, args),
            Command::Skills(args) => skills::execute(environment()?, args),
            Command::Environments(args) => environments::execute(&environment()?, args),
            Command::Mcp => block_on(mcp::execute(environment()?)),
            Command::Init => init::execute(&self.flags),
            Command::Tokens(action) => block_on(tokens::execute(environment()?, action)),
            Command::Test(args) => block_on(test::execute(environment()?, args)),
            Command::Doctor(args) => block_on(doctor::execute(&self.flags, args)),
            Command::Backup(args) => block_on(backup::create::execute(&self.flags, args)),
            Command::Restore(args) => block_on(backup::restore::execute(&self.flags, args)),
            Command::Login => block_on(login(environment()?)),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "skillwire", &mut script);
                terminal::print(&String::from_utf8_lossy(&script));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// The values of `--skills-dir` on both sides of the command. clap keeps only those of one side.
fn every_skills_dir() -> Option<Vec<std::path::PathBuf>> {
    let mut arguments = std::env::args_os().skip(1).take_while(|argument| argument != "--");
    let mut folders = Vec::new();
    while let Some(argument) = arguments.next() {
        if argument == "--skills-dir" {
            folders.push(arguments.next()?.into());
        } else if argument.as_encoded_bytes().starts_with(b"--skills-dir=") {
            folders.push(argument.to_str()?.split_once('=')?.1.into());
        }
    }
    Some(folders)
}

/// Only the commands that need a runtime pay for starting one.
fn block_on(command: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    // One core is left to the database's thread and to blocking work. On a small machine that also keeps the
    // tasks of one streamed reply from waking each other across threads.
    let workers = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 16));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let result = runtime.block_on(command);
    // A download or a read from the terminal may still be blocking a thread.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    result
}

async fn login(environment: Environment) -> Result<ExitCode> {
    let link: LoginLink = Client::to_running_server(&environment)?.post("/api/login-links", &()).await?;
    terminal::print(&format!("{}\n", link.url));
    Ok(ExitCode::SUCCESS)
}
