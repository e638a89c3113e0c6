//! Skills as prompts, which a client offers its user as commands.

use rmcp::model::*;
use skillwire_catalog::Entry;
use skillwire_state::StateSnapshot;

use super::{Answer, page};

const PAGE: usize = 1000;
const ARGUMENT: &str = "arguments";

pub fn list(snapshot: &StateSnapshot, cursor: Option<String>) -> ListPromptsResult {
    let prompt = |Entry { skill, .. }: &Entry| {
        let hint = skill.argument_hint.as_deref().unwrap_or("What to do");
        let argument = PromptArgument::new(ARGUMENT).with_description(hint).with_required(false);
        Prompt::new(&skill.id, Some(&skill.description), Some(vec![argument])).with_title(&skill.name)
    };
    let (skills, next_cursor) = page(snapshot, cursor, PAGE);
    let mut result = ListPromptsResult::with_all_items(skills.into_iter().map(prompt).collect());
    result.next_cursor = next_cursor;
    result
}

/// A skill's text is never expanded. The arguments follow it.
pub fn get(snapshot: &StateSnapshot, prompt: &GetPromptRequestParams) -> Answer<GetPromptResult> {
    let entry =
        snapshot.usable_skill(&prompt.name).map_err(|cause| ErrorData::invalid_params(cause, None))?;
    let mut text = super::tools::activation(snapshot, entry);
    let request = prompt.arguments.as_ref().and_then(|arguments| arguments.get(ARGUMENT)?.as_str());
    if let Some(request) = request.filter(|request| !request.trim().is_empty()) {
        let label = if entry.skill.instructions.contains("$ARGUMENTS") { "$ARGUMENTS" } else { "Request" };
        text += &format!("\n\n# {label}\n\n{request}");
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(&entry.skill.description))
}
