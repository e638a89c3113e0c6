//! What other agents may use over MCP: the default agent's skills, within its limits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use skillwire_catalog::Entry;
use skillwire_protocol::{JournalSource, Run, RunEvent, RunRequest, RunStatus, ToolCall, ToolInfo, Usage};
use skillwire_tools::{Exposure, Grant};
use tokio::sync::watch;

use crate::management::{Management, ManagementCall, is_management};
use crate::run::Versions;
use crate::step::{self, CLIENT_STEP};
use crate::{DEFAULT_AGENT, Engine, EngineError, World, describe};

/// The channel of the runs that MCP clients start.
pub(crate) const MCP_CHANNEL: &str = "mcp";
const ASK_EVERY: Duration = Duration::from_millis(100);

pub enum Managed {
    /// What a reading tool found.
    Text(String),
    /// A change is a run of its own, which has ended or waits for a person.
    Change(Box<Run>),
}

/// Makes the request an MCP client's.
pub fn from_client(request: RunRequest) -> RunRequest {
    // The prefix keeps a client out of the user's conversations, and their standing approvals.
    let conversation = request.conversation.map(|id| format!("{MCP_CHANNEL}:{id}"));
    RunRequest { channel: Some(MCP_CHANNEL.into()), conversation, ..request }
}

impl World {
    pub(crate) fn client_grant(&self) -> Result<Grant, String> {
        self.tools
            .grant(&describe::operator(self.settings(), DEFAULT_AGENT))
            .map_err(|error| error.to_string())
    }

    /// The management tools that the tier and the configuration leave.
    pub fn management_tools(&self) -> Vec<ToolInfo> {
        let granted = self.client_grant().map(|grant| grant.names()).unwrap_or_default();
        let mut tools = self.tools.infos();
        tools.retain(|tool| is_management(&tool.name) && granted.contains(&tool.name));
        tools
    }

    /// The skills that can run now, by id, from the one after `cursor`.
    pub fn usable_skills(&self, cursor: Option<String>) -> impl Iterator<Item = &Entry> {
        let start = cursor.map_or(std::ops::Bound::Unbounded, std::ops::Bound::Excluded);
        let skills = self.catalog().skills.range::<_, String>((start, std::ops::Bound::Unbounded));
        skills.map(|(_, entry)| entry).filter(|entry| self.usable(entry))
    }

    /// The skill, or why it cannot be used now.
    pub fn usable_skill(&self, name: &str) -> Result<&Entry, String> {
        self.runnable(DEFAULT_AGENT, name.trim())
    }

    /// All that a model is told of an active skill.
    pub fn instructions(&self, entry: &Entry) -> String {
        self.redactor.text(step::skill_prompt(&entry.skill))
    }

    /// A file or a folder's listing, as the skill's own steps would get it.
    pub async fn read_skill_file(&self, entry: &Entry, arguments: &Value) -> Result<String, String> {
        let grant = self.client_grant()?.narrow(entry);
        if !entry.bundles_files {
            return Err(format!("The skill {} comes with no files.", entry.skill.id));
        }
        let call = grant.admit("read_skill_file", &arguments.to_string(), &Exposure::default()).await;
        let output = call.map_err(|rejection| rejection.to_string())?.run().await;
        if output.ok { Ok(self.redactor.text(output.text)) } else { Err(output.text) }
    }
}

impl Engine {
    /// Is marked whenever [`Self::world`] has a new value.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn find_skills(&self, query: &str, limit: Option<usize>) -> String {
        let world = self.world();
        world.redactor.text(step::find_skills(&world, DEFAULT_AGENT, query, limit).await)
    }

    /// A run that a client started, once it has ended or the time is up. Any process may be executing it.
    pub async fn clients_run(&self, id: &str, wait: Duration) -> Result<Run, EngineError> {
        let began = Instant::now();
        loop {
            let run = self.store.run(id).await?.filter(|run| run.channel == MCP_CHANNEL);
            let run = run.ok_or_else(|| EngineError::not_found("run", id))?;
            if !matches!(run.status, RunStatus::Running | RunStatus::Waiting) || began.elapsed() >= wait {
                return Ok(run);
            }
            tokio::time::sleep(ASK_EVERY).await;
        }
    }

    /// Calls a management tool for a client. A change is a run, so it waits for approval as a model's does.
    pub async fn manage(
        self: &Arc<Self>,
        tool: &str,
        arguments: &Value,
        by: String,
    ) -> Result<Managed, String> {
        let (world, text) = (self.world(), arguments.to_string());
        let prepared = world.client_grant()?.prepare(tool, &text, &Exposure::default());
        let effects = prepared.map_err(|rejection| rejection.to_string())?.effects();
        let parsed = Management::parse(tool, arguments)?;
        if !effects {
            let call = ManagementCall {
                tool: parsed,
                agent: DEFAULT_AGENT.into(),
                source: JournalSource::Mcp,
                run: None,
            };
            return Ok(Managed::Text(world.redactor.text(self.manager()?.perform(call, None).await?)));
        }
        if skillwire_plumbing::keys::holds_mark(&text) {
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
        let (world, active) = self.open(request, None).await.map_err(|error| error.to_string())?;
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
        let run = self.spawn(world, active, Versions::New).rested().await;
        run.map(|run| Managed::Change(run.into())).map_err(|error| error.to_string())
    }
}
