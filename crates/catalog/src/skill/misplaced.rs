//! Detects keys and text that are indented one level too much or too little, in a file that still parses.

use super::fields::with_hashes;
use crate::document::indent::{is_block_text, looks_like_prose, lost_indent};
use crate::document::{Node, Pair};
use crate::frontmatter::Syntax;
use crate::frontmatter::repair::key_of;
use crate::keys::{Key, same_name};
use crate::problem::Problem;

/// Keys that people capitalise, and that begin no instruction.
const METADATA: &[&str] = &[
    "author",
    "authors",
    "category",
    "compatibility",
    "dependencies",
    "homepage",
    "license",
    "maintainer",
    "metadata",
];

/// The keys with such mistakes corrected, or an error if the intent is unclear.
pub(super) fn settled(
    text: &str,
    tree: &Node,
    syntax: Syntax,
    problems: &mut Vec<Problem>,
) -> Result<Node, Problem> {
    if syntax == Syntax::Toml {
        return Ok(lift_out_of_tables(tree, problems));
    }
    check_indentation(tree, problems)?;
    Ok(with_hashes(text, tree, problems))
}

fn check_indentation(tree: &Node, problems: &mut Vec<Problem>) -> Result<(), Problem> {
    let pairs = tree.pairs();
    for (index, pair) in pairs.iter().enumerate() {
        let next = pairs.get(index + 1);
        match Key::of(pair.name()) {
            Some(Key::Instructions | Key::Rules) => check_text(pair, next)?,
            Some(Key::Description) => {
                check_swallowed_limit(pair)?;
                // The skill's own host loads such a file, and the description only helps to choose it.
                problems.extend(check_text(pair, next).err().map(Problem::into_warning));
            }
            Some(Key::Trigger) => check_parts(pair, next, &["pattern", "patterns", "auto", "exact"])?,
            Some(Key::Model) => check_parts(pair, next, &["provider"])?,
            _ => {}
        }
    }
    Ok(())
}

fn check_text(pair: &Pair, next: Option<&Pair>) -> Result<(), Problem> {
    let is_block = is_block_text(&pair.value);
    let is_blank = pair.value.is_null() || pair.value.text() == Some("");
    let is_stray = |next: &&Pair| {
        let is_key =
            Key::of(next.name()).is_some() || METADATA.iter().any(|name| same_name(name, next.name()));
        (is_block || is_blank) && looks_like_prose(next, pair) && !is_key
    };
    if let Some(line) = next.filter(is_stray) {
        return Err(lost_indent(line, pair));
    }
    if is_block && is_blank {
        return Err(Problem::error("lost-indent", format!("no indented text follows `{}`", pair.name()))
            .at(pair.key.start)
            .fix("Indent the text under it, or remove the key."));
    }
    Ok(())
}

/// The parts of a map that have slipped out of it would be unknown keys, and have no effect.
fn check_parts(pair: &Pair, next: Option<&Pair>, parts: &[&str]) -> Result<(), Problem> {
    let takes_parts = pair.value.is_null() || pair.value.is_map();
    match next.filter(|next| takes_parts && parts.iter().any(|part| same_name(part, next.name()))) {
        Some(part) => Err(lost_indent(part, pair)),
        None => Ok(()),
    }
}

fn check_swallowed_limit(pair: &Pair) -> Result<(), Problem> {
    let text = pair.value.scalar().filter(|_| is_block_text(&pair.value)).unwrap_or_default();
    let mut names = text.lines().filter_map(|line| Some(key_of(line.trim_start())?.0));
    let is_limit =
        |name: &&str| !name.contains(' ') && Key::of(name).is_some_and(Key::is_unmistakable_policy);
    let Some(name) = names.find(is_limit) else { return Ok(()) };
    Err(Problem::error(
        "unreadable-policy",
        format!("`{name}` is inside `{}`, where it limits nothing", pair.name()),
    )
    .at(pair.key.start)
    .fix(format!("Start `{name}` at the margin.")))
}

/// In TOML, every key below a `[table]` line lands in that table. Gives the tree with the skill's own keys lifted out.
fn lift_out_of_tables(tree: &Node, problems: &mut Vec<Problem>) -> Node {
    let mut pairs = tree.pairs().to_vec();
    let is_given = |key: Key| tree.pairs().iter().any(|pair| Key::of(pair.name()) == Some(key));
    let missing: Vec<Key> =
        [Key::Description, Key::Instructions, Key::Rules, Key::Trigger, Key::Triggers, Key::Examples]
            .into_iter()
            .filter(|key| !is_given(*key))
            .collect();
    for table in tree.pairs() {
        let of_table = Key::of(table.name());
        for pair in table.value.pairs() {
            let is_lifted = Key::of(pair.name()).is_some_and(|key| match of_table {
                // `Fields` lifts the limits and triggers out of this one, in any syntax.
                Some(Key::Requires) => {
                    (missing.contains(&key) && key != Key::Triggers)
                        || matches!(key, Key::Model | Key::Temperature | Key::MaxTokens | Key::OutputFormat)
                }
                Some(Key::ToolPolicy | Key::Tools) => false,
                _ => key.is_unmistakable_policy() || (missing.contains(&key) && key != Key::Description),
            });
            if is_lifted {
                problems.push(read_as_own(pair, table));
                pairs.push(pair.clone());
            }
        }
    }
    Node::map(pairs)
}

pub(super) fn read_as_own(pair: &Pair, table: &Pair) -> Problem {
    let message =
        format!("`{}` is inside `{}`, and was read as a key of the skill", pair.name(), table.name());
    Problem::warning("misplaced-key", message)
        .at(pair.key.start)
        .fix(format!("Move it above `{}`.", table.name()))
}
