//! Detects prose that has lost its indentation. It is still valid YAML: to a parser, `Tone: be brief` is one more key.

use super::{Kind, Node, Pair, Style};
use crate::problem::Problem;
use crate::text::shortened;

/// Whether the key reads like the start of a sentence, beside one that is written in lower case.
pub(crate) fn looks_like_prose(next: &Pair, beside: &Pair) -> bool {
    let name = next.name();
    let is_capitalised =
        name.starts_with(char::is_uppercase) && beside.name().starts_with(char::is_lowercase);
    next.key.style == Style::Plain && (name.contains(' ') || is_capitalised)
}

/// Written as `|` or `>`, with the text on the lines below.
pub(crate) fn is_block_text(value: &Node) -> bool {
    value.style == Style::Block && value.scalar().is_some()
}

pub(crate) fn lost_indent(line: &Pair, text: &Pair) -> Problem {
    let start = shortened(line.name(), 60);
    let key = text.name();
    Problem::error("lost-indent", format!("`{start}:` is not indented, so it is no part of `{key}`"))
        .at(line.key.start)
        .fix(format!("Indent it under `{key}`. If it is meant as a key, put its name in quotes."))
}

/// The first such line at any depth, for files whose maps take any key, such as a tool's arguments.
pub(super) fn first_lost(node: &Node) -> Option<Problem> {
    let is_lost = |pairs: &&[Pair]| {
        is_block_text(&pairs[0].value)
            // The columns of a table, as a tool may take them, all have such names.
            && pairs[0].name().starts_with(char::is_lowercase)
            && looks_like_prose(&pairs[1], &pairs[0])
            // So do variables and headers, but a sentence has more than one word.
            && pairs[1].value.text().is_some_and(|text| text.contains(' '))
    };
    let here = node.pairs().windows(2).find(is_lost).map(|pairs| lost_indent(&pairs[1], &pairs[0]));
    here.or_else(|| match &node.kind {
        Kind::Scalar(_) => None,
        Kind::List(items) => items.iter().find_map(first_lost),
        Kind::Map(pairs) => pairs.iter().find_map(|pair| first_lost(&pair.value)),
    })
}
