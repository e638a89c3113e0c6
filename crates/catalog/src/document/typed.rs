//! Deserialises YAML into a serde type, for files with a fixed shape: the configuration and pipelines.

use std::path::Path;

use serde::de::DeserializeOwned;
use skillwire_protocol::Diagnostic;

use super::{Mark, Node, indent, yaml};
use crate::conflict;
use crate::problem::{Problem, suggestion};
use crate::text::{check_size, shortened, with_unix_line_ends};

/// Size, nesting and aliases are checked before any value is built. An empty file reads as `{}`.
pub fn from_yaml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, Box<Diagnostic>> {
    typed(text).map(|(value, _)| value).map_err(|problem| Box::new(problem.in_file(path)))
}

/// The value, and the tree that knows its lines.
pub(crate) fn typed<T: DeserializeOwned>(text: &str) -> Result<(T, Node), Problem> {
    check_size(text.len())?;
    let text = with_unix_line_ends(text);
    conflict::check(&text, &mut Vec::new())?;
    let tree = yaml::parse(&text, 1)?;
    if let Some(problem) = indent::first_lost(&tree) {
        return Err(problem);
    }
    if let Some(pair) = tree.repeated_key() {
        return Err(Problem::error("duplicate-key", format!("`{}` is given twice", pair.name()))
            .at(pair.key.start)
            .fix("Keep one of the two."));
    }
    let text = if tree.is_map() && tree.pairs().is_empty() { "{}" } else { &text };
    let value = match serde_yaml::Deserializer::from_str(text).next() {
        Some(document) => T::deserialize(document),
        None => serde_yaml::from_str(text),
    };
    Ok((value.map_err(|error| explain(&error))?, tree))
}

fn explain(error: &serde_yaml::Error) -> Problem {
    let mut message = error.to_string();
    let Some(location) = error.location() else { return describe(&message) };
    message = message.replacen(&format!(" at line {} column {}", location.line(), location.column()), "", 1);
    describe(&message)
        .at(Mark { line: location.line() as u32, column: location.column().saturating_sub(1) as u32 })
}

/// serde offers its errors only as text, such as ``web: unknown field `x`, expected one of `a`, `b` ``.
fn describe(message: &str) -> Problem {
    for (phrase, code, noun) in
        [("unknown field ", "unknown-key", "key"), ("unknown variant ", "invalid-value", "value")]
    {
        let Some((place, rest)) = message.split_once(phrase) else { continue };
        let mut names = rest.split('`').skip(1).step_by(2);
        let written = shortened(names.next().unwrap_or_default(), 80);
        let known: Vec<&str> = names.collect();
        let fix = suggestion(&written, known.iter().copied()).unwrap_or_else(|| match known.as_slice() {
            [] => "Remove it.".to_owned(),
            _ => format!("Use one of: {}.", known.join(", ")),
        });
        return Problem::error(code, format!("{place}unknown {noun} `{written}`")).fix(fix);
    }
    let (message, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let message = shortened(message, 300).replace("missing field", "missing key").replace("sequence", "list");
    let (expected, fix) = match expected {
        "" if message.contains("missing key") => {
            return Problem::error("missing-key", message).fix("Add it.");
        }
        "" if message.contains("number out of range") => {
            return Problem::error("invalid-value", message).fix("Put so long a number in quotes.");
        }
        "" => return Problem::error("invalid-value", message).fix("Correct the value."),
        "a sequence" => ("a list", "Write it in brackets, as in `[a, b]`."),
        "a string" => ("text", "Put the text in quotes."),
        "a boolean" => ("true or false", "Write `true` or `false`, without quotes."),
        "f32" | "f64" => ("a number", "Write digits and a decimal point, without quotes or a unit."),
        "u8" | "u16" | "u32" | "u64" | "usize" => {
            ("a whole number in range", "Write digits, without quotes or a unit.")
        }
        other if other == "a map" || other.starts_with("struct ") => {
            ("keys with values", "Write `key: value` lines, with a space after each colon.")
        }
        other => (other, "Correct the value."),
    };
    Problem::error("invalid-value", format!("{message}, expected {expected}")).fix(fix)
}
