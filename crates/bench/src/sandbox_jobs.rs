//! Real jobs in the sandbox, each as a whole run, against the same command started directly.
//!
//! Packages are downloaded beforehand, since waiting for a registry would hide what the sandbox adds.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use skillwire_testkit::{App, Home};

use crate::measure::{millis, percentile, report};

const ROUNDS: usize = 9;
const PROJECT: &[(&str, &str)] = &[
    ("package.json", r#"{ "dependencies": { "docx": "9.5.1", "eslint": "9.39.1", "express": "5.1.0" } }"#),
    ("Cargo.toml", "[package]\nname = 'demo'\nedition = '2021'\n[dependencies]\nserde_json = '1'\n"),
    ("src/main.rs", "fn main() { println!(\"{}\", serde_json::json!([1])) }"),
];
const DOWNLOAD: &str = "npm install && pip install --ignore-installed pandas && cargo fetch";
/// The command that prepares a round, and the one that is timed.
const JOBS: &[(&str, &str)] = &[
    ("rm -r node_modules", "npm install --offline --no-audit"),
    ("true", "python3 -c 'import pandas'"),
    ("rm -rf target", "cargo build --offline"),
];

pub async fn run(binary: &Path) -> Result<()> {
    let variables = machine_variables()?;
    let home =
        variables.iter().fold(Home::new(binary), |home, (name, value)| home.with_variable(name, value));
    home.write("config.yaml", "offline: true\npermissions: autonomous\nsandbox: { network: true }\n");
    for command in JOBS.iter().flat_map(|(prepare, job)| [prepare, job]).chain([&DOWNLOAD]) {
        let stage = json!({ "id": "call", "tool": "run_command", "args": { "command": command } });
        home.write(
            &format!("pipelines/{}.yaml", pipeline_of(command)),
            json!({ "stages": [stage] }).to_string(),
        );
    }
    let outside = Home::new(binary);
    for (name, content) in PROJECT {
        home.write(&format!("workspace/{name}"), content);
        outside.write(&format!("workspace/{name}"), content);
    }
    // Like a skill's, it also has the system's packages, whose start-up hooks take time on both sides.
    directly(&outside, "python3 -m venv --system-site-packages ~/venv")?;
    directly(&outside, DOWNLOAD)?;
    let app = home.start().await;
    in_sandbox(&app, DOWNLOAD).await?;
    app.stop().await;
    home.write("config.yaml", "offline: true\npermissions: autonomous\n");
    let app = home.start().await;

    for (prepare, job) in JOBS {
        let mut samples = [const { Vec::new() }; 2];
        for _ in 0..ROUNDS {
            in_sandbox(&app, prepare).await?;
            samples[0].push(in_sandbox(&app, job).await?);
            directly(&outside, prepare)?;
            samples[1].push(directly(&outside, job)?);
        }
        let [inside, direct] = samples.map(|mut times| percentile(&mut times, 0.5));
        let added = (inside.div_duration_f64(direct) - 1.0) * 100.0;
        report(job, format!("{} against {}: {added:+.0}%", millis(inside), millis(direct)));
    }
    Ok(())
}

/// Those that name this machine's certificates and its Rust toolchain.
fn machine_variables() -> Result<Vec<(&'static str, String)>> {
    let names = ["SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"];
    let mut variables: Vec<_> =
        names.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?))).collect();
    let rustup = Command::new("rustup").args(["show", "home"]).output().context("this needs rustup")?;
    variables.push(("RUSTUP_HOME", String::from_utf8(rustup.stdout)?.trim().to_owned()));
    let cargo =
        std::env::var("CARGO_HOME").or_else(|_| std::env::var("HOME").map(|home| home + "/.cargo"))?;
    variables.push(("CARGO_HOME", cargo));
    Ok(variables)
}

fn pipeline_of(command: &str) -> String {
    command.chars().filter(char::is_ascii_alphabetic).collect()
}

async fn in_sandbox(app: &App, command: &str) -> Result<Duration> {
    let began = Instant::now();
    let run = app
        .post("/api/runs", json!({ "message": "go", "pipeline": pipeline_of(command), "wait": true }))
        .await;
    ensure!(run["status"] == "done", "`{command}` fails in the sandbox: {run}");
    Ok(began.elapsed())
}

fn directly(home: &Home, command: &str) -> Result<Duration> {
    let mut path = OsString::from(home.user().join("venv/bin:"));
    path.extend(std::env::var_os("PATH"));
    let mut bash = Command::new("bash");
    bash.args(["-c", command]).current_dir(home.path("workspace"));
    bash.env_clear().envs(machine_variables()?).env("HOME", home.user()).env("PATH", path);
    let began = Instant::now();
    let output = bash.output()?;
    ensure!(output.status.success(), "`{command}` fails: {}", String::from_utf8_lossy(&output.stderr));
    Ok(began.elapsed())
}
