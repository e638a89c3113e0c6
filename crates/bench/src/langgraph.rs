//! LangGraph, installed from PyPI and started as a server.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

pub struct LangGraph {
    pub url: String,
    _process: Child,
}

/// `SKILLWIRE_BENCH_PYTHON`, or a virtual environment beside the benchmark's own binary.
pub async fn python() -> Result<PathBuf> {
    if let Some(python) = std::env::var_os("SKILLWIRE_BENCH_PYTHON") {
        return Ok(python.into());
    }
    let folder = std::env::current_exe()?.with_file_name("langgraph-venv");
    let python = folder.join("bin/python");
    if !python.exists() {
        ensure!(
            Command::new("python3").args(["-m", "venv"]).arg(&folder).status().await?.success(),
            "cannot make a venv"
        );
    }
    let install =
        ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"];
    ensure!(
        Command::new(&python).args(install).current_dir(PEERS).status().await?.success(),
        "cannot install LangGraph"
    );
    Ok(python)
}

impl LangGraph {
    pub async fn start(python: &Path, base_url: &str, database: &Path, mode: &str) -> Result<Self> {
        let mut command = Command::new(python);
        command.arg(Path::new(PEERS).join("langgraph_server.py")).arg(base_url).arg(database).arg(mode);
        let mut process = command.env_clear().stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let mut printed = BufReader::new(process.stdout.take().context("no output")?).lines();
        let port = printed.next_line().await?.context("LangGraph did not start")?;
        Ok(Self { url: format!("http://127.0.0.1:{port}"), _process: process })
    }
}
