//! A skill as a model reads it, in a prompt or through MCP.

use std::fmt::Write;

use skillwire_catalog::{OutputFormat, Skill};

/// Enough of a description to choose by.
const DESCRIPTION_CHARS: usize = 300;

/// Everything that the model is told of an active skill.
pub fn instructions(skill: &Skill) -> String {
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

/// Adds nothing if the body is empty.
pub fn section(prompt: &mut String, heading: &str, body: &str) {
    if !body.trim().is_empty() {
        let _ = write!(prompt, "{heading}\n\n{}\n\n", body.trim());
    }
}
