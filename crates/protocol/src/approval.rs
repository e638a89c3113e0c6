//! Things that wait for a person, and the answers to them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::StepPath;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalKind {
    /// A tool call. It can be approved once or for longer.
    Call,
    /// A tool call that must be approved each time, such as a command outside the sandbox.
    SingleCall,
    /// The model asks something, and `text` in the decision is the answer.
    Question,
    /// A pipeline's text to approve, edit (`text` in the decision) or reject.
    Review,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum PreviewFormat {
    Text,
    Diff,
    Command,
    Json,
}

/// Exactly what a call will do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Preview {
    /// One line, such as `Write notes/plan.md`.
    pub title: String,
    pub format: PreviewFormat,
    pub text: String,
}

/// A pipeline's tool stage, as it is written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StageVersion {
    pub pipeline: String,
    pub stage: String,
    /// It changes with the stage's tool, its arguments and its inputs.
    pub hash: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Approval {
    pub id: String,
    pub run: String,
    pub step: StepPath,
    pub kind: ApprovalKind,
    /// The tool's name, or `approval` for a pipeline's approval stage.
    pub tool: String,
    /// The tool call that waits.
    pub call: Option<String>,
    pub skill: Option<String>,
    /// The tool stage that makes the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub stage: Option<StageVersion>,
    pub conversation: String,
    pub preview: Preview,
    /// Answers that the model suggests for a question.
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ApprovalList {
    pub approvals: Vec<Approval>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Deny,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalScope {
    #[default]
    Once,
    /// This tool, for the rest of the conversation.
    Conversation,
    /// This tool, whenever this skill or this tool stage calls it.
    Always,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct Decision {
    pub decision: Verdict,
    pub scope: Option<ApprovalScope>,
    /// Why it was denied. The model is told.
    pub reason: Option<String>,
    /// The answer to a question, or the edited text of a review.
    pub text: Option<String>,
}

/// An approval that outlasts its call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StandingApproval {
    pub id: String,
    pub tool: String,
    /// Set when it holds whenever this skill is active.
    pub skill: Option<String>,
    /// Set when it holds for one tool stage, until that is edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub stage: Option<StageVersion>,
    /// Set when it holds for one conversation.
    pub conversation: Option<String>,
    pub created_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StandingApprovalList {
    pub standing: Vec<StandingApproval>,
}
