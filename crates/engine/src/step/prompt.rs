//! The system prompt. What changes least comes first, so that providers' prompt caches hit.

use std::fmt::Write;

use skillwire_catalog::{Catalog, Entry};
use skillwire_router::Shortlist;
use skillwire_state::skill_text::{instructions, line, section};

use super::Step;

pub fn system(
    catalog: &Catalog,
    persona: Option<&str>,
    ambient: &[&Entry],
    hand_offs: &[&Entry],
    step: &Step<'_>,
    loaded: &str,
) -> String {
    let mut prompt = String::new();
    section(&mut prompt, "# Directives, which hold over everything below", &catalog.directives);
    section(&mut prompt, "# Who you are", persona.unwrap_or_default());
    section(&mut prompt, "# This workspace's AGENTS.md", &catalog.workspace_instructions);
    for entry in ambient.iter().copied().chain(step.skill) {
        prompt.push_str(&instructions(&entry.skill));
    }
    section(&mut prompt, "# Task", step.instructions.unwrap_or_default());
    if !hand_offs.is_empty() {
        let lines: String = hand_offs.iter().map(|entry| line(&entry.skill)).collect();
        section(
            &mut prompt,
            "## Hand-offs",
            &format!("To use one of these skills, call `delegate`:\n{lines}"),
        );
    }
    prompt.push_str(loaded);
    if let Some(shortlist) = step.catalogue {
        section(&mut prompt, "# Other skills", &catalogue(shortlist));
    }
    prompt.truncate(prompt.trim_end().len());
    prompt
}

fn catalogue(shortlist: &Shortlist) -> String {
    let mut text = format!(
        "If one of the skills below fits the request, call `activate_skill` with its name before you do anything \
         else. If the request has parts that need different skills, name the later ones in `then`, in order. If \
         none fits, answer yourself.\n\n{}",
        shortlist.text.trim_end()
    );
    if shortlist.left_out > 0 {
        let _ = write!(
            text,
            "\n\n{} more skills are not listed. `find_skills` searches them all.",
            shortlist.left_out
        );
    }
    text
}
