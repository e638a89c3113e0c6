//! The binary: command line, configuration and wiring.

mod app;
mod cli;
mod client;
mod config;
mod context;
mod home;
mod logging;
mod model_setup;
mod ranking;
mod roots;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::Cli::parse().execute().unwrap_or_else(|error| {
        eprintln!("error: {}", terminal::harmless(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}
