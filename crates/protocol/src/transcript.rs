//! What a model is sent, and how a long conversation is made to fit its window.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{StepPath, ToolCall, ToolSpec};

/// A place in a conversation. Marks sort in the order in which things were said.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, TS)]
pub struct Mark {
    pub run: String,
    /// The number of an event of that run.
    pub n: u32,
    /// Tells apart the messages that one event brings.
    pub part: u32,
}

/// The results of the calls before a mark give way. The model can read them again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Clearing {
    pub before: Mark,
    /// How much stays of the start of each.
    pub keep_bytes: u32,
}

/// It stands for all that was said before a mark, and for any earlier summary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Summary {
    pub before: Mark,
    /// The model's own account. Empty if none was written.
    pub text: String,
    /// The user's messages, copied and perhaps shortened.
    pub requests: Vec<String>,
    /// The calls with effects, from the log.
    pub effects: Vec<String>,
    /// Local files had been read by then, so the guard on fetching holds.
    pub has_read_files: bool,
}

/// What filled the model's window in one request, in estimated tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct WindowUse {
    pub size: u32,
    pub instructions: u32,
    pub tools: u32,
    /// The shortlist of skills, and loaded context and memory.
    pub context: u32,
    pub messages: u32,
    /// Tool calls and their results.
    pub calls: u32,
}

/// With the events before it, this gives a request as it was sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct RequestFacts {
    /// SHA-256 of the system prompt, if that is not the step's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// SHA-256 of the tools that were shown, as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    /// The time of the last event of the earlier turns. One that is resumed later gains more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history_at: Option<u64>,
    /// Set when the model was asked for a summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summarising: Option<Excerpt>,
    pub window: WindowUse,
}

/// The part of a transcript that a model is given to summarise.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Excerpt {
    pub before: Mark,
    /// A longer message is shortened to this.
    pub message_bytes: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    User,
    Assistant,
    Tool,
}

/// A message as a model got it, in no provider's format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SentMessage {
    pub role: Role,
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The call that a tool's message answers.
    pub call: Option<String>,
    /// The names of the images and PDFs that went with it.
    pub files: Vec<String>,
}

/// One request to a model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SentRequest {
    pub model: String,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<SentMessage>,
    /// False if turns that it held have been deleted since, and are missing here.
    pub is_whole: bool,
}

/// The same, with its parts named and not repeated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ExportedRequest {
    /// The number of its `model.called` event.
    pub n: u32,
    pub step: StepPath,
    pub model: String,
    /// These two are keys of the export's `texts`.
    pub system: String,
    pub tools: Option<String>,
    /// Places in the export's `messages`.
    pub messages: Vec<u32>,
    pub is_whole: bool,
}
