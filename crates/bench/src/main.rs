//! `cargo run --profile dist -p skillwire-bench -- [NAME...]` measures the binary from outside.
//!
//! It first builds the binary with its own profile, unless `SKILLWIRE_BIN` names one.

mod checkpoint;
mod context;
mod conversations;
mod endurance;
mod files;
mod graphs;
mod instant;
mod interfaces;
mod journal;
mod langgraph;
mod load;
mod local_models;
mod measure;
mod reload;
mod routing;
mod routing_scale;
mod sandbox;
mod sandbox_jobs;
mod startup;
mod throughput;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

type Benchmark = for<'a> fn(&'a Path) -> LocalBoxFuture<'a, Result<()>>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("startup", |binary| startup::run(binary).boxed_local()),
    ("reload", |binary| reload::run(binary).boxed_local()),
    ("throughput", |binary| throughput::run(binary).boxed_local()),
    ("langgraph", |binary| throughput::compare(binary).boxed_local()),
    ("in-flight", |binary| endurance::in_flight(binary).boxed_local()),
    ("history", |binary| endurance::history(binary).boxed_local()),
    ("interfaces", |binary| interfaces::all(binary).boxed_local()),
    ("local-models", |binary| local_models::run(binary).boxed_local()),
    ("files", |binary| files::run(binary).boxed_local()),
    ("graphs", |binary| graphs::run(binary).boxed_local()),
    ("journal", |binary| journal::run(binary).boxed_local()),
    ("context", |binary| context::run(binary).boxed_local()),
    ("prefix", |binary| conversations::prefix(binary).boxed_local()),
    ("turns", |binary| conversations::turns(binary).boxed_local()),
    ("routing", |binary| routing::run(binary).boxed_local()),
    ("routing-scale", |binary| routing_scale::run(binary).boxed_local()),
    ("sandbox", |binary| sandbox::run(binary).boxed_local()),
    ("sandbox-jobs", |binary| sandbox_jobs::run(binary).boxed_local()),
    ("checkpoint", |binary| checkpoint::run(binary).boxed_local()),
];

// One thread for the load and the model, so that the machine is left to what is measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    for name in &wanted {
        ensure!(
            names.contains(&name.as_str()),
            "there is no benchmark {name:?}. Choose from {}",
            names.join(", ")
        );
    }
    let binary = binary()?;
    for (name, benchmark) in
        BENCHMARKS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
    {
        println!("\n{name}");
        benchmark(&binary).await.with_context(|| format!("the {name} benchmark failed"))?;
    }
    Ok(())
}

fn binary() -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("SKILLWIRE_BIN") {
        return Ok(Path::new(&binary).canonicalize()?);
    }
    ensure!(!cfg!(debug_assertions), "run the benchmarks with --profile dist or --release");
    let own = std::env::current_exe()?;
    // Cargo names the folder after the profile.
    let profile = own.parent().and_then(Path::file_name).context("the benchmark is in no folder")?;
    let build =
        Command::new(env!("CARGO")).args(["build", "-p", "skillwire", "--profile"]).arg(profile).status()?;
    ensure!(build.success(), "the build failed");
    Ok(own.with_file_name(format!("skillwire{}", std::env::consts::EXE_SUFFIX)))
}
