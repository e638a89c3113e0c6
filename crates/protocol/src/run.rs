//! Runs: the command that starts one, and what is kept of it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Actor, ExportedRequest, FileInfo, Origin, RunRecord, SentMessage, Usage};

/// The one command that every way in sends to the engine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct RunRequest {
    pub message: String,
    pub pipeline: Option<String>,
    pub skill: Option<String>,
    /// Any id of up to 128 characters. An id that is new starts a conversation.
    pub conversation: Option<String>,
    pub agent: Option<String>,
    /// Where the message came from: `web`, `cli` or `api` (the default).
    pub channel: Option<Origin>,
    /// Answer when the run ends or waits for a person.
    pub wait: Option<bool>,
    /// Answer with the run's events, as server-sent events.
    pub stream: Option<bool>,
    pub editor: Option<EditorRun>,
    /// A request with a key that was used before starts nothing, and gives that earlier run.
    pub idempotency_key: Option<String>,
    /// The chat that gets the run's approvals and its result, as `CHANNEL:CHAT`. No client can set it.
    #[serde(skip)]
    #[ts(skip)]
    pub reply_to: Option<String>,
    /// No client can set it.
    #[serde(skip)]
    #[ts(skip)]
    pub started_by: Actor,
    /// Retry or edit: this run of the conversation, and all after it, leave the conversation. They stay stored.
    pub replaces: Option<String>,
    /// Runs this unsaved text as the skill. With `skill`, it stands in for that skill's file.
    pub draft: Option<Draft>,
    pub context: Option<ClientContext>,
    /// The ids of files to attach: uploads, or files of earlier runs.
    pub files: Option<Vec<String>>,
    /// With `replaces`: first undo what the replaced runs did to files.
    pub rewind: Option<bool>,
    /// The skill that answered the last turn does not stay for this message.
    pub leave_skill: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Draft {
    /// The name that the file would have, which tells its syntax: `SKILL.md`, `NAME.md` or `NAME.yaml`.
    pub file: String,
    pub content: String,
}

/// What a client that keeps its own conversation sends with each message. Pipelines ignore it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[serde(default)]
pub struct ClientContext {
    /// Added to the prompt, after the skill.
    pub instructions: String,
    /// Oldest first.
    pub history: Vec<Exchange>,
    /// Whom the client speaks for, if it serves several people. Each has a memory of their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub user: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Exchange {
    pub message: String,
    pub answer: String,
    /// The ids of the files that came with the message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub files: Vec<String>,
}

/// A run from the pipeline editor, which may cover only part of the pipeline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct EditorRun {
    /// Run this stage alone.
    pub only: Option<String>,
    /// Run this stage and all that follow it.
    pub from: Option<String>,
    /// The earlier run that supplies the outputs of stages that do not run.
    pub reuse: Option<String>,
    /// Outputs to use instead of running these stages.
    pub pins: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct ResumeRequest {
    /// Use the skills as they are now, not as they were when the run began.
    pub latest: Option<bool>,
    pub wait: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    Waiting,
    Done,
    Failed,
    Cancelled,
    /// The server stopped during a call with effects. A person decides whether to resume.
    Interrupted,
}

/// The kind of cause for which a run failed or was interrupted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum FailureCode {
    /// The model's name, address, key or account is wrong.
    ModelSetup,
    /// The provider is away, busy or slow. Trying again may help.
    ModelUnavailable,
    /// The provider or the model turned this request down.
    ModelRejected,
    /// The reply is empty, or is not in the form that was asked for.
    NoAnswer,
    /// A limit on tokens, rounds, size or nesting.
    Limit,
    /// A stage's `timeout`.
    Timeout,
    /// A call that a tool stage or an MCP client made failed, or was refused.
    ToolFailed,
    /// A reviewer rejected the text.
    Rejected,
    /// A skill, pipeline, tool, channel or workspace is missing, disabled or broken.
    Unavailable,
    /// A text does not fit a template, a condition or a schema.
    InvalidData,
    Interrupted,
    /// The database failed, or Skillwire has a bug.
    Internal,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Run {
    pub id: String,
    pub status: RunStatus,
    pub message: String,
    /// Set when the run is done.
    pub output: Option<String>,
    pub error: Option<String>,
    #[serde(default)]
    #[ts(optional = nullable)]
    pub error_code: Option<FailureCode>,
    pub conversation: String,
    pub agent: String,
    pub channel: Origin,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub started_by: Actor,
    pub pipeline: Option<String>,
    pub usage: Usage,
    /// The files that came with the message.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub attachments: Vec<FileInfo>,
    /// The files that it made or changed, as it left them.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub files: Vec<FileInfo>,
    pub created_at: u64,
    pub updated_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    /// Everything that happened, in order. A step that is streaming has its text so far as one `token`.
    pub events: Vec<RunRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RunExport {
    #[serde(flatten)]
    pub detail: RunDetail,
    /// The prompts, the lists of tools and the skill and pipeline files that the events name, by SHA-256.
    pub texts: BTreeMap<String, String>,
    /// Each request to a model, in order.
    pub requests: Vec<ExportedRequest>,
    /// The messages of those requests, each once.
    pub messages: Vec<SentMessage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RunList {
    /// Newest first.
    pub runs: Vec<Run>,
}
