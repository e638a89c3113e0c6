//! Changes one key of a skill or a command, in whichever syntax its file has.

use serde_json::{Map, Value};
use toml_edit::{Array, DocumentMut, Item};

use super::{EditError, edit_yaml, with_line_ends_of};
use crate::document::yaml;
use crate::frontmatter::{self, Syntax, repair};
use crate::keys::{Key, same_name};
use crate::text::with_unix_line_ends;
use crate::{Command, Skill, SkillFile, parse_command, parse_skill, slug};

#[derive(Clone, Copy)]
enum Change<'a> {
    Name(&'a str),
    Example(&'a str),
    Delegates(&'a [String]),
    /// A command's `agent` or `mode`.
    Handler(&'a str),
}

/// The new text of the skill's file. An example that it has already changes nothing.
pub fn add_example(skill: &Skill, message: &str) -> Result<String, EditError> {
    let message = with_unix_line_ends(message.trim());
    if message.is_empty() {
        return Err(EditError::Empty("example"));
    }
    if skill.examples.iter().any(|example| *example == message) {
        return Ok(skill.source.to_string());
    }
    let examples = [skill.examples.clone(), vec![message.to_string()]].concat();
    apply(Change::Example(&message), Skill { examples, ..skill.clone() })
}

/// The new text of the skill's file. Its triggers stay as they are.
pub fn rename_skill(skill: &Skill, name: &str) -> Result<String, EditError> {
    let (name, id) = (name.trim(), slug(name));
    if id.is_empty() {
        return Err(EditError::Empty("name"));
    }
    apply(Change::Name(name), Skill { id, name: name.to_owned(), ..skill.clone() })
}

/// The new text of the skill's file.
pub fn set_delegates(skill: &Skill, delegates: &[String]) -> Result<String, EditError> {
    apply(Change::Delegates(delegates), Skill { delegates: delegates.to_vec(), ..skill.clone() })
}

/// The new text of the command's file, which `source` is the text of.
pub fn set_handler(command: &Command, source: &str, handler: &str) -> Result<String, EditError> {
    let new = rewrite(Change::Handler(handler), source, false)?;
    let expected = Command { agent: Some(handler.to_owned()), ..command.clone() };
    let is_right = parse_command(&command.path, new.as_bytes()).value == Some(expected);
    if is_right { Ok(new) } else { Err(EditError::Unsupported) }
}

fn rewrite(change: Change, source: &str, is_yaml: bool) -> Result<String, EditError> {
    let text = with_unix_line_ends(source);
    let new = if is_yaml {
        change.in_yaml(&text)?
    } else if let Some(head) = frontmatter::split(&text, &mut Vec::new())?.head {
        let keys = &text[head.range.clone()];
        let keys = if head.syntax == Syntax::Toml { change.in_toml(keys)? } else { change.in_yaml(keys)? };
        [&text[..head.range.start], &keys, &text[head.range.end..]].concat()
    } else {
        format!("---\n{}---\n\n{text}", change.in_yaml("")?)
    };
    Ok(with_line_ends_of(source, new))
}

fn apply(change: Change, expected: Skill) -> Result<String, EditError> {
    let is_yaml = SkillFile::of(&expected.path) == Some(SkillFile::Yaml);
    let new = rewrite(change, &expected.source.text(), is_yaml)?;
    let reread = parse_skill(&expected.path, new.as_bytes()).value.ok_or(EditError::Unsupported)?;
    let is_right =
        Skill { source: expected.source.clone(), hash: expected.hash.clone(), ..reread } == expected;
    if is_right { Ok(new) } else { Err(EditError::Unsupported) }
}

impl Change<'_> {
    /// The spelling that the file has for the key, or else the usual one.
    fn spelling<'a>(self, names: impl Iterator<Item = &'a str>) -> String {
        let key = match self {
            Change::Name(_) => Key::Name,
            Change::Example(_) => Key::Examples,
            Change::Delegates(_) => Key::Delegates,
            Change::Handler(_) => {
                let written = names.filter(|name| same_name(name, "agent") || same_name(name, "mode"));
                return written.max_by_key(|name| same_name(name, "agent")).unwrap_or("agent").to_owned();
            }
        };
        let written = names.filter(|name| Key::of(name) == Some(key));
        written.max_by_key(|name| *name == key.spelling()).unwrap_or(key.spelling()).to_owned()
    }

    fn in_yaml(self, text: &str) -> Result<String, EditError> {
        if let Some(fields) = fields_of(text) {
            return self.in_valid_yaml(text, fields);
        }
        // Frontmatter that needs repairs is changed in the lines of this one key.
        let sections = repair::sections(text, 1);
        let name = self.spelling(sections.iter().map(|section| section.name));
        let found = sections.iter().rfind(|section| section.name == name);
        let range = found.map_or(text.len()..text.len(), |section| section.range.clone());
        let old = &text[range.clone()];
        let new = match fields_of(old) {
            Some(fields) => self.in_valid_yaml(old, fields)?,
            None => self.in_valid_yaml("", Map::new())?,
        };
        let above = &text[..range.start];
        let gap = if above.is_empty() || above.ends_with('\n') { "" } else { "\n" };
        Ok([above, gap, &new, &text[range.end..]].concat())
    }

    fn in_valid_yaml(self, text: &str, mut fields: Map<String, Value>) -> Result<String, EditError> {
        let key = self.spelling(fields.keys().map(String::as_str));
        match self {
            Change::Name(name) => drop(fields.shift_insert(0, key, name.into())),
            Change::Delegates(names) => drop(fields.insert(key, names.into())),
            Change::Handler(name) => drop(fields.insert(key, name.into())),
            Change::Example(message) => {
                let examples = fields.entry(key).or_insert(Value::Null);
                let mut items = match examples.take() {
                    Value::Array(items) => items,
                    Value::Null => Vec::new(),
                    single => vec![single],
                };
                items.push(message.into());
                *examples = items.into();
            }
        }
        edit_yaml(text, &fields.into())
    }

    fn in_toml(self, text: &str) -> Result<String, EditError> {
        let mut document: DocumentMut = text.parse().map_err(|_| EditError::Unsupported)?;
        let key = self.spelling(document.iter().map(|(key, _)| key));
        let item = &mut document[&key];
        let old = item.as_value().cloned();
        let mut new: toml_edit::Value = match self {
            Change::Name(name) | Change::Handler(name) => name.into(),
            Change::Delegates(names) => names.iter().collect::<Array>().into(),
            Change::Example(message) => with_item(old.clone(), message).into(),
        };
        if let Some(old) = old {
            *new.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(new);
        Ok(document.to_string())
    }
}

fn fields_of(text: &str) -> Option<Map<String, Value>> {
    match yaml::parse(text, 1).ok().filter(|tree| tree.repeated_key().is_none())?.to_json() {
        Value::Object(fields) => Some(fields),
        _ => None,
    }
}

/// Appends to a TOML list, on a line of its own where the other items have one.
fn with_item(old: Option<toml_edit::Value>, message: &str) -> Array {
    let mut items = match old {
        Some(toml_edit::Value::Array(items)) => items,
        single => single.into_iter().map(|item| item.decorated("", "")).collect(),
    };
    // On one line, since a line of `+++` inside it would close the frontmatter.
    let item = super::render::quoted(message).parse().unwrap_or_else(|_| toml_edit::Value::from(message));
    let prefix = items.iter().last().and_then(|last| last.decor().prefix()?.as_str()?.rsplit_once('\n'));
    let Some(indentation) = prefix.map(|(_, indentation)| indentation.to_owned()) else {
        items.push(item);
        return items;
    };
    // A comment beside the last item is held in what trails the list, and has to stay on its line.
    let trailing = items.trailing().as_str().unwrap_or_default().to_owned();
    let (beside, closing) = trailing.rsplit_once('\n').unwrap_or(("", ""));
    items.push_formatted(item.decorated(format!("{beside}\n{indentation}"), ""));
    items.set_trailing(format!("\n{closing}"));
    items.set_trailing_comma(true);
    items
}
