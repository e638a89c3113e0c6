//! Filling a tool stage's `args`. A placeholder that stands alone takes the type that the tool declares for it.

use serde_json::Value;

use super::Json;
use super::template::{TemplateError, fill_template, placeholders};
use crate::text::shortened;

/// Schemas may refer to themselves.
const MOST_FORMS: usize = 64;

/// Fills every string by itself, so that no filled text can change the structure around it.
/// `schema` is the tool's JSON Schema for its arguments.
pub fn fill_args<'a>(
    args: &Value,
    schema: &Value,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Value, TemplateError> {
    fill(args, &Declared::new(schema, vec![schema]), lookup)
}

fn fill<'a>(
    args: &Value,
    declared: &Declared,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Value, TemplateError> {
    match args {
        Value::String(template) => fill_string(template, declared, lookup),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| fill(item, &declared.item(index), lookup)).collect()
        }
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| Ok((key.as_str(), fill(value, &declared.field(key), lookup)?)))
            .collect(),
        other => Ok(other.clone()),
    }
}

fn fill_string<'a>(
    template: &str,
    declared: &Declared,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<Value, TemplateError> {
    let text = fill_template(template, lookup)?;
    let first = placeholders(template).next();
    let alone = first.filter(|placeholder| placeholder.range.len() == template.trim().len());
    let (Some(placeholder), Some(types)) = (alone, declared.types()) else { return Ok(text.into()) };
    let Some((name, path)) = placeholder.parts() else { return Ok(text.into()) };
    let fitting = |json: &Json| {
        json.rounded().ok().filter(|_| json.overlong_integer().is_none()).and_then(|value| fit(value, &types))
    };

    if types.contains(&"string") {
        // Text would do too, so only a field of JSON, which has a type of its own, becomes something else.
        let source = lookup(name).filter(|_| types.len() > 1).and_then(|source| Json::find(source).ok());
        let own = source.as_ref().zip(path).and_then(|(source, path)| fitting(source.field(path)?));
        return Ok(own.unwrap_or_else(|| text.into()));
    }
    let word = text.trim();
    let boolean = ["true", "false"].into_iter().find(|boolean| word.eq_ignore_ascii_case(boolean));
    let json = Json::find(boolean.unwrap_or(word)).ok();
    json.as_ref().and_then(fitting).ok_or_else(|| {
        let placeholder = placeholder.written.to_owned();
        match json.as_ref().and_then(Json::overlong_integer) {
            Some(number) => TemplateError::TooManyDigits { placeholder, number: shortened(number, 80) },
            None => TemplateError::WrongType {
                placeholder,
                expected: types.join(" or "),
                found: shortened(word, 80),
            },
        }
    })
}

/// The value, if it has one of these types.
fn fit(value: Value, types: &[&str]) -> Option<Value> {
    /// Up to here, a float holds every whole number exactly.
    const EXACT: f64 = (1u64 << 53) as f64;
    let kind = match &value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        Value::Number(_) if types.contains(&"number") => "number",
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < EXACT)?;
            return fit((whole as i64).into(), types);
        }
        Value::Number(_) => "integer",
    };
    types.contains(&kind).then_some(value)
}

/// All that a schema says about one place in the arguments.
struct Declared<'s> {
    root: &'s Value,
    forms: Vec<&'s Value>,
}

impl<'s> Declared<'s> {
    fn new(root: &'s Value, mut forms: Vec<&'s Value>) -> Self {
        let mut next = 0;
        while let Some(&form) = forms.get(next).filter(|_| next < MOST_FORMS) {
            forms.extend(form["$ref"].as_str().and_then(|link| root.pointer(link.strip_prefix('#')?)));
            forms.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|key| form[key].as_array()).flatten());
            next += 1;
        }
        Self { root, forms }
    }

    fn field(&self, key: &str) -> Self {
        let of = |form: &&'s Value| form["properties"].get(key).or(form.get("additionalProperties"));
        Self::new(self.root, self.forms.iter().filter_map(of).collect())
    }

    fn item(&self, index: usize) -> Self {
        let of = |form: &&'s Value| {
            form["prefixItems"].get(index).or(form["items"].get(index)).or(form.get("items"))
        };
        Self::new(self.root, self.forms.iter().filter_map(of).collect())
    }

    /// `None` when it declares none.
    fn types(&self) -> Option<Vec<&'s str>> {
        let kinds = self.forms.iter().map(|form| &form["type"]);
        let mut types: Vec<&str> = kinds
            .flat_map(|kind| kind.as_array().into_iter().flatten().chain([kind]))
            .filter_map(Value::as_str)
            .collect();
        types.sort_unstable();
        types.dedup();
        types.iter().any(|kind| *kind != "null").then_some(types)
    }
}
