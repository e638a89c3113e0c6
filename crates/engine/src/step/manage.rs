//! Calls of the management tools: a model's, and the single call that is an MCP client's run.

use serde_json::Value;
use skillwire_protocol::{ApprovalKind, JournalSource, RunEvent, ToolCall};
use skillwire_tools::{Call, ToolOutput};

use super::calls::{Caller, failure};
use crate::run::{Halt, RunContext};
use skillwire_state::management::{Management, ManagementCall};

/// The one step of a client's run. No stage can have this id.
pub(crate) const CLIENT_STEP: &str = "$call";

impl Caller<'_> {
    /// A change that is invalid fails before anyone is asked.
    pub(super) async fn manage(
        self,
        call: &ToolCall,
        prepared: &Call,
        arguments: &Value,
    ) -> Result<ToolOutput, Halt> {
        let (run, name) = (self.run, prepared.tool());
        let fail = |cause: String| {
            self.called(call, false);
            Ok(self.finish(call, name, failure(cause)))
        };
        let manager = run.resources.manager.clone();
        let tool = match Management::parse(name, arguments) {
            Ok(tool) => tool,
            Err(cause) => return fail(cause),
        };
        let source = if self.step == CLIENT_STEP { JournalSource::Mcp } else { JournalSource::Agent };
        let request =
            ManagementCall { tool, agent: run.info.agent.clone(), source, run: Some(run.info.id.clone()) };
        let mut approved = None;
        if prepared.approval().is_some() {
            let preview = match manager.clone().preview(request.clone()).await {
                Ok(Some(preview)) => preview,
                Ok(None) => return fail("The skill is like that already.".into()),
                Err(cause) => return fail(cause),
            };
            // What is approved is this diff, so no approval stands for later ones.
            if let Some(denial) = self.ask(call, name, ApprovalKind::SingleCall, preview.clone()).await? {
                return Ok(denial);
            }
            approved = Some(preview);
        }
        self.announce(call, prepared.effects()).await?;
        let output = manager
            .perform(request, approved)
            .await
            .map_or_else(failure, |text| ToolOutput { text, ok: true });
        Ok(self.finish(call, name, output))
    }
}

/// The call that this run was started for, if a client started it for one.
pub(crate) fn client_call(run: &RunContext) -> Option<ToolCall> {
    run.log.history(|history| {
        history.step(CLIENT_STEP).iter().find_map(|record| match &record.event {
            RunEvent::Replied { calls, .. } => calls.first().cloned(),
            _ => None,
        })
    })
}

pub(crate) async fn answer_client(run: &RunContext, call: ToolCall) -> Result<String, Halt> {
    let work = async {
        let done = run.log.history(|history| {
            history.step(CLIENT_STEP).iter().find_map(|record| match &record.event {
                RunEvent::ToolFinished { ok: true, output, .. } => Some(output.clone()),
                _ => None,
            })
        });
        if let Some(output) = done {
            return Ok(output.into());
        }
        run.begin(CLIENT_STEP, None, &run.info.message, None).await?;
        let caller = Caller { run, step: CLIENT_STEP, skill: None, verbatim: false, share: None };
        let grant = run.snapshot.client_grant().map_err(Halt::Failed)?;
        let output = match grant.prepare(&call.name, &call.arguments, &run.exposure) {
            Ok(prepared) => {
                caller.manage(&call, &prepared, prepared.host_arguments().unwrap_or(&Value::Null)).await?
            }
            Err(rejection) => caller.refuse(&call, &rejection.to_string()),
        };
        if output.ok { Ok(output.text.into()) } else { Err(Halt::Failed(output.text)) }
    };
    Ok(run.once(CLIENT_STEP, work).await?.text)
}
