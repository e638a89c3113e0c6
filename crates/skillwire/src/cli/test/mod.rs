//! `skillwire test`.

mod examples;
mod queries;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use skillwire_catalog::Catalog;
use skillwire_models::Models;
use skillwire_protocol::Progress;
use skillwire_registry::{real_path, scan};
use skillwire_router::{Notice, Router};

use crate::terminal::{self, ProgressDisplay};
use skillwire_app::Environment;
use skillwire_app::{ranking, roots};

#[derive(clap::Args)]
pub struct Args {
    /// A skill, or a folder of skills, to test among all the others [default: all but the bundled ones]
    path: Option<PathBuf>,
    /// Score this file instead. Each line is {"query": "...", "skills": ["ID"]}
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}

pub async fn execute(environment: Environment, args: Args) -> Result<ExitCode> {
    tokio::task::spawn_blocking(move || test(&environment, &args)).await?
}

fn test(environment: &Environment, args: &Args) -> Result<ExitCode> {
    let only = args.path.as_deref().map(real_path);
    let mut sources = roots::sources(environment);
    if let Some(path) = &only {
        ensure!(path.exists(), "there is no file or folder {}", path.display());
        sources.skills.insert(0, path.clone());
    }
    let catalog = Arc::new(scan(&sources));

    let display = Mutex::new(ProgressDisplay::default());
    let show = Arc::new(move |progress: Progress| display.lock().show(&progress));
    let models = Arc::new(Models::new(environment.models_config(), show.clone())?);
    let notify = move |notice| {
        if let Notice::Progress(progress) = notice {
            show(progress);
        }
    };
    let router = ranking::router(environment, &models, Arc::new(notify));
    router.update(Arc::clone(&catalog));
    let tester = Tester { router, catalog, json: args.json };
    match &args.queries {
        Some(file) => queries::score(&tester, file),
        None => examples::run(&tester, only.as_deref()),
    }
}

struct Tester {
    router: Router,
    catalog: Arc<Catalog>,
    json: bool,
}

impl Tester {
    /// Prints the results, and says so if they are not those of the full ranking.
    fn report(&self, mut json: serde_json::Value, text: &str) -> Result<()> {
        if let Some(cause) = self.router.outage() {
            eprintln!("warning: ranked by words alone: {}", terminal::harmless(&cause));
        }
        if self.json {
            json["index"] = serde_json::to_value(self.router.state())?;
            terminal::print_json(&json)?;
        } else {
            terminal::print(text);
        }
        Ok(())
    }
}
