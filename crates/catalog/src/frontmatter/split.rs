//! Finds where the frontmatter and the body are.

use std::ops::Range;

use super::repair::key_of;
use super::{is_code_fence, lines, outside_code};
use crate::keys::Key;
use crate::problem::Problem;
use crate::text::line_at;

/// How far down frontmatter is looked for when a title or a licence comment stands above it.
const MAX_PREAMBLE_LINES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Yaml,
    Toml,
}

#[derive(Debug, Clone)]
pub(crate) struct Head {
    pub syntax: Syntax,
    /// Whole lines, without the fences.
    pub range: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Parts {
    pub head: Option<Head>,
    pub body: Range<usize>,
}

/// `text` has Unix line ends.
pub(crate) fn split(text: &str, problems: &mut Vec<Problem>) -> Result<Parts, Problem> {
    let Some((start, first)) = lines(text).find(|(_, line)| !bare(line).is_empty()) else {
        return Ok(Parts { head: None, body: 0..0 });
    };
    let mut irregular = |message: &str, fix: &str| {
        problems.push(Problem::warning("misplaced-frontmatter", message).line(line_at(text, start)).fix(fix));
    };
    let second = after_line(text, start);
    let parts = if fence(first).is_some() {
        fenced(text, start)?
    } else if let Some(parts) = in_code_fence(text, first, second)? {
        irregular("the frontmatter is inside a code fence", "Remove the lines of backticks.");
        parts
    } else if let Some(keys) =
        first.strip_prefix("---").map(str::trim_start).filter(|keys| names_the_skill(keys))
    {
        irregular("the first key is on the line of the opening `---`", "Start it on a line of its own.");
        let parts =
            up_to(text, start + first.len() - keys.len(), Syntax::Yaml, |line| line.trim_end() == "---");
        parts.filter(|_| !keys.contains("---")).ok_or_else(|| {
            Problem::error("unclosed-frontmatter", "the frontmatter has lost its line breaks")
                .line(line_at(text, start))
                .fix("Put each `---` and each key on a line of its own.")
        })?
    } else if names_the_skill(first) && first.starts_with(char::is_lowercase) {
        irregular("the frontmatter has no opening `---`", "Put a line of `---` above and below the keys.");
        up_to(text, start, Syntax::Yaml, |line| line.trim().is_empty() || line.trim_end() == "---").unwrap_or(
            Parts { head: Some(Head { syntax: Syntax::Yaml, range: start..text.len() }), body: 0..0 },
        )
    } else if let Some(opening) = below_preamble(text) {
        irregular(
            "the text above the frontmatter is ignored",
            "Move the frontmatter to the top of the file.",
        );
        fenced(text, opening)?
    } else {
        Parts { head: None, body: 0..text.len() }
    };
    Ok(Parts { body: trimmed(text, parts.body), ..parts })
}

impl Parts {
    pub fn syntax(&self) -> Syntax {
        self.head.as_ref().map_or(Syntax::Yaml, |head| head.syntax)
    }

    /// Importers put frontmatter of their own on top of the author's. Takes the author's out of the body.
    pub fn take_second_head(&mut self, text: &str, problems: &mut Vec<Problem>) -> Option<Head> {
        let mut opening = lines(&text[self.body.clone()]).map(|(_, line)| line);
        if fence(opening.next()?).is_none() || !names_the_skill(opening.next()?) {
            return None;
        }
        let second = fenced(&text[..self.body.end], self.body.start).ok()?;
        problems.push(
            Problem::warning(
                "misplaced-frontmatter",
                "this is a second frontmatter. Where the two disagree, the first holds",
            )
            .line(line_at(text, self.body.start))
            .fix("Merge the two."),
        );
        self.body = trimmed(text, second.body);
        second.head
    }

    /// Refuses a limit on tools that stands just below the frontmatter, or in a file where none was found.
    pub fn check_for_stray_policy(&self, text: &str) -> Result<(), Problem> {
        let stray = outside_code(&text[self.body.clone()])
            .take_while(|(_, line)| self.head.is_none() || !(line.trim().is_empty() || line.starts_with('#')))
            .find_map(|(offset, line)| {
                let name = line.split_once([':', '='])?.0.trim();
                let is_key = name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
                    && name.starts_with(char::is_alphabetic);
                (is_key && (name == "tools" || Key::of(name)?.is_unmistakable_policy()))
                    .then_some((offset, name))
            });
        let Some((offset, name)) = stray else { return Ok(()) };
        Err(Problem::error(
            "unreadable-policy",
            format!("`{name}` stands outside the frontmatter, where it limits nothing"),
        )
        .line(line_at(text, self.body.start + offset))
        .fix("Move it between two lines of `---` at the top of the file."))
    }
}

/// Whether the text starts with frontmatter. A YAML document may start with `---` too, but has no second one.
pub fn has_frontmatter(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !bare(line).is_empty());
    match lines.next().and_then(fence) {
        Some(Syntax::Yaml) => lines.any(|line| line.trim_end() == "---"),
        syntax => syntax.is_some(),
    }
}

