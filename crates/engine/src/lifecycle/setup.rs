//! Starting the run that sets a skill up.

use std::sync::Arc;

use serde_json::json;
use skillwire_catalog::Entry;
use skillwire_protocol::{RunEvent, RunRequest, ToolCall};
use skillwire_tools::RUN_COMMAND;

use super::{Engine, Started, Versions};
use crate::error::EngineError;
use crate::plan::setup;

impl Engine {
    /// Installs the packages of this agent's skill into its environment, at the owner's wish.
    pub async fn set_up(self: &Arc<Self>, agent: String, entry: Entry) -> Result<Started, EngineError> {
        let (tools, id) = (Arc::clone(&self.state.snapshot().tools), entry.skill.id.clone());
        let commands = skillwire_common::threads::blocking(move || tools.needs(&entry).setup_commands());
        let commands = commands.await.map_err(EngineError::Conflict)?;
        let message = format!("Set up {id}");
        let request = RunRequest { message, skill: Some(id), agent: Some(agent), ..RunRequest::default() };
        let (snapshot, active) = self.open(request, None).await?;
        for (number, (kind, command)) in commands.into_iter().enumerate() {
            let arguments = json!({ "command": command }).to_string();
            let call =
                ToolCall { id: format!("call_{number}"), name: RUN_COMMAND.into(), arguments, echo: None };
            active.log.record(RunEvent::ToolRequested { step: setup::step(kind), call });
        }
        Ok(self.spawn(snapshot, active, Versions::New))
    }
}
