//! The tools with which a model or an MCP client manages skills. The engine grants them and asks for
//! approval. What they do is the business of a [`SkillManager`].

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_protocol::{JournalSource, Preview, SkillPatch, ToolSpec};
use skillwire_tools::{HostTool, Reach};

/// Each error is a sentence for the model.
pub trait SkillManager: Send + Sync {
    /// Validates a change and gives its diff, or `None` if it changes nothing.
    fn preview(self: Arc<Self>, call: ManagementCall) -> BoxFuture<'static, Result<Option<Preview>, String>>;

    /// Refuses a change whose diff is no longer the approved one.
    fn perform(
        self: Arc<Self>,
        call: ManagementCall,
        approved: Option<Preview>,
    ) -> BoxFuture<'static, Result<String, String>>;
}

#[derive(Debug, Clone)]
pub struct ManagementCall {
    pub tool: Management,
    pub agent: String,
    pub source: JournalSource,
    pub run: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub enum Management {
    #[serde(rename = "skill_get")]
    Get { name: String },
    #[serde(rename = "skill_history")]
    History { name: Option<String> },
    #[serde(rename = "skill_create")]
    Create { name: String, content: String },
    #[serde(rename = "skill_update")]
    Update { name: String, content: String },
    #[serde(rename = "skill_patch")]
    Patch {
        name: String,
        #[serde(flatten)]
        patch: SkillPatch,
    },
    #[serde(rename = "skill_rename")]
    Rename { name: String, new_name: String },
    #[serde(rename = "skill_delete")]
    Delete { name: String },
    #[serde(rename = "skill_revert")]
    Revert { entry: Option<u64>, name: Option<String>, force: Option<bool> },
}

impl Management {
    pub fn parse(tool: &str, arguments: &Value) -> serde_json::Result<Self> {
        Self::deserialize(json!({ tool: arguments }))
    }
}

pub fn tools() -> [HostTool; 8] {
    let tool = |name: &str, effects, description: &str, required: &[&str], optional: &[(&str, &str)]| {
        let all = required.iter().map(|key| (*key, "string")).chain(optional.iter().copied());
        let properties: Value = all.map(|(key, kind)| (key, json!({ "type": kind }))).collect();
        let parameters = json!({ "type": "object", "properties": properties, "required": required });
        let spec = ToolSpec { name: name.into(), description: description.into(), parameters };
        HostTool { spec, effects, reach: Reach::Management }
    };
    let create = "Create a skill. content is its whole file: `---`, the YAML keys name, description and optionally \
                  allowed-tools, `---`, then its instructions in Markdown.";
    let patch = "Replace old_text in a skill's file. It must occur once, unless all is true.";
    let revert = "Undo a change to a skill: an entry of skill_history, or the named skill's latest. force \
                  overwrites later edits.";
    [
        tool("skill_get", false, "Read a skill's file.", &["name"], &[]),
        tool("skill_history", false, "List recent changes to skills.", &[], &[("name", "string")]),
        tool("skill_create", true, create, &["name", "content"], &[]),
        tool("skill_update", true, "Replace a skill's whole file.", &["name", "content"], &[]),
        tool("skill_patch", true, patch, &["name", "old_text", "new_text"], &[("all", "boolean")]),
        tool("skill_rename", true, "Rename a skill.", &["name", "new_name"], &[]),
        tool("skill_delete", true, "Delete a skill, with its folder.", &["name"], &[]),
        tool(
            "skill_revert",
            true,
            revert,
            &[],
            &[("entry", "integer"), ("name", "string"), ("force", "boolean")],
        ),
    ]
}
