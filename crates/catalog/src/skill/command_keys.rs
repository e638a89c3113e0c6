//! The keys that a user command shares with a skill. The same code reads them, so it tolerates the same typos.

use skillwire_protocol::ToolLimits;

use super::fields::Fields;
use super::parse::read_model;
use super::{Skill, ToolPolicy, misplaced, policy};
use crate::document::Node;
use crate::frontmatter::Syntax;
use crate::keys::Key;
use crate::problem::Problem;

pub(crate) struct CommandKeys {
    pub description: Option<String>,
    pub model: Option<String>,
    /// `None` when they limit nothing.
    pub limits: Option<ToolLimits>,
}

pub(crate) fn command_keys(
    text: &str,
    tree: &Node,
    syntax: Syntax,
    problems: &mut Vec<Problem>,
) -> Result<CommandKeys, Problem> {
    let tree = misplaced::settled(text, tree, syntax, problems)?;
    let mut fields = Fields::new(text, &tree, problems)?;
    let mut skill = Skill::default();
    policy::read(&fields, false, &mut skill)?;
    read_model(&mut fields, &mut skill)?;
    for (key, pair) in fields.known.clone() {
        use Key::*;
        if matches!(
            key,
            Instructions
                | Rules
                | OutputFormat
                | Temperature
                | MaxTokens
                | Trigger
                | Triggers
                | Delegates
                | ContextStrategy
                | MemoryStrategy
                | Channel
        ) {
            let message = format!("`{}` has no effect in a command", pair.name());
            fields.warn(
                pair,
                "ignored-key",
                message,
                "Set it in a skill, and name that skill under `agent`.",
            );
        }
    }
    let ToolPolicy { allow, denied, requires } = skill.policy;
    let required = Some(requires).filter(|tools| !tools.is_empty());
    let allowed = allow.into_iter().map(|list| list.tools).chain(required).collect();
    let limits = ToolLimits { allowed, denied, rounds: skill.max_tool_rounds };
    Ok(CommandKeys {
        description: fields.text(Key::Description),
        model: skill.model,
        limits: Some(limits).filter(|limits| *limits != ToolLimits::default()),
    })
}
