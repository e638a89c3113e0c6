//! The syntax tree that YAML and TOML are both parsed into. It keeps scalars as written, duplicate keys and positions.

mod hashes;
pub(crate) mod indent;
mod locate;
mod padding;
pub(crate) mod toml;
mod typed;
pub(crate) mod yaml;

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

pub(crate) use self::hashes::Hashes;
pub use self::typed::from_yaml;
pub(crate) use self::typed::typed;

/// The length of the quoted YAML scalar that `text` begins with, quotes included.
pub(crate) fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let (_, quote) = bytes.next()?;
    while let Some((offset, byte)) = bytes.next() {
        let is_doubled = byte == b'\'' && bytes.peek().is_some_and(|(_, next)| *next == b'\'');
        let is_escape = if quote == b'"' { byte == b'\\' } else { is_doubled };
        if is_escape {
            bytes.next();
        } else if byte == quote {
            return Some(offset + 1);
        }
    }
    None
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Mark {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 0, in characters.
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    Quoted,
    /// A `|` or `>` scalar, or a collection with one entry a line.
    Block,
    /// A collection in brackets or braces.
    Flow,
}

/// Shared, so that an alias costs no copy.
#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Scalar(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Pair]>),
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub kind: Kind,
    pub style: Style,
    /// Written as `*name`. The marks are the alias's own.
    pub alias: bool,
    pub start: Mark,
    /// As the parser reports it: exact only for plain scalars and aliases. In flow style, the closing bracket.
    pub end: Mark,
}

#[derive(Debug, Clone)]
pub(crate) struct Pair {
    pub key: Node,
    pub value: Node,
}

impl Pair {
    pub fn name(&self) -> &str {
        self.key.scalar().unwrap_or_default()
    }
}

impl Node {
    pub fn new(kind: Kind, style: Style, start: Mark) -> Self {
        Self { kind, style, alias: false, start, end: start }
    }

    pub fn string(text: &str, start: Mark) -> Self {
        Self::new(Kind::Scalar(text.into()), Style::Quoted, start)
    }

    pub fn map(pairs: Vec<Pair>) -> Self {
        Self::new(Kind::Map(pairs.into()), Style::Block, Mark { line: 1, column: 0 })
    }

    pub fn scalar(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// A scalar that is not null, trimmed.
    pub fn text(&self) -> Option<&str> {
        self.scalar().filter(|_| !self.is_null()).map(str::trim)
    }

    pub fn is_null(&self) -> bool {
        self.style == Style::Plain && matches!(self.scalar(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    pub fn pairs(&self) -> &[Pair] {
        match &self.kind {
            Kind::Map(pairs) => pairs,
            _ => &[],
        }
    }

    /// A list's items. Any other value stands for a list of one, and null for an empty one.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ if self.is_null() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn pair(&self, name: &str) -> Option<&Pair> {
        self.pairs().iter().find(|pair| pair.name() == name)
    }

    /// Takes the spellings of YAML 1.1 too, quoted or not.
    pub fn flag(&self) -> Option<bool> {
        match self.text()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn has_alias(&self) -> bool {
        self.alias
            || match &self.kind {
                Kind::Scalar(_) => false,
                Kind::List(items) => items.iter().any(Node::has_alias),
                Kind::Map(pairs) => pairs.iter().any(|pair| pair.key.has_alias() || pair.value.has_alias()),
            }
    }

    /// The first duplicate key, at any depth.
    pub fn repeated_key(&self) -> Option<&Pair> {
        match &self.kind {
            Kind::Scalar(_) => None,
            Kind::List(items) => items.iter().find_map(Node::repeated_key),
            Kind::Map(pairs) => {
                let mut seen = HashSet::new();
                pairs.iter().find_map(|pair| {
                    if seen.insert(pair.name()) { pair.value.repeated_key() } else { Some(pair) }
                })
            }
        }
    }

    pub fn to_json(&self) -> Value {
        self.json(&|text| text.parse().ok())
    }

    /// As `to_json`, but a number that would lose its spelling (`1.10`) stays text.
    pub fn to_json_as_written(&self) -> Value {
        self.json(&|text| text.parse().ok().filter(|number: &serde_json::Number| number.to_string() == text))
    }

    fn json(&self, number: &dyn Fn(&str) -> Option<serde_json::Number>) -> Value {
        match &self.kind {
            Kind::List(items) => items.iter().map(|item| item.json(number)).collect(),
            Kind::Map(pairs) => pairs.iter().map(|pair| (pair.name(), pair.value.json(number))).collect(),
            Kind::Scalar(text) if self.style != Style::Plain => Value::from(&**text),
            Kind::Scalar(_) if self.is_null() => Value::Null,
            Kind::Scalar(text) => match &**text {
                "true" | "True" | "TRUE" => Value::Bool(true),
                "false" | "False" | "FALSE" => Value::Bool(false),
                text => number(text).map_or_else(|| Value::from(text), Value::Number),
            },
        }
    }
}