/// Whether any line could open or close frontmatter.
pub(crate) fn has_fence(text: &str) -> bool {
    text.lines().any(|line| fence(line).is_some())
}

/// A line without the spaces and invisible characters that pasting leaves around it.
fn bare(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

fn fence(line: &str) -> Option<Syntax> {
    match bare(line) {
        "+++" => Some(Syntax::Toml),
        "---" | "----" | "---yaml" => Some(Syntax::Yaml),
        _ => None,
    }
}

fn names_the_skill(line: &str) -> bool {
    matches!(key_of(line).and_then(|(name, _)| Key::of(name)), Some(Key::Name | Key::Description))
}

fn after_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |end| offset + end + 1)
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let part = text[range.clone()].trim_end();
    let first = lines(part).find(|(_, line)| !line.trim().is_empty()).map_or(0, |(offset, _)| offset);
    range.start + first..range.start + part.len()
}

/// Frontmatter from `start` up to the first line that closes it.
fn up_to(text: &str, start: usize, syntax: Syntax, closes: impl Fn(&str) -> bool) -> Option<Parts> {
    let end = start + lines(&text[start..]).find(|(_, line)| closes(line))?.0;
    Some(Parts { head: Some(Head { syntax, range: start..end }), body: after_line(text, end)..text.len() })
}

fn fenced(text: &str, opening: usize) -> Result<Parts, Problem> {
    let start = after_line(text, opening);
    let written = bare(&text[opening..start]);
    let (syntax, closing) = if written == "+++" { (Syntax::Toml, "+++") } else { (Syntax::Yaml, "---") };
    let closes = |line: &str| {
        let line = line.trim_end();
        line == closing || line == written || (syntax == Syntax::Yaml && line == "...")
    };
    // An indented fence may be text in a block scalar, so it counts only when there is no other.
    up_to(text, start, syntax, closes)
        .or_else(|| up_to(text, start, syntax, |line| fence(line) == Some(syntax)))
        .ok_or_else(|| {
            Problem::error("unclosed-frontmatter", format!("the frontmatter has no closing `{closing}`"))
                .line(line_at(text, opening))
                .fix(format!("Add a line of `{closing}` after the last key."))
        })
}

/// A file pasted from a chat has a code fence around all of it, or around its frontmatter.
fn in_code_fence(text: &str, first: &str, second: usize) -> Result<Option<Parts>, Problem> {
    let inner = lines(&text[second..]).find(|(_, line)| !line.trim().is_empty());
    let Some((offset, line)) = inner.filter(|_| is_code_fence(first)) else { return Ok(None) };
    if fence(line).is_none() {
        let closes = |line: &str| line.starts_with("```") || line.trim_end() == "---";
        return Ok(up_to(text, second, Syntax::Yaml, closes).filter(|_| names_the_skill(line)));
    }
    let parts = fenced(text, second + offset)?;
    let mut body = trimmed(text, parts.body);
    let is_closing = |line: &str| is_code_fence(line) && line.trim().trim_matches(['`', '~']).is_empty();
    let mut rest = lines(&text[body.clone()]);
    match (rest.clone().last(), rest.next()) {
        (_, Some((_, line))) if is_closing(line) => body.start += line.len(),
        (Some((offset, line)), _) if is_closing(line) => body.end = body.start + offset,
        _ => {}
    }
    Ok(Some(Parts { body, ..parts }))
}

/// A fence with only a title or comments above it, and the skill's name or description right below it.
fn below_preamble(text: &str) -> Option<usize> {
    let mut in_comment = false;
    for (offset, line) in lines(text).take(MAX_PREAMBLE_LINES) {
        if !in_comment && fence(line).is_some() {
            let next = lines(&text[after_line(text, offset)..]).find(|(_, line)| !line.trim().is_empty())?.1;
            return (names_the_skill(next) || next.starts_with("name =")).then_some(offset);
        }
        in_comment |= line.trim_start().starts_with("<!--");
        if !(in_comment || line.trim().is_empty() || line.starts_with('#') || line.starts_with("//")) {
            return None;
        }
        in_comment &= !line.contains("-->");
    }
    None
}
