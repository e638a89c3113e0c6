//! What keeping copies for undo costs: in a large workspace against an empty one, and for thousands of files.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use skillwire_testkit::{App, Home};

use crate::measure::{millis, percentile, report};

const ROUNDS: usize = 40;
const FOLDERS: usize = 2500;
const FILES_IN_EACH: usize = 20;
const MANY: usize = 5000;

pub async fn run(binary: &Path) -> Result<()> {
    let (empty, large) = (home(binary, 0), home(binary, FOLDERS));
    // Folders that have only just changed are listed anew for every call.
    tokio::time::sleep(Duration::from_secs(3)).await;
    let apps = [empty.start().await, large.start().await];
    for (pipeline, how) in [("tool", "write_file"), ("command", "a command")] {
        let mut samples = [const { Vec::new() }; 2];
        for round in 0..ROUNDS {
            for (app, times) in apps.iter().zip(&mut samples) {
                times.push(timed(app, pipeline, &format!("{pipeline} {round}"), 3).await?.0);
            }
        }
        let [empty, large] = samples.map(|mut times| millis(percentile(&mut times, 0.5)));
        let what = format!("median run that changes 3 of {} files by {how}", FOLDERS * FILES_IN_EACH);
        report(&what, format!("{large}, and {empty} in an empty workspace"));
    }

    let app = &apps[0];
    report(&format!("a command that makes {MANY} files"), millis(timed(app, "make", "go", MANY).await?.0));
    let (time, run) = timed(app, "delete", "go", 0).await?;
    report("a command that deletes them", millis(time));
    let began = Instant::now();
    app.post(&format!("/api/runs/{}/undo", run["id"].as_str().unwrap_or_default()), json!({})).await;
    report("undoing that", millis(began.elapsed()));
    ensure!(empty.path("workspace/many").read_dir()?.count() == MANY, "the files are not back");
    report("the same files made in node_modules", millis(timed(app, "packages", "go", 0).await?.0));
    Ok(())
}

fn home(binary: &Path, folders: usize) -> Home {
    let home = Home::new(binary);
    home.write("config.yaml", "offline: true\npermissions: autonomous\n");
    for (folder, file) in (0..folders).flat_map(|folder| (0..FILES_IN_EACH).map(move |file| (folder, file))) {
        home.write(&format!("workspace/{}/{folder}/{file}.txt", folder / 50), format!("{folder} {file}"));
    }
    let names = ["a", "b", "c"];
    for name in names {
        home.write(&format!("workspace/{name}"), name);
    }
    let write = |name| {
        let arguments = json!({ "path": name, "content": format!("{name} {{{{message}}}}") });
        json!({ "id": name, "tool": "write_file", "args": arguments })
    };
    let mut stages = names.map(write);
    (stages[1]["after"], stages[2]["after"]) = (json!(["a"]), json!(["b"]));
    home.write("pipelines/tool.yaml", json!({ "stages": stages }).to_string());
    let make = |folder| format!("mkdir {folder}; for n in $(seq {MANY}); do echo $n > {folder}/$n; done");
    for (pipeline, command) in [
        ("command", "for name in a b c; do echo $name >> $name; done".into()),
        ("make", make("many")),
        ("delete", "rm -r many".into()),
        ("packages", make("node_modules")),
    ] {
        let stage = json!({ "id": "call", "tool": "run_command", "args": { "command": command } });
        home.write(&format!("pipelines/{pipeline}.yaml"), json!({ "stages": [stage] }).to_string());
    }
    home
}

async fn timed(app: &App, pipeline: &str, message: &str, files: usize) -> Result<(Duration, Value)> {
    let began = Instant::now();
    let run = app.post("/api/runs", json!({ "message": message, "pipeline": pipeline, "wait": true })).await;
    let time = began.elapsed();
    ensure!(
        run["status"] == "done" && run["files"].as_array().map(Vec::len) == Some(files),
        "a wrong result: {run}"
    );
    Ok((time, run))
}
