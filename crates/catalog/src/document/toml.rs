//! Parses TOML into the same tree as YAML. The parser limits nesting by itself.

use std::ops::Range;

use toml_edit::{Document, Item, TableLike, TomlError, Value};

use super::{Kind, Mark, Node, Pair, Style};
use crate::problem::Problem;

pub(crate) fn parse(text: &str, first_line: u32) -> Result<Node, Problem> {
    let source =
        Source { text, first_line, breaks: text.match_indices('\n').map(|(offset, _)| offset).collect() };
    match Document::parse(text) {
        Ok(document) => Ok(source.table(document.as_table(), Mark { line: first_line, column: 0 })),
        Err(error) => {
            let invalid = |cause: &str| Problem::error("toml-syntax", format!("invalid TOML: {cause}"));
            Err(match unclosed(text, &error) {
                Some((offset, cause)) => invalid(cause).line(source.mark(Some(offset..offset)).line).fix("Close it."),
                None => invalid(error.message().trim()).line(source.mark(error.span()).line).fix(
                    "Write each key once, as `key = \"text\"` with straight quotes. For YAML, fence it with `---`.",
                ),
            })
        }
    }
}

/// The parser complains where it gives up, which may be many lines below the opening that is never closed.
fn unclosed(text: &str, error: &TomlError) -> Option<(usize, &'static str)> {
    let (before, after) = text.split_at_checked(error.span()?.start)?;
    if error.message().contains("multi-line") && after.trim().is_empty() {
        let quotes = if error.message().contains("literal") { "'''" } else { "\"\"\"" };
        return Some((before.rfind(quotes)?, "this text is not closed"));
    }
    let is_at_next_key = before.ends_with('\n') && after.starts_with(char::is_alphabetic);
    let opening = before.rfind('[').filter(|_| error.message().contains("array") && is_at_next_key)?;
    Some((opening, "this bracket is not closed"))
}

struct Source<'a> {
    text: &'a str,
    first_line: u32,
    breaks: Vec<usize>,
}

impl Source<'_> {
    fn mark(&self, span: Option<Range<usize>>) -> Mark {
        let offset = span.map_or(0, |span| span.start);
        Mark { line: self.first_line + self.breaks.partition_point(|end| *end < offset) as u32, column: 0 }
    }

    fn table(&self, table: &dyn TableLike, at: Mark) -> Node {
        let pairs = table.iter().map(|(name, item)| {
            let at = self.mark(table.key(name).and_then(|key| key.span()));
            Pair { key: Node::string(name, at), value: self.item(item, at) }
        });
        Node::new(Kind::Map(pairs.collect()), Style::Block, at)
    }

    fn item(&self, item: &Item, at: Mark) -> Node {
        match item {
            Item::None => Node::string("", at),
            Item::Value(value) => self.value(value),
            Item::Table(table) => self.table(table, at),
            Item::ArrayOfTables(tables) => Node::new(
                Kind::List(tables.iter().map(|table| self.table(table, at)).collect()),
                Style::Block,
                at,
            ),
        }
    }

    fn value(&self, value: &Value) -> Node {
        let at = self.mark(value.span());
        match value {
            Value::String(text) => Node::string(text.value(), at),
            Value::Array(items) => {
                Node::new(Kind::List(items.iter().map(|item| self.value(item)).collect()), Style::Block, at)
            }
            Value::InlineTable(table) => self.table(table, at),
            _ => {
                let written = value.span().and_then(|span| self.text.get(span)).unwrap_or_default();
                Node::new(Kind::Scalar(written.into()), Style::Plain, at)
            }
        }
    }
}
