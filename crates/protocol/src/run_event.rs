//! What happens in a run. These events are the stored record, and a run resumes from them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{
    Actor, Approval, Clearing, ClientContext, Decision, EditorRun, FailureCode, FileChange, FileInfo, Loaded,
    Mark, Origin, Port, Reads, RequestFacts, Routing, RunStatus, StepPath, Summary, ToolCall, ToolLimits,
    Usage, Withheld, Worker,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RunRecord {
    pub run: String,
    /// The event's place in its run, from 0. Tokens are not stored, and carry the place of the next event.
    pub n: u32,
    pub at: u64,
    #[serde(flatten)]
    pub event: RunEvent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[serde(tag = "type")]
pub enum RunEvent {
    #[serde(rename = "run.started")]
    Started {
        message: String,
        conversation: String,
        agent: String,
        channel: Origin,
        pipeline: Option<String>,
        skill: Option<String>,
        editor: Option<EditorRun>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        started_by: Option<Actor>,
        /// Set when it is not the home's own. The run goes on in no other.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        workspace: Option<String>,
        /// The chat that gets the run's approvals and its result, as `CHANNEL:CHAT`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        reply_to: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        replaces: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        context: Option<ClientContext>,
        /// The attachments.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<_>", optional)]
        files: Vec<FileInfo>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<_>", optional)]
        leave_skill: bool,
    },
    /// The message has joined the turn `into`, or answered its question. This run ends when that one ends or waits.
    #[serde(rename = "run.joined")]
    Joined { into: String },
    /// Sent again when the model makes its choice. The last one holds.
    #[serde(rename = "run.routed")]
    Routed {
        routing: Routing,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        rewrite: Option<Rewrite>,
    },
    /// The exact files that the run uses. A later entry for the same file replaces an earlier one.
    #[serde(rename = "run.versions")]
    Versions { files: Vec<FileVersion> },
    /// Sent again for each retry.
    #[serde(rename = "step.started")]
    StepStarted {
        step: StepPath,
        parent: Option<StepPath>,
        skill: Option<String>,
        input: String,
        /// Absent when the step calls no model.
        call: Option<StepSetup>,
        /// The files that come with the input.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<_>", optional)]
        files: Vec<FileInfo>,
    },
    /// More of the step's current reply.
    #[serde(rename = "token")]
    Token { step: StepPath, text: String },
    /// One request to a model, which has just ended. All counts of tokens are sums of these.
    #[serde(rename = "model.called")]
    ModelCalled {
        step: StepPath,
        model: String,
        duration_ms: u64,
        usage: Usage,
        ok: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        request: Option<Box<RequestFacts>>,
    },
    /// The message of the run `from` has joined this turn. The model reads it in its next round.
    #[serde(rename = "step.steered")]
    Steered { step: StepPath, from: String, message: String, files: Vec<FileInfo> },
    /// The last reply was no answer, and this is what the model is told.
    #[serde(rename = "step.asked_again")]
    AskedAgain { step: StepPath, text: String },
    /// What the model is shown of the files of a message, or of the result of one of its calls. `view` is the SHA-256
    /// of that.
    #[serde(rename = "step.files_shown")]
    FilesShown { step: StepPath, with: Mark, call: Option<String>, view: String },
    /// The step has too many MCP tools to show them all. It is shown these, and can find the others.
    #[serde(rename = "step.tools_shown")]
    ToolsShown { step: StepPath, tools: Vec<String> },
    /// The transcript was made smaller, from and to about so many tokens. It stays so in later turns.
    #[serde(rename = "step.compacted")]
    Compacted {
        step: StepPath,
        clearing: Option<Clearing>,
        summary: Option<Box<Summary>>,
        tokens_before: u32,
        tokens_after: u32,
    },
    /// A reply that asks for tools, or is no answer. Its text replaces the tokens so far, and the next reply starts empty.
    #[serde(rename = "step.replied")]
    Replied { step: StepPath, text: String, calls: Vec<ToolCall> },
    /// The step failed, or the run ended, in the middle of a reply. Its text replaces the tokens so far.
    #[serde(rename = "step.reply_stopped")]
    ReplyStopped { step: StepPath, text: String },
    /// The one call that an MCP client started this run for.
    #[serde(rename = "tool.requested")]
    ToolRequested { step: StepPath, call: ToolCall },
    #[serde(rename = "tool.called")]
    ToolCalled { step: StepPath, call: String, tool: String, arguments: String, effects: bool },
    #[serde(rename = "tool.finished")]
    ToolFinished {
        step: StepPath,
        call: String,
        tool: String,
        output: String,
        ok: bool,
        /// The call has effects and was cut off, so it may or may not have had them.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<_>", optional)]
        in_doubt: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        reads: Option<Reads>,
        /// `output` leaves out the middle of the result, which the model can ask for.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<_>", optional)]
        shortened: bool,
        /// The images and other files in the result.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<_>", optional)]
        files: Vec<FileInfo>,
    },
    /// A command stands still until a person has answered about a host.
    #[serde(rename = "tool.paused")]
    ToolPaused { step: StepPath, call: String },
    /// A command reached a host, or could not for the cause in `problem`. With no `port`, it only got to the lookup.
    #[serde(rename = "tool.connected")]
    Connected { step: StepPath, call: String, host: String, port: Option<u16>, problem: Option<String> },
    /// What a call did to files. A later change of the same path replaces an earlier one.
    #[serde(rename = "files.changed")]
    FilesChanged { step: StepPath, changes: Vec<FileChange> },
    /// Something that a person should know and that does not stop the step, such as a model that cannot see images.
    #[serde(rename = "step.notice")]
    Notice { step: StepPath, text: String },
    /// A call outside the grant, or one that a person denied. It had no effect.
    #[serde(rename = "tool.refused")]
    ToolRefused { step: StepPath, call: String, tool: String, reason: String },
    /// A skill joined a step in progress, and narrowed its grant to `tools`.
    #[serde(rename = "skill.activated")]
    Activated {
        step: StepPath,
        skill: String,
        tools: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        loaded: Option<Vec<Loaded>>,
    },
    #[serde(rename = "approval.requested")]
    ApprovalRequested { approval: Approval },
    #[serde(rename = "approval.resolved")]
    ApprovalResolved {
        id: String,
        decision: Decision,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        answered_by: Option<Actor>,
    },
    #[serde(rename = "step.finished")]
    StepFinished {
        step: StepPath,
        status: StepStatus,
        /// The output, or the cause of the failure.
        output: String,
        /// The way out that the stage took, when not its usual one.
        port: Option<Port>,
        /// The reply stops short of a whole answer.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[ts(as = "Option<_>", optional)]
        truncated: bool,
        /// The limit at which it does.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        cut: Option<Cut>,
        /// The files that go on with the output.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<_>", optional)]
        files: Vec<FileInfo>,
    },
    /// The step's result no longer holds: its files were edited, or a person let it go on.
    #[serde(rename = "step.reopened")]
    StepReopened {
        step: StepPath,
        /// Its calls, and the steps inside it, no longer count either.
        afresh: bool,
    },
    /// `/session --new`: the client's next message belongs to this conversation.
    #[serde(rename = "run.new_conversation")]
    NewConversation { conversation: String },
    /// The result was put in a chat channel's outbox, unless there is a `problem`.
    #[serde(rename = "run.sent")]
    Sent { channel: String, chat: Option<String>, problem: Option<String> },
    /// Nothing more can happen until a person answers an approval.
    #[serde(rename = "run.waiting")]
    Waiting,
    /// The run goes on after an approval, a restart or a failure.
    #[serde(rename = "run.resumed")]
    Resumed,
    /// Steps still open and approvals still waiting end with it.
    #[serde(rename = "run.finished")]
    Finished {
        status: RunStatus,
        output: Option<String>,
        error: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        error_code: Option<FailureCode>,
        usage: Usage,
    },
}

/// What a trigger or a user command made of the message.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Rewrite {
    /// What the first step gets in its place.
    pub input: String,
    pub model: Option<String>,
    /// The agent whose persona answers.
    pub persona: Option<String>,
    /// They hold for every step of the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub limits: Option<ToolLimits>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StepSetup {
    pub model: String,
    /// SHA-256 of the system prompt. The run's export has its text.
    pub prompt: String,
    /// SHA-256 of what goes just before the message: the shortlist, and loaded context and memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub preface: Option<String>,
    /// The grant: the only tools that are shown and dispatched.
    pub tools: Vec<String>,
    pub withheld: Vec<Withheld>,
    /// Present when an active skill has a context or memory strategy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub loaded: Option<Vec<Loaded>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub worker: Option<Worker>,
    /// Its last reply is the run's output as it stands, so it can be passed on while it streams.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>", optional)]
    pub streams_output: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Done,
    Failed,
    /// No edge into the stage was taken.
    Skipped,
    /// Its output was pinned, or taken from an earlier run.
    Reused,
}

/// A limit that stopped a model before it was done.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Tokens,
    /// Of tool calls.
    Rounds,
    /// Of one tool call.
    Repeats,
}

impl std::fmt::Display for Cut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Tokens => "the model's limit of tokens",
            Self::Rounds => "the limit of rounds of tool calls",
            Self::Repeats => "the limit on repeating a tool call",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Skill,
    Pipeline,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct FileVersion {
    pub kind: FileKind,
    pub id: String,
    pub path: String,
    pub hash: String,
}
