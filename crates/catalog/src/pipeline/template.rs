//! `{{name}}`, `{{name.field}}` and `{{files:name}}`: plain substitution, with no expressions.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use serde_json::Value;
use skillwire_protocol::Stage;
use unicode_normalization::char::is_combining_mark;

use super::{Json, ValueError};

/// Limits a filled template's size. Stages that each repeat their input could otherwise double it until memory runs
/// out.
const MAX_FILLED_BYTES: usize = 16 * 1024 * 1024;

/// `{{files:NAME}}` stands for the paths of the files that come with `NAME`.
pub const FILES_OF: &str = "files:";
/// Short for `{{files:input}}`, unless a stage has this id.
pub(super) const FILES: &str = "files";

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error("`{{{{{0}}}}}` has no value; name a stage that runs before this one on every path")]
    Unknown(String),
    #[error("`{{{{{placeholder}}}}}` cannot be filled: {cause}")]
    Field { placeholder: String, cause: ValueError },
    #[error("the filled template is larger than {} MiB; pass less text on", MAX_FILLED_BYTES >> 20)]
    TooLarge,
    #[error("`{{{{{placeholder}}}}}` stands {place}, where it would not stay text")]
    InCode { placeholder: String, place: &'static str },
    #[error("`{{{{{placeholder}}}}}` is {found:?}, and the tool takes a value of the type {expected} there")]
    WrongType { placeholder: String, expected: String, found: String },
    #[error("`{{{{{placeholder}}}}}` holds {number}, which has too many digits to reach a tool as a number")]
    TooManyDigits { placeholder: String, number: String },
}

/// Whatever stands between double braces.
pub(super) struct Placeholder<'a> {
    pub range: Range<usize>,
    pub written: &'a str,
}

impl<'a> Placeholder<'a> {
    /// The name and the field. Braces around anything else are ordinary text.
    pub fn parts(&self) -> Option<(&'a str, Option<&'a str>)> {
        if self
            .written
            .strip_prefix(FILES_OF)
            .is_some_and(|name| is_name(name) && !matches!(name, "item" | "index" | FILES))
        {
            return Some((self.written, None));
        }
        let (name, field) =
            self.written.split_once('.').map_or((self.written, None), |(name, field)| (name, Some(field)));
        self.written.split('.').all(is_name).then_some((name, field))
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|c| c.is_alphanumeric() || is_combining_mark(c) || c == '-' || c == '_')
}

pub(super) fn placeholders(template: &str) -> impl Iterator<Item = Placeholder<'_>> {
    let mut searched = 0;
    template.match_indices("}}").filter_map(move |(close, _)| {
        let from = std::mem::replace(&mut searched, close + 2);
        let open = from + template[from..close].rfind("{{")?;
        Some(Placeholder { range: open..close + 2, written: template[open + 2..close].trim() })
    })
}

/// One pass: text that is filled in is never searched for placeholders. `lookup` gets the name before any field.
pub fn fill_template<'a>(
    template: &str,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
) -> Result<String, TemplateError> {
    fill_with(template, lookup, &mut |_, value| Ok(value.to_owned()))
}

/// As `fill_template`, with `write` saying what takes each placeholder's place, given its value.
pub(super) fn fill_with<'a>(
    template: &str,
    lookup: &dyn Fn(&str) -> Option<&'a str>,
    write: &mut dyn FnMut(&Placeholder, &str) -> Result<String, TemplateError>,
) -> Result<String, TemplateError> {
    let mut filled = String::new();
    let mut total = 0;
    let mut parsed: HashMap<&str, Json> = HashMap::new();
    let mut copied = 0;
    for placeholder in placeholders(template) {
        let Some((name, path)) = placeholder.parts() else { continue };
        let text = lookup(name).ok_or_else(|| TemplateError::Unknown(name.to_owned()))?;
        filled.push_str(&template[copied..placeholder.range.start]);
        copied = placeholder.range.end;
        let value = if let Some(path) = path {
            let failed = |cause| TemplateError::Field { placeholder: placeholder.written.to_owned(), cause };
            let json = match parsed.entry(name) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Json::find(text).map_err(failed)?),
            };
            &json.field(path).ok_or_else(|| failed(ValueError::NoField(path.to_owned())))?.as_text()
        } else {
            text
        };
        filled.push_str(&write(&placeholder, value)?);
        total += value.len();
        if filled.len().max(total) > MAX_FILLED_BYTES {
            return Err(TemplateError::TooLarge);
        }
    }
    Ok(filled + &template[copied..])
}

/// The stage's `input` and every string in its `args`.
pub(super) fn templates(stage: &Stage) -> Vec<&str> {
    let mut found: Vec<&str> = stage.input.as_deref().into_iter().collect();
    let mut pending: Vec<&Value> = stage.args.iter().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(template) => found.push(template),
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) => pending.extend(fields.values().rev()),
            _ => {}
        }
    }
    found
}

fn names(stage: &Stage) -> impl Iterator<Item = &str> {
    templates(stage).into_iter().flat_map(placeholders).filter_map(|placeholder| Some(placeholder.parts()?.0))
}

/// The names that a stage's `input` and `args` use, for their text or their files, each once.
pub fn template_names(stage: &Stage) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = names(stage).map(|name| name.strip_prefix(FILES_OF).unwrap_or(name));
    names.filter(|name| seen.insert(*name)).map(String::from).collect()
}

/// The placeholders that may stand for files, in a fixed order.
pub fn template_files(stage: &Stage) -> BTreeSet<&str> {
    names(stage).filter(|name| *name == FILES || name.starts_with(FILES_OF)).collect()
}
