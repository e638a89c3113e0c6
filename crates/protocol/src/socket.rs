//! What `GET /ws` sends.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{
    AgentInfo, Approval, ChannelInfo, CommandInfo, Conversation, Diagnostic, JournalEntry, PipelineInfo,
    ProcessInfo, Progress, RoutingTests, RunDetail, RunRecord, SkillInfo, Status, ToolInfo,
};

/// One text frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Frame {
    /// Grows with every event, across restarts too. Reconnect with `/ws?since=SEQ`.
    pub seq: u64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[serde(untagged)]
pub enum Event {
    Run(RunRecord),
    State(StateEvent),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[serde(tag = "type")]
pub enum StateEvent {
    /// The first frame. It is sent again to a client that has fallen too far behind.
    #[serde(rename = "snapshot")]
    Snapshot(Box<Snapshot>),
    #[serde(rename = "skill.added")]
    SkillAdded { id: String, skill: SkillInfo },
    #[serde(rename = "skill.modified")]
    SkillModified { id: String, skill: SkillInfo },
    #[serde(rename = "skill.removed")]
    SkillRemoved { id: String },
    /// A version of a file did not load. `id` names the skill that keeps its last valid version.
    #[serde(rename = "skill.error")]
    SkillError { path: String, id: Option<String>, line: Option<u32>, message: String },
    /// The skill's status or tools changed, but not the version in use.
    #[serde(rename = "skill.status")]
    SkillStatus { id: String, skill: SkillInfo },
    #[serde(rename = "skill.tested")]
    SkillTested { id: String, tests: RoutingTests },
    /// Replaces all the diagnostics of one file.
    #[serde(rename = "diagnostics")]
    Diagnostics { path: String, diagnostics: Vec<Diagnostic> },
    #[serde(rename = "pipeline.changed")]
    PipelineChanged { id: String, pipeline: Box<PipelineInfo> },
    #[serde(rename = "pipeline.removed")]
    PipelineRemoved { id: String },
    /// If it has `reverts`, that entry is spent now. Of a burst of entries, only the newest are sent.
    #[serde(rename = "journal.added")]
    JournalAdded { entry: JournalEntry },
    #[serde(rename = "agents")]
    Agents { agents: Vec<AgentInfo> },
    #[serde(rename = "commands")]
    Commands { commands: Vec<CommandInfo> },
    #[serde(rename = "tools")]
    Tools { tools: Vec<ToolInfo> },
    #[serde(rename = "channels")]
    Channels { channels: Vec<ChannelInfo> },
    /// `GET /api/schedules` or `GET /api/webhooks` has something new.
    #[serde(rename = "schedules.changed")]
    SchedulesChanged,
    /// `GET /api/directives` has something new.
    #[serde(rename = "directives.changed")]
    DirectivesChanged,
    /// `GET /api/people` has something new.
    #[serde(rename = "people.changed")]
    PeopleChanged,
    /// For a command that runs for more than a moment, at most four times a second.
    #[serde(rename = "process.changed")]
    ProcessChanged { process: ProcessInfo },
    #[serde(rename = "status")]
    Status { status: Status },
    #[serde(rename = "progress")]
    Progress { progress: Progress },
    /// Renamed, or its pinned skill changed. A new conversation shows as its first `run.started`.
    #[serde(rename = "conversation.changed")]
    ConversationChanged { conversation: Conversation },
    #[serde(rename = "conversation.removed")]
    ConversationRemoved { id: String },
    /// `GET /api/runs/{id}/changes` has something new.
    #[serde(rename = "run.undone")]
    RunUndone { run: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Snapshot {
    pub status: Status,
    pub skills: Vec<SkillInfo>,
    pub diagnostics: Vec<Diagnostic>,
    pub tests: Vec<RoutingTests>,
    #[ts(as = "Option<_>", optional)]
    pub agents: Vec<AgentInfo>,
    pub commands: Vec<CommandInfo>,
    pub pipelines: Vec<PipelineInfo>,
    pub tools: Vec<ToolInfo>,
    pub channels: Vec<ChannelInfo>,
    pub progress: Vec<Progress>,
    pub approvals: Vec<Approval>,
    /// The runs that are running or waiting and, with `since`, those that ended meanwhile. An event that is
    /// in here may also follow as a frame: skip any whose `n` is below the number of events held.
    pub runs: Vec<RunDetail>,
}
