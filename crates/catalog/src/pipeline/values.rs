//! Reading a stage's output: as JSON, against a condition, or as a list of items.

use serde_json::Value;
use skillwire_protocol::{Condition, ForEach};

use super::MAX_ITEMS;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("the text is not JSON ({0}); give the stage that wrote it a `schema`")]
    NotJson(String),
    #[error("the JSON has no field `{0}`; give the stage that wrote it a `schema` that requires the field")]
    NoField(String),
    #[error("the JSON is not a list; set `for_each.field` to a field that holds one")]
    NotAList,
    #[error("the list has {0} items, and a stage takes at most {MAX_ITEMS}; split it")]
    TooManyItems(usize),
    #[error("the schema cannot be used: {0}")]
    BadSchema(String),
    #[error("the output does not fit the schema: {0}")]
    Mismatch(String),
}

/// A model's JSON: the whole text, or else its first code fence.
pub fn json_in(text: &str) -> Result<Value, ValueError> {
    let whole = serde_json::from_str(text);
    let fenced = text.split_once("```").map(|(_, code)| code.trim_start_matches(char::is_alphabetic));
    let value = match (whole, fenced) {
        // The value ends where JSON says, since a string in it may hold backticks too.
        (Err(error), Some(code)) => {
            let mut values = serde_json::Deserializer::from_str(code).into_iter();
            let first = values.next();
            let is_all = code[values.byte_offset()..].trim_start().starts_with("```");
            first.filter(|first| is_all || first.is_err()).unwrap_or(Err(error))
        }
        (whole, _) => whole,
    };
    value.map_err(|error| ValueError::NotJson(error.to_string()))
}

/// Follows a path such as `issues.0.title`.
pub(super) fn field<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

/// A string without its quotes, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// A condition on a field that is absent does not hold. One on text that is not JSON is an error.
pub fn holds(condition: &Condition, text: &str) -> Result<bool, ValueError> {
    let subject = match &condition.field {
        None => text.trim().to_lowercase(),
        Some(path) => match field(&json_in(text)?, path) {
            Some(value) => as_text(value).trim().to_lowercase(),
            None => return Ok(false),
        },
    };
    let equals = |expected: &Value| {
        let written = as_text(expected).trim().to_lowercase();
        match expected {
            Value::Number(number) => subject.parse().ok() == number.as_f64(),
            Value::Array(_) | Value::Object(_) => {
                json_in(&subject).is_ok_and(|value| json_in(&written) == Ok(value))
            }
            _ => subject == written,
        }
    };
    let contains = |part: &String| subject.contains(&part.to_lowercase());
    Ok(condition.equals.as_ref().is_none_or(equals) && condition.contains.as_ref().is_none_or(contains))
}

/// The items of a JSON list, or else the lines that are not blank.
pub fn items(for_each: &ForEach, text: &str) -> Result<Vec<String>, ValueError> {
    let list = |value: &Value| {
        value.as_array().map(|items| items.iter().map(as_text).collect()).ok_or(ValueError::NotAList)
    };
    let items: Vec<String> = match (&for_each.field, json_in(text)) {
        (Some(path), value) => list(field(&value?, path).ok_or_else(|| ValueError::NoField(path.clone()))?)?,
        (None, Ok(value)) if value.is_array() || value.is_object() => list(&value)?,
        (None, Err(error)) if is_meant_as_json(text) => return Err(error),
        (None, _) => text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect(),
    };
    if items.len() > MAX_ITEMS { Err(ValueError::TooManyItems(items.len())) } else { Ok(items) }
}

/// A list that was cut short must not run as lines of brackets and commas.
fn is_meant_as_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("```json")
        || text.strip_prefix(['[', '{']).is_some_and(|rest| rest.trim_start().starts_with(['"', '{']))
}
