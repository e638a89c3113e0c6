//! Conversations. A conversation's messages are its runs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::RunDetail;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Conversation {
    pub id: String,
    pub title: String,
    pub agent: String,
    /// The skill chosen with `/skill NAME`.
    pub pinned: Option<String>,
    pub updated_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ConversationList {
    /// Most recent first.
    pub conversations: Vec<Conversation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ConversationDetail {
    #[serde(flatten)]
    pub conversation: Conversation,
    /// One page of runs, oldest first.
    pub runs: Vec<RunDetail>,
    /// Earlier runs exist: ask again with `before` set to the first run's id.
    pub more: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ConversationChange {
    pub title: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StayingSkill {
    /// The skill that answered the last turn, if it stays for the next message.
    pub skill: Option<String>,
}
