//! Checking a skill's text without saving it.

use std::sync::Arc;

use skillwire_catalog::{diagnostic, parse_skill, slug};
use skillwire_protocol::{Severity, SkillDraft, SkillReport};
use skillwire_state::describe;

use crate::planner::SkillEditPlanner;
use crate::save::file_for;
use crate::{Authoring, Result, read};

impl Authoring {
    /// What saving the draft would report.
    pub async fn check_skill(self: &Arc<Self>, draft: SkillDraft) -> Result<SkillReport> {
        self.look(move |this| this.report_on(&draft)).await
    }

    fn report_on(&self, draft: &SkillDraft) -> Result<SkillReport> {
        let id = draft.id.as_deref().map(slug).filter(|id| !id.is_empty());
        let replaced = match &draft.path {
            Some(path) => self.known_file(path)?,
            None => self.planner().path_for(id.as_deref().unwrap_or("new-skill"), &draft.content),
        };
        let agent = self.agent_of(&replaced);
        let planner = SkillEditPlanner { agent: &agent, ..self.planner() };
        let current = if draft.path.is_some() || id.is_some() { read(&replaced)? } else { None };
        let chosen = file_for(&replaced, current.as_deref(), &draft.content);
        let path = chosen.as_ref().unwrap_or(&replaced);

        let parsed = parse_skill(path, draft.content.as_bytes());
        let mut diagnostics = parsed.diagnostics;
        let has_error = diagnostics.iter().any(|found| found.severity == Severity::Error);
        let mut report =
            |severity, code, message: String| diagnostics.push(diagnostic(severity, code, path, message));
        if let Err(refusal) = &chosen {
            report(Severity::Error, "other-syntax", refusal.cause());
        }
        match &parsed.value {
            Some(skill) => {
                if let Some(id) = id.filter(|id| draft.path.is_none() && *id != skill.id) {
                    let message = format!("the text names the skill {:?}, not {id:?}", skill.id);
                    report(Severity::Error, "other-name", message);
                } else if let Some(Err(taken)) =
                    current.map(|bytes| planner.check_name(&replaced, &bytes, &skill.id))
                {
                    report(Severity::Error, "name-taken", taken.cause());
                }
                for tool in planner.snapshot.tools.missing(&describe::listed_tools(skill)) {
                    report(Severity::Warning, "missing-tool", format!("{}: {}", tool.name, tool.reason));
                }
            }
            None if has_error => {}
            None => report(Severity::Error, "not-a-skill", "the text is not a skill".into()),
        }
        Ok(SkillReport {
            id: parsed.value.map(|skill| skill.id),
            path: path.display().to_string(),
            diagnostics,
        })
    }
}
