//! `skillwire undo`

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use skillwire_app::Environment;
use skillwire_protocol::{ChangeKind, RunChanges, UndoRequest};

use crate::client::Client;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The run's id
    run: String,
    /// Only these files or folders, named from the workspace
    paths: Vec<String>,
    /// Print the run's changes as JSON
    #[arg(long)]
    pub json: bool,
}

pub async fn execute(environment: Environment, Args { run, paths, json }: Args) -> Result<ExitCode> {
    ensure!(!run.is_empty() && run.chars().all(|c| c.is_ascii_alphanumeric()), "{run:?} is not a run's id");
    let request = UndoRequest { paths: (!paths.is_empty()).then_some(paths) };
    let client = Client::connect(environment).await?;
    let answers = async {
        let before: RunChanges = client.get(&format!("/api/runs/{run}/changes")).await?;
        anyhow::Ok((before, client.post(&format!("/api/runs/{run}/undo"), &request).await?))
    }
    .await;
    client.close().await;
    let (before, after) = answers?;
    if json {
        terminal::print_json(&after)?;
    } else {
        terminal::print(&describe(&before, after));
    }
    Ok(ExitCode::SUCCESS)
}

/// A line for each path that was undone just now, and for each thing that cannot be.
fn describe(before: &RunChanges, after: RunChanges) -> String {
    let earlier: HashSet<_> =
        before.changes.iter().filter(|one| one.undone).map(|one| &one.change.path).collect();
    let mut lines = Vec::new();
    for one in &after.changes {
        let path = &one.change.path;
        if let Some(obstacle) = &one.obstacle {
            lines.push(format!("Left {path}: {obstacle}"));
        } else if one.undone && !earlier.contains(path) {
            let verb = if one.change.kind == ChangeKind::Made { "Removed" } else { "Restored" };
            lines.push(format!("{verb} {path}"));
        }
    }
    if lines.is_empty() {
        lines.push("There was nothing to undo.".into());
    }
    lines.extend(after.lasting);
    lines.join("\n") + "\n"
}
