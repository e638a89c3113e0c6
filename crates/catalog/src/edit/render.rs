//! New YAML text, in the style that a person would write it.

use serde_json::Value;

/// A list or a stage that is no longer than this stays on one line.
const MAX_INLINE_CHARACTERS: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Renderer {
    /// Text of several lines may be written below a `|`.
    pub block_scalars: bool,
    /// A short map in a list may be written in braces.
    pub inline_items: bool,
}

impl Renderer {
    /// `key: value` or `- value`, whose first character stands at `column`.
    pub fn entry(self, key: Option<&str>, value: &Value, column: usize) -> String {
        let head = key.map_or("-".to_owned(), |key| format!("{}:", string(key, false)));
        head + &self.value(value, column, key.is_none())
    }

    /// What follows the colon or the dash.
    pub fn value(self, value: &Value, column: usize, is_item: bool) -> String {
        let margin = format!("\n{}", " ".repeat(column + 2));
        match value {
            Value::String(text) if self.block_scalars && suits_a_block(text) => {
                let header = if text.ends_with('\n') { " |" } else { " |-" };
                text.lines().fold(header.to_owned(), |block, line| {
                    block + if line.is_empty() { "\n" } else { &margin } + line
                })
            }
            Value::String(text) => format!(" {}", string(text, false)),
            _ if self.suits_one_line(value, is_item) => format!(" {}", flow(value)),
            _ => format!("{}{}", if is_item { " " } else { &margin }, self.block(value, column + 2)),
        }
    }

    /// A collection with one entry a line. The first line is not indented.
    pub fn block(self, value: &Value, column: usize) -> String {
        let entries: Vec<String> =
            entries(value).map(|(key, value)| self.entry(key, value, column)).collect();
        if entries.is_empty() { flow(value) } else { entries.join(&format!("\n{}", " ".repeat(column))) }
    }

    fn suits_one_line(self, value: &Value, is_item: bool) -> bool {
        let is_word =
            |item: &Value| !is_collection(item) && !item.as_str().is_some_and(|text| text.contains(' '));
        let is_short = || {
            let text = flow(value);
            text.chars().count() <= MAX_INLINE_CHARACTERS && !text.contains("\\n")
        };
        match value {
            Value::Array(items) => items.iter().all(is_word) && is_short(),
            Value::Object(fields) => fields.is_empty() || is_item && self.inline_items && is_short(),
            _ => true,
        }
    }
}

fn is_collection(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

/// A map's keys and values, or a list's items.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| (Some(key.as_str()), value));
    fields.chain(value.as_array().into_iter().flatten().map(|item| (None, item)))
}

pub(super) fn flow_entry(key: Option<&str>, value: &Value) -> String {
    key.map(|key| format!("{}: ", string(key, true))).unwrap_or_default() + &flow(value)
}

pub(super) fn flow(value: &Value) -> String {
    let inner = || entries(value).map(|(key, value)| flow_entry(key, value)).collect::<Vec<_>>().join(", ");
    match value {
        Value::String(text) => string(text, true),
        Value::Array(_) => format!("[{}]", inner()),
        Value::Object(fields) if !fields.is_empty() => format!("{{ {} }}", inner()),
        other => {
            let text = other.to_string();
            text.strip_suffix(".0").unwrap_or(&text).to_owned()
        }
    }
}

/// Quotes whatever some version of YAML could take for anything but this text.
fn string(text: &str, in_flow: bool) -> String {
    const WORDS: [&str; 7] = ["true", "false", "null", "yes", "no", "on", "off"];
    let is_safe =
        |c: char| c.is_alphanumeric() || " _-./@+=()*'!".contains(c) || !in_flow && ",:?;\"".contains(c);
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && text.chars().all(is_safe)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain { text.to_owned() } else { quoted(text) }
}

pub(super) fn quoted(text: &str) -> String {
    let escaped = |c: char| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    Value::from(text).to_string().chars().map(escaped).collect()
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    text.contains('\n')
        && !body.is_empty()
        && body.trim() == body
        && !body.chars().any(|c| c != '\n' && needs_escape(c))
}
