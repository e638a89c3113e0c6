//! The parts of the configuration that runs depend on.

use std::num::NonZeroU32;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_common::keys::Redactor;
use skillwire_context::ContextConfig;
use skillwire_protocol::Tier;

/// The agent that answers when a request names none.
pub const DEFAULT_AGENT: &str = "default";

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub permissions: Tier,
    pub agents: IndexMap<String, AgentConfig>,
    pub limits: Limits,
    /// Each chat channel, with the chats that skills and pipelines may send to.
    pub chats: IndexMap<String, Vec<String>>,
    pub retention: Retention,
    pub context: ContextConfig,
    pub workers: WorkersConfig,
    /// Every key that the configuration holds.
    pub secrets: Vec<String>,
    /// The values of the skills' keys, which are hidden whatever their shape.
    pub declared_secrets: Vec<String>,
    pub workspace: String,
    /// The same, unless it is the home's own, which moves when the home does.
    pub chosen_workspace: Option<String>,
    pub skills_dir: String,
}

/// A named agent. What it leaves out comes from the top of the configuration.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// Instructions that hold under every skill.
    pub persona: Option<String>,
    pub model: Option<String>,
    pub permissions: Option<Tier>,
    /// The only tools that the agent has.
    pub tools: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Rounds of tool calls in one step. After them the model gets one last call without tools.
    pub tool_rounds: u32,
    /// How deep hand-offs may nest.
    pub hand_off_depth: u32,
    /// Runs in progress at once. Waiting runs do not count.
    pub concurrent_runs: u32,
    /// Open HTTP connections.
    pub connections: u32,
    /// Open WebSockets.
    pub sockets: u32,
    /// The size of one message.
    pub message_bytes: u32,
    /// The size of one attachment, and of one file of which a run keeps a copy.
    pub file_bytes: u64,
    /// Input and output tokens. A run that has spent them makes no further model call.
    pub tokens_per_run: u64,
    /// The same for all runs together, from midnight UTC. There is no limit by default.
    pub tokens_per_day: Option<u64>,
    /// US dollars. A run that has spent them makes no further model call. There is no limit by default.
    pub usd_per_run: Option<f64>,
    /// The same for all runs together, from midnight UTC.
    pub usd_per_day: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tool_rounds: 200,
            hand_off_depth: 3,
            concurrent_runs: 4096,
            connections: 8192,
            sockets: 512,
            message_bytes: 1 << 20,
            file_bytes: 256 << 20,
            tokens_per_run: 10_000_000,
            tokens_per_day: None,
            usd_per_run: None,
            usd_per_day: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Runs that ended longer ago are deleted, with what is remembered of them. By default none is.
    pub days: Option<NonZeroU32>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkersConfig {
    /// How many of one call's workers run at once.
    pub parallel: NonZeroU32,
    /// The most tasks in one call.
    pub tasks: NonZeroU32,
    /// The skill for each role.
    pub roles: IndexMap<String, String>,
}

impl Default for WorkersConfig {
    fn default() -> Self {
        let (parallel, tasks) = const { (NonZeroU32::new(4).unwrap(), NonZeroU32::new(16).unwrap()) };
        Self { parallel, tasks, roles: IndexMap::new() }
    }
}

impl Settings {
    pub(crate) fn redactor(&self) -> Redactor {
        Redactor::with_declared(&self.secrets, &self.declared_secrets)
    }

    /// The agent's own settings, or `None` if there is no such agent.
    pub fn agent(&self, name: &str) -> Option<&AgentConfig> {
        static UNCONFIGURED: AgentConfig =
            AgentConfig { persona: None, model: None, permissions: None, tools: None };
        self.agents.get(name).or((name == DEFAULT_AGENT).then_some(&UNCONFIGURED))
    }
}
