//! `trigger` and `triggers`: what starts a skill.

use super::fields::{Fields, child};
use super::{Skill, Trigger, policy};
use crate::document::{Kind, Node};
use crate::keys::{Key, same_name};
use crate::problem::Problem;

pub(super) fn read(fields: &mut Fields, is_yaml_skill: bool, skill: &mut Skill) -> Result<(), Problem> {
    for pair in fields.all(Key::Trigger) {
        for item in pair.value.items() {
            match item.text() {
                // In frontmatter, other hosts describe the occasion here in a sentence.
                Some(text) if !is_yaml_skill && !is_explicit(text) && !text.contains(['*', '{']) => {
                    hint(item, skill)
                }
                Some(text) => add(text, &Trigger::default(), skill),
                None => detailed(item, fields, skill)?,
            }
        }
    }
    for item in fields.all(Key::Triggers).into_iter().flat_map(|pair| pair.value.items()) {
        let parts: Vec<&str> = item.text().unwrap_or_default().split(',').map(str::trim).collect();
        if parts.iter().all(|part| is_explicit(part)) {
            parts.iter().for_each(|part| add(part, &Trigger::default(), skill));
        } else if let Some(text) = item.text().filter(|text| is_explicit(text)) {
            add(text, &Trigger::default(), skill);
        } else if let Some(text) = spaced_prefix(item) {
            add(&text, &Trigger::default(), skill);
        } else {
            hint(item, skill);
        }
    }
    Ok(())
}

/// `{pattern, auto}` or `{patterns, priority, exact}`.
fn detailed(item: &Node, fields: &mut Fields, skill: &mut Skill) -> Result<(), Problem> {
    let mut options = Trigger::default();
    for pair in item.pairs().iter().filter(|pair| !pair.value.is_null()) {
        let is = |name: &str| same_name(pair.name(), name);
        if is("auto") {
            skill.auto &= policy::flag(pair)?;
        } else if is("priority") {
            options.priority = fields.number(pair, "a whole number", |_| true).unwrap_or_default();
        } else if is("exact") {
            match pair.value.flag() {
                Some(exact) => options.exact = exact,
                None => fields.ignore(pair, "true or false"),
            }
        } else if is("keywords") {
            hint(&pair.value, skill);
        } else if !is("pattern") && !is("patterns") {
            fields.ignore(pair, "one of the keys pattern, patterns, auto, priority and exact");
        }
    }
    for pattern in ["pattern", "patterns"].iter().filter_map(|name| child(item, name)).flat_map(Node::items) {
        match pattern.text() {
            Some(text) => add(text, &options, skill),
            None => fields.problems.push(
                Problem::warning("ignored-key", "this pattern is ignored, because it is not text")
                    .at(pattern.start)
                    .fix("Put it in quotes."),
            ),
        }
    }
    Ok(())
}

fn after_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_once(':')?;
    head.eq_ignore_ascii_case(prefix).then(|| rest.trim())
}

/// To YAML, the curly quotes of a word processor are part of the text.
fn unquoted(text: &str) -> &str {
    text.trim_matches(['“', '”', '‘', '’'])
}

fn is_explicit(text: &str) -> bool {
    let text = unquoted(text);
    text.starts_with(['/', '!']) || after_prefix(text, "command").or(after_prefix(text, "schedule")).is_some()
}

/// With a space after its colon, `command: name` is a map to YAML.
fn spaced_prefix(item: &Node) -> Option<String> {
    let [pair] = item.pairs() else { return None };
    Some(format!("{}:{}", pair.name(), pair.value.text()?)).filter(|text| is_explicit(text))
}

fn add(text: &str, options: &Trigger, skill: &mut Skill) {
    let text = unquoted(text);
    let command = after_prefix(text, "command").or(text.strip_prefix(['/', '!']));
    if let Some(name) = after_prefix(text, "schedule") {
        skill.schedules.push(name.to_owned());
    } else if text == "*" {
        skill.fallback = true;
    } else if !command.unwrap_or(text).is_empty() {
        let pattern =
            command.map_or(text.to_owned(), |name| format!("/{}", name.trim_start_matches(['/', '!'])));
        skill.triggers.push(Trigger { pattern, ..*options });
    }
}

/// Every text in a value of any shape.
fn hint(node: &Node, skill: &mut Skill) {
    match &node.kind {
        Kind::Scalar(_) => skill.hints.extend(node.text().filter(|text| !text.is_empty()).map(String::from)),
        Kind::List(items) => items.iter().for_each(|item| hint(item, skill)),
        Kind::Map(pairs) => pairs.iter().for_each(|pair| hint(&pair.value, skill)),
    }
}
