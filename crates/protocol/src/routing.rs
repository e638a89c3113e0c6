//! Which skill a message reaches, and why.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Loaded, ToolSpec, Withheld};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum IndexState {
    /// Ranking by words alone: the encoder is off, not needed yet, or could not be had.
    Lexical,
    Building,
    Ready,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Candidate {
    pub id: String,
    pub score: f32,
    pub reason: String,
    /// The message's words that the skill also has.
    pub words: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum RoutedBy {
    /// A built-in command such as `/help`.
    Builtin,
    /// A user command.
    Command,
    Trigger,
    /// The request named the skill or pipeline.
    Request,
    Pin,
    Model,
    /// The ranker's first choice, for a model that cannot call tools.
    Ranker,
    /// No skill was chosen, or not yet: the one that answered the last turn stays.
    LastTurn,
    /// No skill was chosen, or not yet: the fallback skill answers, if there is one.
    Fallback,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Routing {
    pub by: RoutedBy,
    /// The chosen skills, in order.
    pub skills: Vec<String>,
    pub pipeline: Option<String>,
    /// The trigger or command that matched.
    pub trigger: Option<String>,
    /// What the model could choose from, best first.
    pub shortlist: Vec<Candidate>,
    /// How many more skills it could have found with `find_skills`.
    pub left_out: u32,
    /// The decision in one sentence.
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct RouteRequest {
    pub message: String,
    /// 10 by default.
    pub limit: Option<u32>,
    pub conversation: Option<String>,
    pub agent: Option<String>,
    /// Also give the prompt and the grant of the first model call.
    pub prompt: Option<bool>,
    /// As in a run's request.
    pub leave_skill: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RouteAnswer {
    /// Best first. A skill that an explicit trigger selects leads.
    pub candidates: Vec<Candidate>,
    /// What happens before any model call.
    pub routing: Routing,
    pub index: IndexState,
    pub prompt: Option<PromptPreview>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PromptPreview {
    pub model: String,
    pub system: String,
    /// What goes just before the message: the shortlist, and loaded context and memory.
    pub preface: String,
    pub message: String,
    pub tools: Vec<ToolSpec>,
    pub withheld: Vec<Withheld>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub loaded: Option<Vec<Loaded>>,
}

/// Why one skill was or was not used in a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Explanation {
    pub id: String,
    pub chosen: bool,
    pub reason: String,
}

/// One skill's `examples` and `counter_examples`, run as tests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RoutingTests {
    pub id: String,
    pub passed: u32,
    pub misses: Vec<RoutingMiss>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct RoutingMiss {
    pub message: String,
    /// It is a counter-example that reached the skill.
    pub counter_example: bool,
    /// The skill that came first.
    pub winner: Option<String>,
    /// The tested skill's place, counted from 1.
    pub rank: Option<u32>,
}
