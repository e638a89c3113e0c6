//! What other agents may use over MCP: the default agent's skills, within its limits.

use serde_json::Value;
use skillwire_catalog::Entry;
use skillwire_protocol::ToolInfo;
use skillwire_tools::Grant;

use crate::{DEFAULT_AGENT, StateSnapshot, describe, skill_text};

impl StateSnapshot {
    pub fn client_grant(&self) -> Result<Grant, String> {
        self.tools
            .grant(&describe::operator(self.settings(), DEFAULT_AGENT))
            .map_err(|error| error.to_string())
    }

    /// The management tools that the tier and the configuration leave.
    pub fn management_tools(&self) -> Vec<ToolInfo> {
        let granted = self.client_grant().map(|grant| grant.names()).unwrap_or_default();
        let mut tools = self.tools.management();
        tools.retain(|tool| granted.contains(&tool.name));
        tools
    }

    /// The skills that can run now, by id, from the one after `cursor`.
    pub fn usable_skills(&self, cursor: Option<String>) -> impl Iterator<Item = &Entry> {
        let start = cursor.map_or(std::ops::Bound::Unbounded, std::ops::Bound::Excluded);
        let skills = self.catalog().skills.range::<_, String>((start, std::ops::Bound::Unbounded));
        skills.map(|(_, entry)| entry).filter(|entry| self.usable(entry))
    }

    /// The skill, or why it cannot be used now.
    pub fn usable_skill(&self, name: &str) -> Result<&Entry, String> {
        self.runnable(DEFAULT_AGENT, name.trim())
    }

    /// All that a model is told of an active skill.
    pub fn instructions(&self, entry: &Entry) -> String {
        self.redactor.text(skill_text::instructions(&entry.skill))
    }

    /// A file or a folder's listing, as the skill's own steps would get it.
    pub async fn read_skill_file(&self, entry: &Entry, arguments: &Value) -> Result<String, String> {
        let grant = self.client_grant()?.narrow(entry);
        if !entry.bundles_files {
            return Err(format!("The skill {} comes with no files.", entry.skill.id));
        }
        let call = grant.admit("read_skill_file", &arguments.to_string(), None).await;
        let output = call.map_err(|rejection| rejection.to_string())?.run().await;
        output.into_result().map(|text| self.redactor.text(text))
    }
}
