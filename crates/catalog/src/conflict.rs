//! Detects the conflict markers that an unfinished git merge leaves in a file.

use std::path::Path;
use std::sync::Arc;

use crate::frontmatter::is_code_fence;
use crate::problem::{Parsed, Problem};
use crate::text;

/// Reads a plain text file, such as `AGENTS.md`, and checks it for conflict markers.
pub fn parse_text(path: &Path, bytes: &[u8]) -> Parsed<Arc<str>> {
    Parsed::by(path, |problems| {
        let source = text::read(bytes)?;
        check(&text::with_unix_line_ends(&source), problems)?;
        Ok(Some(source))
    })
}

/// Refuses a file with markers. In the code block of a text that speaks of conflicts they are more likely an
/// example, and get a warning.
pub(crate) fn check(text: &str, problems: &mut Vec<Problem>) -> Result<(), Problem> {
    if !text.contains("<<<<<<<") && !text.contains(">>>>>>>") {
        return Ok(());
    }
    let speaks_of_conflicts = text.to_lowercase().contains("conflict");
    let mut is_fenced = false;
    let mut example = None;
    for (line, number) in text.lines().zip(1..) {
        is_fenced ^= is_code_fence(line);
        if !is_marker(line.trim()) {
            continue;
        }
        // Git writes its markers at the margin.
        if !speaks_of_conflicts || !(is_fenced || line.starts_with([' ', '\t'])) {
            return Err(Problem::error(
                "merge-conflict",
                "the file holds the markers of an unfinished merge",
            )
            .line(number)
            .fix("Keep one side, and delete the lines of `<<<<<<<`, `=======` and `>>>>>>>`."));
        }
        example = example.or(Some(number));
    }
    problems.extend(example.map(|number| {
        Problem::warning("merge-conflict", "these markers of a merge were taken for an example")
            .line(number)
            .fix("If a merge left them here, keep one side and delete the markers.")
    }));
    Ok(())
}

fn is_marker(line: &str) -> bool {
    let Some(label) = line.strip_prefix("<<<<<<<").or_else(|| line.strip_prefix(">>>>>>>")) else {
        return false;
    };
    // Prompts ask for edits in blocks that borrow the markers.
    let is_edit_block = matches!(label.trim(), "SEARCH" | "REPLACE" | "ORIGINAL" | "UPDATED");
    label.starts_with(' ') && !is_edit_block
}
