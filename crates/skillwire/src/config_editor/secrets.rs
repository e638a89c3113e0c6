//! The page gets the configuration without its secrets, and saves it without knowing them.

use serde_json::{Map, Value};

use super::{Outcome, refused};

pub const HIDDEN: &str = "[hidden]";
/// Keys whose values, and everything below them, are secrets or may hold one.
const SECRET_KEYS: &[&str] =
    &["api_key", "token", "secret", "password", "database_url", "env", "headers", "skill_keys"];
/// Keys that say where the secrets beside them are sent.
const ADDRESS_KEYS: &[&str] = &["base_url", "api_url", "url", "serverUrl", "httpUrl", "provider", "kind"];

pub fn hide(value: &mut Value, is_secret: bool, holds_key: &dyn Fn(&str) -> bool) {
    match value {
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| {
                hide(field, is_secret || SECRET_KEYS.contains(&key.as_str()), holds_key)
            });
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, is_secret, holds_key)),
        Value::Null => {}
        _ if is_secret || value.as_str().is_some_and(holds_key) => *value = HIDDEN.into(),
        _ => {}
    }
}

/// Puts back each secret that is still hidden, from the same place in the file. `shown` is `before` after [`hide`].
pub fn unhide(value: &mut Value, before: &Value, shown: &Value) -> Outcome<()> {
    match value {
        Value::Object(fields) if has_moved(fields, before) && fields.values().any(holds_hidden) => {
            Err(refused(
                "a saved secret is sent only to the address that it was saved for. Enter it again for the new one",
            ))
        }
        Value::Object(fields) => {
            fields.iter_mut().try_for_each(|(key, field)| unhide(field, &before[key], &shown[key]))
        }
        Value::Array(items) => {
            let origins = origins(items, shown.as_array().map_or(&[], Vec::as_slice));
            items.iter_mut().zip(origins).try_for_each(|(item, origin)| match origin {
                Some(place) => unhide(item, &before[place], &shown[place]),
                None => unhide(item, &Value::Null, &Value::Null),
            })
        }
        _ if value != HIDDEN => Ok(()),
        _ if before.is_null() => Err(refused("a hidden value was moved or renamed. Enter it again")),
        _ => {
            value.clone_from(before);
            Ok(())
        }
    }
}

/// For each item of an edited list, its place in the list that was `shown`.
fn origins(items: &[Value], shown: &[Value]) -> Vec<Option<usize>> {
    // Hidden items, such as a key among a command's arguments, can be told apart only by their order.
    let mut hidden: Vec<usize> = (0..shown.len()).rev().filter(|&place| shown[place] == HIDDEN).collect();
    if hidden.len() != items.iter().filter(|item| **item == HIDDEN).count() {
        hidden.clear();
    }
    let origin = |(place, item): (usize, &Value)| {
        if *item == HIDDEN {
            hidden.pop()
        } else if item["name"].is_null() {
            Some(place)
        } else {
            // An entry with a name is the same entry wherever it has moved in the list.
            shown.iter().position(|old| old["name"] == item["name"])
        }
    };
    items.iter().enumerate().map(origin).collect()
}

/// Whether an entry that was there before now points elsewhere.
fn has_moved(entry: &Map<String, Value>, before: &Value) -> bool {
    before.is_object()
        && ADDRESS_KEYS.iter().any(|&key| {
            let now = entry.get(key).unwrap_or(&Value::Null);
            let then = &before[key];
            // An object here is an entry that happens to have this name.
            now != then && now != HIDDEN && !now.is_object() && !then.is_object()
        })
}

fn holds_hidden(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(holds_hidden),
        Value::Array(items) => items.iter().any(holds_hidden),
        _ => value == HIDDEN,
    }
}
