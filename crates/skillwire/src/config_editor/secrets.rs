//! The page gets the configuration without its secrets, and saves it without knowing them.

use serde_json::{Map, Value};

use super::{Outcome, refused};

pub const HIDDEN: &str = "[hidden]";
/// Keys whose values, and everything below them, are secrets or may hold one.
const SECRET_KEYS: &[&str] = &["api_key", "token", "secret", "password", "database_url", "env", "headers"];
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

/// Puts back each secret that is still hidden, from the same place in the file.
pub fn unhide(value: &mut Value, before: &Value) -> Outcome<()> {
    match value {
        Value::Object(fields) if has_moved(fields, before) && fields.values().any(holds_hidden) => {
            Err(refused(
                "a saved secret is sent only to the address that it was saved for. Enter it again for the new one",
            ))
        }
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| unhide(field, &before[key])),
        Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(place, item)| {
            // An entry with a name is the same entry wherever it has moved in the list.
            let namesake = || before.as_array()?.iter().find(|old| old["name"] == item["name"]);
            let old =
                if item["name"].is_null() { &before[place] } else { namesake().unwrap_or(&Value::Null) };
            unhide(item, old)
        }),
        _ if value != HIDDEN => Ok(()),
        _ if before.is_null() => Err(refused("a hidden value was moved or renamed. Enter it again")),
        _ => {
            value.clone_from(before);
            Ok(())
        }
    }
}

/// Whether an entry that was there before now points elsewhere.
fn has_moved(entry: &Map<String, Value>, before: &Value) -> bool {
    before.is_object()
        && ADDRESS_KEYS.iter().any(|&key| {
            let (now, then) = (entry.get(key).unwrap_or(&Value::Null), &before[key]);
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
