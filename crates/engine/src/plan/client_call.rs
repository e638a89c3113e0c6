//! A run that is a single tool call, made by an MCP client.

use skillwire_protocol::{RunEvent, StepPath, ToolCall};

use crate::run::{Halt, RunContext};
use crate::step::{CallSite, CallSource};

/// The one step of such a run. No stage can have this id.
pub const STEP: &str = "$call";

/// The call that this run was started for, if it was started for one.
pub fn requested(run: &RunContext) -> Option<ToolCall> {
    requested_in(run, &STEP.into())
}

pub(super) fn requested_in(run: &RunContext, step: &StepPath) -> Option<ToolCall> {
    run.log.history(|history| {
        history.step(step).iter().find_map(|record| match &record.event {
            RunEvent::ToolRequested { call, .. } => Some(call.clone()),
            _ => None,
        })
    })
}

pub async fn answer(run: &RunContext, call: ToolCall) -> Result<String, Halt> {
    let path = &STEP.into();
    let work = async {
        run.begin(path, None, &run.info.message, &[], None).await?;
        let grant = run.snapshot.client_grant().map_err(Halt::unavailable)?;
        let site = CallSite { run, path, source: CallSource::Client, share: None };
        site.call_alone(&grant, &call).await
    };
    Ok(run.once(path, work).await?.content.into_text())
}
