//! What the sandbox adds to a command: a `tool:` stage that runs it, against the same command started directly.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::measure::{millis, percentile, report};

const ROUNDS: usize = 100;
const CASES: &[(&str, &str)] = &[
    ("a command that does nothing", "echo ok"),
    ("starting Node.js", "node -p '\"ok\"'"),
    ("opening a file 1,000 times", "for i in {1..1000}; do : < file; done; echo ok"),
];

pub async fn run(binary: &Path) -> Result<()> {
    let home = Home::new(binary);
    home.write("config.yaml", "offline: true\npermissions: autonomous\n");
    home.write("workspace/file", "ok");
    let stage =
        |tool: &str, args| json!({ "stages": [{ "id": "call", "tool": tool, "args": args }] }).to_string();
    home.write("pipelines/read.yaml", stage("read_file", json!({ "path": "file" })));
    for (index, (_, command)) in CASES.iter().enumerate() {
        home.write(
            &format!("pipelines/case{index}.yaml"),
            stage("run_command", json!({ "command": command })),
        );
    }
    let app = home.start().await;

    for (index, (what, command)) in CASES.iter().enumerate() {
        let mut samples = [const { Vec::new() }; 3];
        for _ in 0..ROUNDS {
            samples[0].push(through_server(&app, &format!("case{index}")).await?);
            // What any run costs: the request, the pipeline and the store.
            samples[1].push(through_server(&app, "read").await?);
            samples[2].push(directly(&home, command)?);
        }
        let [sandboxed, run, direct] = samples.map(|mut times| percentile(&mut times, 0.5));
        let figures =
            format!("{} on top of {}", millis(sandboxed.saturating_sub(run + direct)), millis(direct));
        report(&format!("median overhead, {what}"), figures);
    }
    Ok(())
}

async fn through_server(app: &App, pipeline: &str) -> Result<Duration> {
    let began = Instant::now();
    let run = app.post("/api/runs", json!({ "message": "go", "pipeline": pipeline, "wait": true })).await;
    ensure!(run["output"] == "ok", "a wrong result: {run}");
    Ok(began.elapsed())
}

fn directly(home: &Home, command: &str) -> Result<Duration> {
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", command]).current_dir(home.path("workspace"));
    bash.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    let began = Instant::now();
    ensure!(bash.output()?.stdout == b"ok\n", "`{command}` fails outside the sandbox");
    Ok(began.elapsed())
}
