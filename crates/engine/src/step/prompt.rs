//! The system prompt. What changes least comes first, so that providers' prompt caches hit.

use std::fmt::Write;

use skillwire_catalog::{Catalog, Entry, OutputFormat, Skill};
use skillwire_router::Shortlist;

use super::Step;

/// Enough of a description to choose by.
const DESCRIPTION_CHARS: usize = 300;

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
        prompt.push_str(&skill(&entry.skill));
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

/// Everything that the model is told of an active skill.
pub fn skill(skill: &Skill) -> String {
    let location = skill.dir.as_ref().unwrap_or(&skill.path).display();
    let mut text =
        format!("# Skill: {}\nLocation: {location}\n\n{}\n\n", skill.name, skill.instructions.trim());
    let rules = skill.rules.iter().fold(String::new(), |mut list, rule| {
        let _ = writeln!(list, "- {rule}");
        list
    });
    section(&mut text, "## Rules", &rules);
    let format = match skill.output_format {
        OutputFormat::Unspecified => "",
        OutputFormat::Markdown => "Reply in Markdown.",
        OutputFormat::Json => "Reply with only valid JSON: no code fence, and no text around it.",
        OutputFormat::Plain => "Reply in plain text, with no Markdown.",
    };
    section(&mut text, "## Output format", format);
    text
}

/// A skill as one line of a list.
pub fn line(skill: &Skill) -> String {
    let description: String = skill.description.chars().take(DESCRIPTION_CHARS).collect();
    format!("- {}: {}\n", skill.id, description.split_whitespace().collect::<Vec<_>>().join(" "))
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

fn section(prompt: &mut String, heading: &str, body: &str) {
    if !body.trim().is_empty() {
        let _ = write!(prompt, "{heading}\n\n{}\n\n", body.trim());
    }
}
