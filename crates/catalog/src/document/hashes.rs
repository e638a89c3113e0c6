//! Restores text that YAML takes for a comment, as in `posts to #general`. A real comment has a space after its `#`, or
//! more than one before.

use std::collections::HashMap;

use super::{Kind, Node, Pair, Style};

/// The ends of lines that start like ` #word`, by line and column.
pub(crate) struct Hashes<'a>(HashMap<(u32, u32), &'a str>);

impl<'a> Hashes<'a> {
    pub fn of(text: &'a str) -> Self {
        let tails = text.lines().zip(1..).filter_map(|(line, number)| {
            let (before, tail) = line.split_at(line.find(" #")?);
            let is_word = tail[2..].starts_with(|c: char| !c.is_whitespace());
            is_word.then(|| ((number, before.chars().count() as u32), tail.trim_end()))
        });
        Self(tails.collect())
    }

    /// The value with the text after each such `#` put back, if there is any. `is_text` picks the keys to look under.
    pub fn restored(&self, node: &Node, is_text: fn(&str) -> bool) -> Option<Node> {
        let kind = match &node.kind {
            _ if node.alias || self.0.is_empty() => return None,
            Kind::Scalar(text) if node.style == Style::Plain && !text.is_empty() => {
                Kind::Scalar([&**text, self.0.get(&(node.end.line, node.end.column))?].concat().into())
            }
            Kind::Scalar(_) => return None,
            Kind::List(items) => Kind::List(replaced(items, |item| self.restored(item, is_text))?.into()),
            Kind::Map(pairs) => {
                let restore = |pair: &Pair| {
                    let value = is_text(pair.name()).then(|| self.restored(&pair.value, is_text))??;
                    Some(Pair { key: pair.key.clone(), value })
                };
                Kind::Map(replaced(pairs, restore)?.into())
            }
        };
        Some(Node { kind, ..node.clone() })
    }
}

/// `None` if nothing changes.
fn replaced<T: Clone>(items: &[T], change: impl Fn(&T) -> Option<T>) -> Option<Vec<T>> {
    let changes: Vec<_> = items.iter().map(change).collect();
    let is_changed = changes.iter().any(Option::is_some);
    is_changed.then(|| {
        changes.into_iter().zip(items).map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect()
    })
}
