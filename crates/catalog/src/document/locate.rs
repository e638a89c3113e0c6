//! Finds the line that caused a YAML error. A parser reads on past a missing colon or a lost indent, and
//! complains only where the text stops making sense.

use saphyr_parser::{ScanError, Span};

use super::Style;
use crate::keys::Key;
use crate::text::shortened;

pub(super) struct Slip {
    /// Counted from 0.
    pub line: usize,
    pub cause: String,
    pub fix: &'static str,
}

/// `last` is the last scalar that the parser gave before it complained.
pub(super) fn slip(text: &str, error: &ScanError, last: Option<(Style, Span)>) -> Option<Slip> {
    let lines: Vec<&str> = text.lines().take(error.marker().line()).collect();
    let begins_line = |line: usize, column: usize| {
        lines.get(line).is_some_and(|line| line.chars().take(column).all(|c| matches!(c, ' ' | '-')))
    };
    let follows_block = last.is_some_and(|(style, _)| style == Style::Block);
    let unread = last.map_or(0, |(_, Span { end, .. })| {
        let line = end.line().saturating_sub(1);
        if begins_line(line, end.col()) { line } else { line + 1 }
    });
    let mut rest = lines.iter().copied().enumerate().skip(unread).filter(|(_, line)| !line.trim().is_empty());

    if error.info().contains("mapping values") {
        // The key without a colon and the next key were read as one text.
        let (_, Span { start, .. }) = last.filter(|(style, _)| *style == Style::Plain)?;
        let line = start.line().checked_sub(1)?;
        let is_above = start.line() < error.marker().line() && begins_line(line, start.col());
        is_above.then(|| missing_colon(line, lines[line]))?
    } else if error.info().contains("simple key") {
        let (line, written) = rest.find(|(_, line)| is_bare_text(line))?;
        let is_known = Key::of(first_word(written)).is_some();
        Some(match missing_colon(line, written) {
            Some(slip) if is_known || !follows_block => slip,
            _ if follows_block => lost_indent(line),
            _ => Slip {
                line,
                cause: "the line is neither `key: value` nor an item of a list".into(),
                fix: "Put a colon after its key or a `- ` before it, or indent it under the text that it continues.",
            },
        })
    } else if error.info().contains("did not find expected key") && follows_block {
        // A heading that has lost its indentation is a comment, and ends the text.
        let margin = |line: &str| line.len() - line.trim_start().len();
        let complained_of = *lines.last()?;
        let (line, _) = rest
            .find(|(_, line)| !line.trim_start().starts_with('#') || margin(line) < margin(complained_of))?;
        Some(lost_indent(line))
    } else {
        None
    }
}

fn is_bare_text(line: &str) -> bool {
    let line = line.trim();
    !(line.starts_with('#') || line.starts_with("- ") || line.ends_with(':'))
        && line.split_once(": ").is_none_or(|(before, _)| before.contains(['"', '\'', '[', '{']))
}

fn first_word(line: &str) -> &str {
    line.trim_start_matches([' ', '-']).split([' ', '\t', '=', ';']).next().unwrap_or_default()
}

/// `None` unless the line begins as a key does.
fn missing_colon(line: usize, written: &str) -> Option<Slip> {
    let word = first_word(written);
    let is_key = !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c));
    (is_key || Key::of(word).is_some()).then(|| Slip {
        line,
        cause: format!("no colon follows `{}`", shortened(word, 60)),
        fix: "Write the line as `key: value`.",
    })
}

fn lost_indent(line: usize) -> Slip {
    Slip {
        line,
        cause: "the line is not indented enough to belong to the text above it".into(),
        fix: "Indent every line of the text alike, and further than its key. If this line is a key, give it a colon.",
    }
}
