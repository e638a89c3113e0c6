//! JSON Schemas, so that editors complete and check skill and pipeline files.

use serde_json::{Value, json};
use skillwire_protocol::PipelineFile;

use crate::keys::{Key, SPELLINGS};

pub fn pipeline_schema() -> Value {
    let mut schema = schemars::schema_for!(PipelineFile);
    schema.insert("title".into(), "Skillwire pipeline".into());
    schema.insert("description".into(), "Stages and the edges between them.".into());
    schema.to_value()
}

/// Describes a YAML skill and a Markdown skill's frontmatter alike. Unknown keys are allowed, as in loading.
pub fn skill_schema() -> Value {
    let usual =
        SPELLINGS.iter().filter(|(spelling, key)| *spelling == key.spelling() || *spelling == "prompt");
    let properties: Value = usual.filter_map(|(spelling, key)| Some((*spelling, property(*key)?))).collect();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Skillwire skill",
        "type": "object",
        "properties": properties,
    })
}

fn property(key: Key) -> Option<Value> {
    let text = || json!({ "type": "string" });
    let list = || json!({ "type": ["array", "string"], "items": text() });
    let flag = || json!({ "type": "boolean" });
    let temperature = || json!({ "type": "number", "minimum": 0, "maximum": 2 });
    let count = |least: u32| json!({ "type": "integer", "minimum": least });
    let (mut schema, description) = match key {
        Key::Name => {
            (text(), "Shown as written. Its slug is the id. By default, the name of the folder or file.")
        }
        Key::Description => (text(), "What the skill does and when to use it. The model chooses by this."),
        Key::Instructions => (text(), "The instructions. In Markdown, the body holds them."),
        Key::Rules => (list(), "Constraints that are added to the prompt."),
        Key::OutputFormat => {
            (json!({ "enum": ["markdown", "json", "plain", "text"] }), "The form of the answer.")
        }
        Key::Model => (
            json!({
                "type": ["string", "object"],
                "properties": { "provider": text(), "name": text(), "temperature": temperature(), "maxTokens": count(1) },
            }),
            "`provider:model`, an alias, or an object.",
        ),
        Key::Temperature => (temperature(), "The sampling temperature."),
        Key::MaxTokens => (count(1), "The most tokens in one reply."),
        Key::Trigger => (
            json!({
                "type": ["string", "array", "object"],
                "properties": {
                    "pattern": text(), "patterns": list(), "auto": flag(), "priority": { "type": "integer" }, "exact": flag(),
                },
            }),
            "A pattern such as `/plan *`, which may hold `*` and `{name}`. A bare `*` makes the fallback.",
        ),
        Key::Triggers => {
            (list(), "`command:NAME`, `/NAME`, `!NAME` or `schedule:NAME`. Other entries help ranking.")
        }
        Key::WhenToUse => (list(), "Occasions for the skill, which help ranking."),
        Key::DisableModelInvocation => (flag(), "Keeps the model from choosing the skill."),
        Key::ArgumentHint => (list(), "What to type after the command."),
        Key::Tags => (list(), "Words that help search and ranking."),
        Key::Examples => (list(), "Requests that should reach the skill."),
        Key::CounterExamples => (list(), "Requests that should not reach the skill."),
        Key::Tools => {
            (list(), "The only tools that the skill gets. A YAML skill that lists no tools gets none.")
        }
        Key::AllowedTools => (list(), "The only tools that the skill gets. It approves nothing in advance."),
        Key::DisallowedTools => (list(), "Tools that the skill never gets."),
        Key::ToolPolicy => (
            json!({ "type": "object", "properties": { "allowed": list(), "denied": list() }, "additionalProperties": false }),
            "Only the `allowed` tools, and none of the `denied` ones.",
        ),
        Key::Requires => {
            (json!({ "properties": { "tools": list() } }), "`tools` are needed, and the only ones given.")
        }
        Key::MaxToolRounds => (count(0), "Lowers the limit on rounds of tool calls. 0 leaves it as it is."),
        Key::Delegates => (list(), "The skills that this one may hand work to."),
        Key::ContextStrategy => (
            json!({ "enum": ["RelevantCode", "DiffOnly", "Documentation", "RepositoryOverview", "ModuleGraph", "None"] }),
            "What to load from the workspace.",
        ),
        Key::MemoryStrategy => (
            json!({ "enum": ["HistoricalTasks", "RecentArtifacts", "RelatedArtifacts", "Combined", "None"] }),
            "What to recall of earlier work.",
        ),
        Key::Channel => (text(), "The channel that also gets the result."),
        Key::Version => (json!({ "type": ["string", "number"] }), "Any text, read as written."),
        Key::PolicyAllowed | Key::RequiresTools => return None,
    };
    schema["description"] = description.into();
    Some(schema)
}
