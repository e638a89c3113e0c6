//! An MCP client's call of a management tool.

use std::sync::Arc;

use serde_json::Value;
use skillwire_protocol::{Actor, JournalSource, Origin, Run, RunEvent, RunRequest, ToolCall};
use skillwire_state::DEFAULT_AGENT;
use skillwire_state::management::{Management, ManagementCall};

use super::{Engine, Versions};
use crate::plan::client_call;

pub enum Managed {
    /// What a reading tool found.
    Text(String),
    /// A change is a run of its own, which has ended or waits for a person.
    Change(Box<Run>),
}

impl Engine {
    /// Calls a management tool for a client. A change is a run, so it waits for approval as a model's does.
    pub async fn manage(
        self: &Arc<Self>,
        tool: &str,
        arguments: &Value,
        by: Actor,
    ) -> Result<Managed, String> {
        let snapshot = self.state.snapshot();
        let text = arguments.to_string();
        let prepared = snapshot.client_grant()?.prepare(tool, &text);
        let effects = prepared.map_err(|rejection| rejection.to_string())?.facts().effects;
        let parsed = Management::parse(tool, arguments)
            .map_err(|error| format!("The arguments do not fit {tool}: {error}"))?;
        if !effects {
            let call = ManagementCall {
                tool: parsed,
                agent: DEFAULT_AGENT.into(),
                source: JournalSource::Mcp,
                run: None,
            };
            return Ok(Managed::Text(
                snapshot.redactor.text(Arc::clone(&self.resources.manager).perform(call, None).await?),
            ));
        }
        let name: String = arguments["name"].as_str().unwrap_or_default().chars().take(200).collect();
        let message = format!("{tool} {name}").trim_end().to_owned();
        let request =
            RunRequest { message, channel: Some(Origin::Mcp), started_by: by, ..RunRequest::default() };
        let (snapshot, active) = self.open(request, None).await.map_err(|error| error.to_string())?;
        let call = ToolCall { id: "call".into(), name: tool.into(), arguments: text, echo: None };
        active.log.record(RunEvent::ToolRequested { step: client_call::STEP.into(), call });
        let run = self.spawn(snapshot, active, Versions::New).stopped().await;
        run.map(|run| Managed::Change(run.into())).map_err(|error| error.to_string())
    }
}
