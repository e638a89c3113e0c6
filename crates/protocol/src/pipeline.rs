//! Pipelines. `PipelineFile` is both the file's format and what the editor sends.

use schemars::JsonSchema;
use serde::de::{self, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{Diagnostic, MissingTool};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct PipelineFile {
    /// For display. The file's stem is what runs and other pipelines call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A pattern that starts the pipeline from a chat, such as `/ship *`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    /// The channel that also gets the result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    #[serde(default)]
    pub stages: Vec<Stage>,
    /// Where the editor draws each stage, as `[x, y]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<BTreeMap<String, [f64; 2]>>,
}

/// One node. It has exactly one of `skill`, `tool`, `pipeline`, `branch`, `join`, `approval`, `from` and `to`.
///
/// Templates may name `{{message}}`, `{{input}}` (what the edges bring) and `{{ID}}` for an earlier stage;
/// `{{ID.field}}` reads a field of JSON. Under `for_each` there are also `{{item}}` and `{{index}}`.
/// `{{files:NAME}}` gives the paths of the files that come with `message`, `input` or a stage's output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Stage {
    pub id: String,
    /// Runs this skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// Calls this tool with `args`, and no model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Runs another pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// Passes its input on through one of several ways out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<Branch>,
    /// Gathers the outputs of the stages before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub join: Option<JoinFormat>,
    /// Asks a person this about the input. A rejection leaves through `ID.rejected`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    /// An input: passes the message on when it came from this channel, `webhook`, `schedule` or `any`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// An output: sends its input to this channel. `reply` is the channel that the message came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The edges in: `ID`, or `ID.WAY` for a branch's label, `rejected` or `error`. The stage runs once all
    /// of them are settled and at least one was taken. With none, it gets the message.
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
    /// Nothing leads to the stage, not even the message, so it is skipped. The editor sets this on a stage
    /// that loses its last edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unwired: Option<bool>,
    /// A template for the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The tool's arguments. Each string in them is a template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<serde_json::Value>,
    /// Runs the skill, tool or pipeline once for each item of the input, and gives a JSON list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub for_each: Option<ForEach>,
    /// Runs the skill, tool or pipeline again on its own output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#loop: Option<Loop>,
    /// The most that the stage may use.
    #[serde(default, deserialize_with = "names", skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Seconds allowed for each attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// Further attempts after a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    /// Hand on a reply that stopped at the model's limit of tokens. Without this, the stage fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_truncated: Option<bool>,
    /// A JSON Schema that the output must satisfy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<serde_json::Value>,
}

/// The first case that holds is taken, and `otherwise` when none does. With `ask`, the model picks a label.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Branch {
    /// A question about the input, which the model answers with one of the labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ask: Option<String>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Case {
    pub label: String,
    /// Needed unless the branch has `ask`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Condition>,
}

/// Holds when every test that it has holds. Text is compared without regard to letter case.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Condition {
    /// Tests this field of JSON, such as `issue.priority`, instead of the whole text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equals: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum JoinFormat {
    /// Each output under a heading with its stage's id.
    Text,
    /// One object, keyed by stage id.
    Json,
}

/// The items are a JSON list, or else the lines of the text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ForEach {
    /// The field of JSON that holds the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The items are the files that come with the input, and `{{item}}` is a file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<bool>,
    /// How many items run at once: 4 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Loop {
    /// The most rounds that it may run.
    pub max: u32,
    /// Ends the loop early when it holds for a round's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Condition>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PipelineInfo {
    /// The file's stem.
    pub id: String,
    pub path: String,
    /// SHA-256 of the file on disk, valid or not. Send it back with a save.
    pub hash: String,
    /// The file is broken, and its last valid version is in use.
    pub stale: bool,
    pub file: PipelineFile,
    #[serde(flatten)]
    pub report: PipelineReport,
}

/// What the checks say of a pipeline, given the skills and tools of the moment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PipelineReport {
    pub diagnostics: Vec<Diagnostic>,
    /// The effective tools of each skill stage and tool stage, by stage id.
    pub grants: BTreeMap<String, StageGrant>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StageGrant {
    pub tools: Vec<String>,
    pub missing_tools: Vec<MissingTool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct PipelineList {
    pub pipelines: Vec<PipelineInfo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct PipelineSave {
    pub file: PipelineFile,
    /// The `hash` of the version that was edited. Without it, the pipeline must be new.
    pub base: Option<String>,
    /// Where each stage was last written, by its id in `file`, so that its comments follow it. A stage that is
    /// left out is new. Without `origins`, stages are told by their ids and places.
    pub origins: Option<BTreeMap<String, StageOrigin>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct StageOrigin {
    /// The `hash` of a version of a pipeline, present or in the history.
    pub hash: String,
    /// The stage's id in that version.
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
#[ts(optional_fields)]
pub struct PipelineRename {
    /// The new name for display, whose slug becomes the id and the file's stem.
    pub name: String,
    /// Also point what uses the pipeline to its new id, in the same change.
    pub relink: Option<bool>,
}

/// A list of names, which people also write without its brackets.
fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    struct Names;

    impl<'de> de::Visitor<'de> for Names {
        type Value = Option<Vec<String>>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a sequence")
        }

        fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
            Ok(Some(
                text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect(),
            ))
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items)).map(Some)
        }
    }

    deserializer.deserialize_any(Names)
}
