//! The part of a JSON Schema that Anthropic's structured outputs can enforce.

use serde_json::{Map, Value};

/// Keywords that give a value its shape in ways that are not carried over.
const UNSUPPORTED: [&str; 6] = ["$ref", "allOf", "oneOf", "patternProperties", "prefixItems", "if"];

/// Objects are closed, as the API requires, and bounds such as `minimum`, which it rejects, are dropped.
/// None when that would forbid what the schema asks for, as with an object whose fields are free.
pub(super) fn enforceable(schema: &Value) -> Option<Value> {
    let schema = schema.as_object()?;
    let has_shape = ["type", "enum", "const", "anyOf"].iter().any(|keyword| schema.contains_key(*keyword));
    let mut kept = Map::new();
    for (keyword, value) in schema {
        let value = match keyword.as_str() {
            "type" | "enum" | "const" | "description" | "required" => value.clone(),
            "items" => enforceable(value)?,
            "anyOf" => value.as_array()?.iter().map(enforceable).collect::<Option<_>>()?,
            "properties" => {
                let fields =
                    value.as_object()?.iter().map(|(name, field)| Some((name.clone(), enforceable(field)?)));
                fields.collect::<Option<Map<_, _>>>()?.into()
            }
            "additionalProperties" if value != false => return None,
            keyword if UNSUPPORTED.contains(&keyword) => return None,
            _ => continue,
        };
        kept.insert(keyword.clone(), value);
    }
    let kind = schema.get("type").unwrap_or(&Value::Null);
    if kind == "object" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "object")) {
        let fields = schema.get("properties")?.as_object()?;
        let mut required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
        if !required.all(|name| name.as_str().is_some_and(|name| fields.contains_key(name))) {
            return None;
        }
        kept.insert("additionalProperties".into(), false.into());
    }
    has_shape.then(|| kept.into())
}
