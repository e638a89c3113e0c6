//! An MCP client's call of a management tool.

use std::sync::Arc;

use serde_json::Value;
use skillwire_protocol::{JournalSource, Run, RunEvent, RunRequest, ToolCall, Usage};
use skillwire_state::DEFAULT_AGENT;
use skillwire_state::chats::MCP_CHANNEL;
use skillwire_state::management::{Management, ManagementCall};
use skillwire_tools::Exposure;

use super::{Engine, Versions};
use crate::step::{self, CLIENT_STEP};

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
        by: String,
    ) -> Result<Managed, String> {
        let (snapshot, text) = (self.state.snapshot(), arguments.to_string());
        let prepared = snapshot.client_grant()?.prepare(tool, &text, &Exposure::default());
        let effects = prepared.map_err(|rejection| rejection.to_string())?.effects();
        let parsed = Management::parse(tool, arguments)?;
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
        if skillwire_common::keys::holds_mark(&text) {
            return Err(step::HOLDS_MARK.into());
        }
        let name: String = arguments["name"].as_str().unwrap_or_default().chars().take(200).collect();
        let message = format!("{tool} {name}").trim_end().to_owned();
        let request = RunRequest {
            message: message.clone(),
            channel: Some(MCP_CHANNEL.into()),
            started_by: Some(by),
            ..RunRequest::default()
        };
        let (snapshot, active) = self.open(request, None).await.map_err(|error| error.to_string())?;
        let (step, call) = (
            CLIENT_STEP.to_owned(),
            ToolCall { id: "call".into(), name: tool.into(), arguments: text, echo: None },
        );
        active.log.record(RunEvent::StepStarted {
            step: step.clone(),
            parent: None,
            skill: None,
            input: message,
            call: None,
        });
        active.log.record(RunEvent::Replied {
            step,
            text: String::new(),
            calls: vec![call],
            usage: Usage::default(),
        });
        let run = self.spawn(snapshot, active, Versions::New).stopped().await;
        run.map(|run| Managed::Change(run.into())).map_err(|error| error.to_string())
    }
}
