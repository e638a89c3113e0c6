//! `read_process` and `stop_process`, which a step with `run_command` has while its conversation has a background
//! process.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use skillwire_tools::{HostTool, READ_PROCESS, Reach, STOP_PROCESS, ToolOutput};

use super::{describe, text};
use crate::run::Halt;
use crate::step::handler::{Handler, Invocation, Running};

const LONGEST_WAIT_SECONDS: f64 = 600.0;
const STOP_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
pub struct Read {
    id: String,
    #[serde(default)]
    wait_seconds: f64,
}

#[derive(Deserialize)]
pub struct Stop {
    id: String,
}

pub fn read_tool() -> HostTool {
    let wait = json!({ "type": "number", "description": "How long to wait for it to end first" });
    let properties = json!({ "id": text("The process's id"), "wait_seconds": wait });
    describe(READ_PROCESS, Reach::Listed, "Get a background process's new output.", properties, &["id"])
}

pub fn stop_tool() -> HostTool {
    describe(
        STOP_PROCESS,
        Reach::Listed,
        "End a background process.",
        json!({ "id": text("The process's id") }),
        &["id"],
    )
}

impl Handler for Read {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        let patience = Duration::from_secs_f64(self.wait_seconds.clamp(0.0, LONGEST_WAIT_SECONDS));
        Box::pin(read(call, self.id, Some(patience)))
    }
}

impl Handler for Stop {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(read(call, self.id, None))
    }
}

/// With no `patience`, it stops the process first.
async fn read(call: &Invocation<'_>, id: String, patience: Option<Duration>) -> Result<ToolOutput, Halt> {
    let run = call.site.run;
    let all = run.resources.processes.in_background(&run.info.conversation);
    let Some(tracked) = all.iter().find(|tracked| tracked.info.id == id) else {
        let known: Vec<_> = all
            .iter()
            .map(|tracked| json!({ "id": tracked.info.id, "command": tracked.info.command }))
            .collect();
        return Ok(ToolOutput::failure(format!(
            "No background process has that id. These exist: {}",
            json!(known)
        )));
    };
    if patience.is_none() {
        tracked.process.stop();
    }
    let output = call.site.read_process(call.id, tracked, patience.unwrap_or(STOP_PATIENCE)).await?;
    Ok(ToolOutput { ok: output.ok || patience.is_none(), ..output })
}
