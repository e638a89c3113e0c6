//! Reads frontmatter that is not valid YAML one key at a time, as a person would.
//!
//! Only text is ever repaired. Whatever might be a limit on the skill is read as written, or refused.

use std::ops::Range;

use super::lines;
use crate::document::{Mark, Node, Pair, yaml};
use crate::keys::{Key, MAX_KEYS};
use crate::problem::Problem;

const MIN_SENTENCE_BYTES: usize = 40;
const MAX_KEY_BYTES: usize = 64;
/// With more words after it, an ordinary word such as `model` begins a line of prose.
const MAX_WORDS_AFTER_KEY: usize = 4;

/// A top-level key with the lines that belong to it.
pub(crate) struct Section<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
    /// Where the text after the colon begins.
    value: usize,
    line: u32,
}

/// The key that a line begins with, and the rest of the line.
pub(crate) fn key_of(line: &str) -> Option<(&str, &str)> {
    let (written, rest) = line.split_once([':', '：'])?;
    let name = written.trim_end().trim_matches(['"', '\'']);
    let is_name = name.len() <= MAX_KEY_BYTES
        && name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c));
    let is_spaced =
        line[written.len()..].starts_with(':') && (rest.is_empty() || rest.starts_with([' ', '\t']));
    (is_name && (is_spaced || Key::meant_by(name).is_some())).then_some((name, rest))
}

pub(crate) fn sections(text: &str, first_line: u32) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    let mut open_quote = None;
    for ((offset, line), number) in lines(text).zip(first_line..) {
        let end = text.len().min(offset + line.len() + 1);
        let key = key_of(line).filter(|(name, _)| open_quote.is_none() || is_written_key(name));
        if let Some((name, rest)) = key {
            sections.push(Section {
                name,
                range: offset..end,
                value: offset + line.len() - rest.len(),
                line: number,
            });
            let rest = rest.trim();
            open_quote = rest.chars().next().filter(|c| "\"'".contains(*c) && !rest[1..].contains(*c));
        } else if let Some(section) = sections.last_mut() {
            section.range.end = end;
            open_quote = open_quote.filter(|quote| !line.trim_end().ends_with(*quote));
        }
    }
    sections
}

/// Whether this is a key, and not the start of a sentence such as "Use when:".
fn is_written_key(name: &str) -> bool {
    name.starts_with(char::is_lowercase) && !name.contains(' ')
        || Key::meant_by(name).is_some_and(Key::is_unmistakable_policy)
}

pub(super) fn read(text: &str, first_line: u32, problems: &mut Vec<Problem>) -> Result<Node, Problem> {
    let sections = sections(text, first_line);
    let above = &text[..sections.first().map_or(text.len(), |section| section.range.start)];
    let stray =
        above.lines().position(|line| !(line.trim().is_empty() || line.trim_start().starts_with('#')));
    if stray.is_some() || sections.len() > MAX_KEYS {
        yaml::parse(text, first_line)?;
        return Err(Problem::error("yaml-syntax", "the frontmatter is not a set of `key: value` lines")
            .line(first_line + stray.unwrap_or(0) as u32)
            .fix("Keep only keys between the two lines of `---`, and the instructions below them."));
    }
    let mut pairs = Vec::new();
    for section in &sections {
        let error = match single_pair(&text[section.range.clone()], section.line) {
            Ok(pair) => {
                pairs.push(pair);
                continue;
            }
            Err(error) if error.code == "yaml-syntax" => error,
            Err(error) => return Err(error),
        };
        let value = repaired(section, &text[section.value..section.range.end], error)?;
        pairs.push(Pair { key: Node::string(section.name, Mark { line: section.line, column: 0 }), value });
        problems.push(
            Problem::warning(
                "repaired",
                format!("`{}` is not valid YAML, and was read as written", section.name),
            )
            .line(section.line)
            .fix("Put a space after the colon and text in quotes, and indent further lines with spaces."),
        );
    }
    Ok(Node::map(pairs))
}

fn single_pair(text: &str, line: u32) -> Result<Pair, Problem> {
    match yaml::parse(text, line)?.pairs() {
        // Each key is parsed apart, so each would get a whole budget for its aliases.
        [pair] if !pair.value.has_alias() => Ok(pair.clone()),
        _ => Err(Problem::error("yaml-syntax", "invalid YAML: the key or the lines below it cannot be read")
            .line(line)
            .fix("Write `key: value`, and indent the lines that belong to it.")),
    }
}

fn repaired(section: &Section, value: &str, error: Problem) -> Result<Node, Problem> {
    let key = Key::meant_by(section.name);
    let is_policy = key.is_some_and(Key::is_policy);
    if !is_policy {
        check_nothing_is_swallowed(section, value)?;
    }
    let (first, rest) = value.split_once('\n').unwrap_or((value, ""));
    let indented: String = rest.lines().map(reindented).collect();
    let reread =
        single_pair(&format!("key: {}\n{indented}", first.trim_start()), section.line).map(|pair| pair.value);
    // A value that stood on the key's line ends at a `#`, and prose with a colon would become a map.
    let is_prose = key == Some(Key::Description) && !first.trim_start().starts_with(['"', '\'', '|', '>']);
    if let Some(value) = reread.ok().filter(|_| !is_prose) {
        return Ok(value);
    }
    let content: Vec<&str> = value.lines().filter(|line| !line.starts_with('#')).map(str::trim).collect();
    let text = content.join("\n");
    let text = text.trim();
    let is_one_line_of_tools = matches!(key, Some(Key::Tools | Key::AllowedTools | Key::DisallowedTools))
        && text == first.trim()
        && !text.starts_with(['{', '&', '!', '|', '>'])
        && !text.contains(" #");
    let is_sentence = !text.contains('\n') && text.len() >= MIN_SENTENCE_BYTES;
    let is_readable = match key {
        Some(Key::ArgumentHint) => true,
        // Scripts that shorten descriptions cut the closing quote off.
        Some(Key::Description) if is_sentence && text.starts_with(['"', '\'']) => true,
        Some(Key::Name | Key::Model) => !text.contains('\n') && !is_unclosed(text),
        _ => (!is_policy || is_one_line_of_tools) && !is_unclosed(text),
    };
    if !is_readable {
        return Err(error);
    }
    Ok(Node::string(&as_prose(text), Mark { line: section.line, column: 0 }))
}

