//! Markdown files with YAML or TOML frontmatter.

pub(crate) mod repair;
mod split;

pub use self::split::has_frontmatter;
pub(crate) use self::split::{Head, Parts, Syntax, has_fence, split};
use crate::document::{Node, toml, yaml};
use crate::keys::{Key, MAX_KEYS};
use crate::problem::Problem;
use crate::text::{line_at, shortened};

const MAX_SUMMARY_CHARACTERS: usize = 300;

/// The frontmatter's keys. YAML that is invalid but plain to a reader is repaired, with a warning.
pub(crate) fn keys(text: &str, head: &Head, problems: &mut Vec<Problem>) -> Result<Node, Problem> {
    let first_line = line_at(text, head.range.start);
    let text = &text[head.range.clone()];
    if head.syntax == Syntax::Toml {
        return toml::parse(text, first_line);
    }
    match yaml::parse(text, first_line) {
        Ok(tree) if tree.is_map() => Ok(tree),
        Err(problem) if problem.code != "yaml-syntax" || text.contains('\0') => Err(problem),
        _ => repair::read(text, first_line, problems),
    }
}

/// The keys of a file, which may have no frontmatter or two. A second one is taken out of the body.
pub(crate) fn all_keys(text: &str, parts: &mut Parts, problems: &mut Vec<Problem>) -> Result<Node, Problem> {
    let mut tree = match &parts.head {
        Some(head) => keys(text, head, problems)?,
        None => Node::map(Vec::new()),
    };
    if let Some(second) = parts.take_second_head(text, problems) {
        let written: Vec<Key> =
            tree.pairs().iter().filter_map(|pair| Key::of(pair.name())).take(MAX_KEYS).collect();
        // The name that the skill is known by stays that of its folder or first frontmatter.
        let counts = |key: Key| key.adds_up() || (key != Key::Name && !written.contains(&key));
        let more = keys(text, &second, problems)?;
        let more = more.pairs().iter().filter(|pair| Key::meant_by(pair.name()).is_some_and(counts));
        tree = Node::map(tree.pairs().iter().chain(more).cloned().collect());
    }
    parts.check_for_stray_policy(text)?;
    Ok(tree)
}

/// The first paragraph of prose, or else the first heading, for a file with no description.
pub(crate) fn summary(body: &str) -> String {
    let mut heading = None;
    let mut paragraph = Vec::new();
    for (_, line) in outside_code(body) {
        let line = line.trim().trim_start_matches("> ");
        let is_markup =
            line.starts_with(['#', '<', '|']) || line.starts_with("![") || line.starts_with("[![");
        if !is_markup && line.contains(char::is_alphanumeric) {
            paragraph.push(line);
        } else if line.starts_with("===") {
            heading = heading.or(paragraph.pop());
        } else if !paragraph.is_empty() {
            break;
        } else if line.starts_with('#') {
            heading = heading.or(Some(line.trim_start_matches('#').trim()));
        }
    }
    let text =
        if paragraph.is_empty() { heading.unwrap_or_default().to_owned() } else { paragraph.join(" ") };
    shortened(&text, MAX_SUMMARY_CHARACTERS)
}

/// Lines with their byte offsets, and without their line ends.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split_inclusive('\n').scan(0, |next, line| {
        let offset = std::mem::replace(next, *next + line.len());
        Some((offset, line.trim_end_matches('\n')))
    })
}

pub(crate) fn is_code_fence(line: &str) -> bool {
    line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~")
}

/// As `lines`, with those of fenced code left blank.
fn outside_code(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).scan(false, |in_code, (offset, line)| {
        let is_fence = is_code_fence(line);
        *in_code ^= is_fence;
        Some((offset, if is_fence || *in_code { "" } else { line }))
    })
}
