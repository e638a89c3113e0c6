//! `delegate`: a task for another skill, which runs as a child step with a grant of its own.

use serde::Deserialize;
use serde_json::json;
use skillwire_catalog::Entry;
use skillwire_protocol::Rewrite;
use skillwire_tools::{HostTool, Reach, ToolOutput};

use super::{describe, text};
use crate::run::Halt;
use crate::step::handler::{Handler, Invocation, Running};
use crate::step::{Step, answer, handed_on};

pub const DELEGATE: &str = "delegate";

pub fn tool() -> HostTool {
    let description =
        "Hand a task to another skill and get its result. It sees only the task, so say all that it needs.";
    let properties = json!({ "skill": text("The skill's name"), "task": text("The whole task") });
    describe(DELEGATE, Reach::OnRequest, description, properties, &["skill", "task"])
}

#[derive(Deserialize)]
pub struct Delegate {
    skill: String,
    task: String,
}

impl Delegate {
    /// By its id, or by one of its commands.
    fn names(&self, entry: &Entry) -> bool {
        let command = format!("/{}", self.skill.trim_start_matches(['/', '!']));
        let mut commands =
            entry.skill.triggers.iter().filter_map(|trigger| trigger.pattern.split(' ').next());
        entry.skill.id == skillwire_catalog::slug(&self.skill) || commands.any(|own| own == command)
    }
}

impl Handler for Delegate {
    fn run<'a>(self: Box<Self>, call: &'a mut Invocation<'_>) -> Running<'a> {
        Box::pin(async move {
            let (parent, setup) = call.site.model_step()?;
            let Some(entry) = setup.hand_offs.iter().find(|entry| self.names(entry)) else {
                let allowed: Vec<&str> =
                    setup.hand_offs.iter().map(|entry| entry.skill.id.as_str()).collect();
                return Ok(ToolOutput::failure(format!(
                    "Refused: this skill may hand work only to {}.",
                    allowed.join(", ")
                )));
            };
            // Of a user command, only the limits on tools pass on.
            let limits = parent.rewrite.and_then(|rewrite| rewrite.limits.clone());
            let rewrite = Rewrite { limits, ..Rewrite::default() };
            let child = Step {
                path: parent.path.child(call.id),
                rewrite: Some(&rewrite),
                skill: Some(entry),
                input: &self.task,
                model: setup.model_for_child(Some(entry)),
                depth: parent.depth + 1,
                delegated_by: Some(&call.grant),
                ..Step::default()
            };
            match call.site.run.once(&child.path, answer(call.site.run, &child)).await {
                Ok(output) => Ok(ToolOutput::success(handed_on(output))),
                Err(Halt::Failed(failure)) => {
                    Ok(ToolOutput::failure(format!("{} failed: {}", entry.skill.id, failure.message)))
                }
                Err(halt) => Err(halt),
            }
        })
    }
}