/// Moves a line in from the margin, with spaces for its tabs and no-break spaces.
fn reindented(line: &str) -> String {
    let content = line.trim_start();
    let width: usize =
        line[..line.len() - content.len()].chars().map(|c| if c == '\t' { 2 } else { 1 }).sum();
    let margin = if line.starts_with('#') { 0 } else { width + 2 };
    format!("{}{content}\n", " ".repeat(margin))
}

/// An unclosed quote or bracket means an unfinished edit, so it is an error and is not repaired.
fn is_unclosed(text: &str) -> bool {
    [('[', ']'), ('{', '}'), ('"', '"'), ('\'', '\'')]
        .iter()
        .any(|(open, close)| text.strip_prefix(*open).is_some_and(|rest| !rest.contains(*close)))
}

/// Folds lines as YAML would, and drops the quotes or the `|` that were meant to hold the text.
fn as_prose(text: &str) -> String {
    let (header, rest) = text.split_once(['\n', ' ']).unwrap_or((text, ""));
    let text = match header.trim_matches(['"', '\'']) {
        "|" | "|-" | "|+" => return rest.to_owned(),
        ">" | ">-" | ">+" => rest,
        _ => text,
    };
    let folded =
        text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n");
    for (quote, escaped) in [("\"", "\\\""), ("'", "''")] {
        let inner = folded.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        // In `"a" or "b"` the outer quotes are not a pair: the first inner quote closes a phrase, and the last opens one.
        let closes_phrase = |inner: &str| {
            inner.split_once(quote).is_some_and(|(before, after)| {
                before.ends_with(|c: char| c.is_alphanumeric() || "]>".contains(c))
                    && after.starts_with([' ', ','])
                    && after.rsplit_once(quote).is_some_and(|(before_last, _)| before_last.ends_with(' '))
            })
        };
        if let Some(inner) = inner.filter(|inner| !closes_phrase(inner)) {
            return inner.replace(escaped, quote);
        }
        if let Some(unclosed) = folded.strip_prefix(quote).filter(|rest| !rest.contains(quote)) {
            return unclosed.to_owned();
        }
    }
    folded
}

/// Refuses a repair that would turn a limit, or the start of the body, into part of some text.
fn check_nothing_is_swallowed(section: &Section, value: &str) -> Result<(), Problem> {
    let mut below_heading = false;
    let mut previous = "-";
    for (line, number) in value.lines().zip(section.line..) {
        if let Some(name) = policy_key_in(line.trim(), number > section.line) {
            let message =
                format!("`{name}` has run into the value of `{}`, where it limits nothing", section.name);
            return Err(Problem::error("unreadable-policy", message)
                .line(number)
                .fix(format!("Start `{name}` on a line of its own, with no indentation.")));
        }
        if let Some(name) = key_without_colon(line).filter(|_| number > section.line) {
            return Err(Problem::error("yaml-syntax", format!("invalid YAML: no colon follows `{name}`"))
                .line(number)
                .fix(format!("Write `{name}:`, or indent the line if it goes on with `{}`.", section.name)));
        }
        if below_heading && line.starts_with(|c: char| !c.is_whitespace() && c != '#') {
            return Err(Problem::error(
                "unclosed-frontmatter",
                "the instructions begin inside the frontmatter",
            )
            .line(number)
            .fix("Add a line of `---` after the last key."));
        }
        below_heading |= previous.is_empty() && number > section.line + 1 && line.starts_with('#');
        previous = line;
    }
    Ok(())
}

/// The known key that a line at the margin begins with, unless that is only the first word of wrapped prose.
fn key_without_colon(line: &str) -> Option<&str> {
    let word = line.split([' ', '\t', '=', ';']).next()?;
    let is_written_so = word.starts_with(char::is_lowercase) && word.ends_with(char::is_alphabetic);
    let key = Key::meant_by(word).filter(|_| is_written_so)?;
    let is_prose = line.split_whitespace().count() > MAX_WORDS_AFTER_KEY + 1
        && !word.contains(['-', '_'])
        && key != Key::Description
        && !line[word.len()..].trim_start().starts_with(['[', '"', '=']);
    (!is_prose).then_some(word)
}

fn policy_key_in(line: &str, starts_line: bool) -> Option<&str> {
    line.match_indices([':', '=', '：']).find_map(|(colon, _)| {
        let before = line[..colon].trim_end_matches(['"', '\'', ' ']);
        let length = before
            .bytes()
            .rev()
            .take_while(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte))
            .count();
        let (lead, name) = before.split_at(before.len() - length);
        // "Uses these tools: a, b" is prose. A key starts its line, or is glued to the end of a sentence.
        let stands_alone = if lead.is_empty() { starts_line } else { !lead.ends_with([' ', '/', '(']) };
        let is_policy = match name {
            "tools" | "requires" | "model" => stands_alone,
            _ => Key::meant_by(name).is_some_and(Key::is_unmistakable_policy),
        };
        is_policy.then_some(name)
    })
}
