//! Each context strategy on a large real tree: Cargo's registry sources, or the folder in `SKILLWIRE_BENCH_TREE`.
//!
//! The tree is copied first, since files are edited and DiffOnly needs a repository. `SKILLWIRE_BENCH_ENCODER`
//! may name an encoder's folder, to include the search by meaning.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use skillwire_testkit::{App, Home};

use crate::instant::InstantModel;
use crate::measure::{memory, millis, percentile, report};

const STRATEGIES: [&str; 5] =
    ["RelevantCode", "Documentation", "RepositoryOverview", "ModuleGraph", "DiffOnly"];
const MESSAGES: [&str; 4] = [
    "Why does spawn_blocking keep the runtime from shutting down?",
    "Parse a timestamp with a time zone offset",
    "Where is the server's certificate chain verified?",
    "Add a timeout to the connection pool",
];
const LOADS: usize = 40;

pub async fn run(binary: &Path) -> Result<()> {
    let (model, home) = (InstantModel::start()?, Home::new(binary));
    let encoder = std::env::var("SKILLWIRE_BENCH_ENCODER").unwrap_or_else(|_| "off".into());
    home.configure(&model.base_url, &format!("routing: {{ encoder: {} }}", json!(encoder)));
    for strategy in STRATEGIES {
        home.write(&format!("skills/{strategy}.yaml"), format!("name: {strategy}\ndescription: Helps with Rust code\nprompt: Help.\ncontext_strategy: {strategy}\n"));
    }
    let workspace = home.path("workspace");
    ensure!(
        Command::new("cp").arg("-R").arg(tree()?).arg(&workspace).status()?.success(),
        "the tree cannot be copied"
    );
    home.write("workspace/edited.rs", "");
    for arguments in [&["init"][..], &["add", "."], &["commit", "--message", "Add the tree"]] {
        git(&workspace, arguments)?;
    }
    report("files in the tree", git(&workspace, &["ls-files"])?.lines().count());
    report("encoder", &encoder);

    let app = home.start().await;
    let (before, began) = (memory(app.pid(), "VmRSS")?, Instant::now());
    report("the first load, with no index", millis(load(&app, STRATEGIES[0], "x").await?.0));
    while load(&app, STRATEGIES[0], "x").await?.1["note"].as_str().is_some_and(|note| note.ends_with(" yet."))
    {
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    report(
        "building the index",
        format!("{:.0} s, {:.0} MB", began.elapsed().as_secs_f64(), memory(app.pid(), "VmRSS")? - before),
    );

    for strategy in STRATEGIES {
        let mut times = Vec::new();
        for (round, message) in MESSAGES.iter().cycle().take(LOADS).enumerate() {
            home.write("workspace/edited.rs", format!("fn edit_{round}() {{}}\n"));
            let (time, loaded) = load(&app, strategy, message).await?;
            ensure!(loaded["bytes"] != 0, "{loaded}");
            times.push(time);
        }
        let [median, slow] = [0.5, 0.95].map(|share| millis(percentile(&mut times, share)));
        report(&format!("{strategy}, each load after an edit"), format!("median {median}, p95 {slow}"));
    }
    home.write("workspace/added.rs", "fn newly_added() {}\n");
    report("ModuleGraph, after a file is added", millis(load(&app, "ModuleGraph", "x").await?.0));
    let (_, loaded) = load(&app, STRATEGIES[0], "newly_added").await?;
    ensure!(loaded["sources"][0] == "added.rs", "the new file was not found: {loaded}");
    Ok(())
}

/// The time of a whole run, and what it loaded.
async fn load(app: &App, strategy: &str, message: &str) -> Result<(Duration, Value)> {
    let began = Instant::now();
    let run = app.post("/api/runs", json!({ "message": message, "skill": strategy, "wait": true })).await;
    let (time, run) = (began.elapsed(), app.stopped(&run).await);
    ensure!(run["status"] == "done", "{run}");
    Ok((time, skillwire_testkit::events(&run, "step.started")[0]["call"]["loaded"][0].clone()))
}

fn tree() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cargo = variable("CARGO_HOME").or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    variable("SKILLWIRE_BENCH_TREE")
        .or(cargo.map(|home| home.join("registry/src")))
        .context("set SKILLWIRE_BENCH_TREE")
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let settings =
        ["user.name=Benchmark", "user.email=benchmark@example.com", "core.compression=0", "gc.auto=0"];
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(settings.iter().flat_map(|setting| ["-c", setting]));
    let output = git.current_dir(folder).args(arguments).output()?;
    ensure!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
