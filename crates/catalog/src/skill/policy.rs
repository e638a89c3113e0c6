//! The keys that limit a skill. Every one that is present holds, and one that cannot be read rejects the file.

use super::fields::{Fields, child};
use super::{AllowList, Skill, ToolPolicy};
use crate::document::{Kind, Node, Pair};
use crate::keys::{Key, same_name};
use crate::problem::Problem;
use crate::text::shortened;

const LIST_FIX: &str = "Write a list of tool names, as in `[read_file, \"Bash(git:*)\"]`.";

pub(super) fn unreadable(pair: &Pair, cause: &str, fix: &str) -> Problem {
    Problem::error("unreadable-policy", format!("`{}` cannot be read: {cause}", pair.name()))
        .at(pair.key.start)
        .fix(fix)
}

pub(super) fn flag(pair: &Pair) -> Result<bool, Problem> {
    pair.value
        .flag()
        .ok_or_else(|| unreadable(pair, "it is neither true nor false", "Write `true` or `false`."))
}

pub(super) fn read(fields: &Fields, is_yaml_skill: bool, skill: &mut Skill) -> Result<(), Problem> {
    for &(key, pair) in &fields.known {
        match key {
            Key::Tools => tools(pair, is_yaml_skill, skill)?,
            _ if pair.value.is_null() => {}
            Key::AllowedTools => allow_unless_empty("allowed-tools", names(pair)?, skill),
            Key::DisallowedTools => skill.policy.denied.extend(names(pair)?),
            Key::PolicyAllowed => allow("tool_policy.allowed", names(pair)?, false, skill),
            Key::ToolPolicy => tool_policy(pair, skill)?,
            Key::RequiresTools => require(names(pair)?, skill),
            // Other hosts list programs or skills under `requires`, which say nothing about tools.
            Key::Requires => {
                let is_tools =
                    |inner: &&Pair| same_name(inner.name(), "tools") || same_name(inner.name(), "tool");
                for inner in pair.value.items().iter().flat_map(Node::pairs).filter(is_tools) {
                    require(names(inner)?, skill);
                }
            }
            Key::MaxToolRounds => {
                let rounds = pair.value.text().and_then(|text| text.parse::<u32>().ok());
                let rounds = rounds
                    .ok_or_else(|| unreadable(pair, "it is no whole number", "Write a number such as 5."))?;
                skill.max_tool_rounds =
                    skill.max_tool_rounds.into_iter().chain(Some(rounds).filter(|n| *n > 0)).min();
            }
            Key::DisableModelInvocation => {
                skill.user_only |= flag(pair)?;
                skill.auto &= !skill.user_only;
            }
            _ => {}
        }
    }
    let outdented = fields.unknown.iter().find(|pair| policy_side(pair.name()).is_some());
    if let Some(pair) = outdented.filter(|_| fields.has(Key::ToolPolicy)) {
        return Err(unreadable(
            pair,
            "it stands beside `tool_policy`, not inside it",
            "Indent it under `tool_policy`.",
        ));
    }
    skill.only_listed_delegates = !is_yaml_skill && skill.policy != ToolPolicy::default();
    if is_yaml_skill && skill.policy.allow.is_empty() && skill.policy.requires.is_empty() {
        skill.policy.allow.push(AllowList { key: "tools", tools: Vec::new(), must_match: false });
    }
    Ok(())
}

fn declare(tools: &[String], skill: &mut Skill) {
    if skill.declared_tools.as_ref().is_none_or(Vec::is_empty) {
        skill.declared_tools = Some(tools.to_vec());
    }
}

fn allow(key: &'static str, tools: Vec<String>, must_match: bool, skill: &mut Skill) {
    declare(&tools, skill);
    skill.policy.allow.push(AllowList { key, tools, must_match });
}

fn allow_unless_empty(key: &'static str, tools: Vec<String>, skill: &mut Skill) {
    if tools.is_empty() { declare(&tools, skill) } else { allow(key, tools, true, skill) }
}

fn require(tools: Vec<String>, skill: &mut Skill) {
    if !skill.policy.requires.is_empty() && !tools.is_empty() {
        // A second list must not widen the first.
        if !skill.policy.allow.iter().any(|list| list.key == "requires.tools") {
            allow("requires.tools", skill.policy.requires.clone(), false, skill);
        }
        allow("requires.tools", tools.clone(), false, skill);
    }
    declare(&tools, skill);
    skill.policy.requires.extend(tools);
}

/// `tools` may also be a map of switches, as in `{read: true, bash: false}`.
fn tools(pair: &Pair, is_yaml_skill: bool, skill: &mut Skill) -> Result<(), Problem> {
    let mut allowed = Vec::new();
    for switch in pair.value.pairs() {
        let is_on = switch.value.flag().ok_or_else(|| unreadable(pair, "it is no list", LIST_FIX))?;
        if is_on { &mut allowed } else { &mut skill.policy.denied }.push(switch.name().to_owned());
    }
    if !pair.value.is_map() {
        allowed = names(pair)?;
    }
    if is_yaml_skill {
        allow("tools", allowed, false, skill);
    } else if !pair.value.is_null() {
        allow_unless_empty("tools", allowed, skill);
    }
    Ok(())
}

/// Whether a key of `tool_policy` allows or denies.
fn policy_side(name: &str) -> Option<bool> {
    let is_any = |names: &[&str]| names.iter().any(|known| same_name(name, known));
    match Key::of(name) {
        Some(Key::AllowedTools) => Some(true),
        Some(Key::DisallowedTools) => Some(false),
        _ if is_any(&["allowed", "allow"]) => Some(true),
        _ => is_any(&["denied", "deny", "disallowed", "blocked"]).then_some(false),
    }
}

fn tool_policy(pair: &Pair, skill: &mut Skill) -> Result<(), Problem> {
    const FIX: &str = "Give `tool_policy` a list under `allowed`, under `denied`, or both.";
    if !pair.value.is_map() {
        return Err(unreadable(pair, "it has no keys", FIX));
    }
    for inner in pair.value.pairs() {
        match policy_side(inner.name()) {
            None => return Err(unreadable(inner, "`tool_policy` has no such key", FIX)),
            Some(_) if inner.value.is_null() => {}
            Some(true) => allow("tool_policy.allowed", names(inner)?, false, skill),
            Some(false) => skill.policy.denied.extend(names(inner)?),
        }
    }
    Ok(())
}

/// Tool names from a list, or from one text with commas or spaces between them.
fn names(pair: &Pair) -> Result<Vec<String>, Problem> {
    let refuse = |cause: &str| unreadable(pair, cause, LIST_FIX);
    let is_list = matches!(pair.value.kind, Kind::List(_));
    let mut texts = Vec::new();
    for item in pair.value.items().iter().filter(|item| !item.is_null()) {
        // `{name: Read, paths: [docs]}` sets a condition that the name alone would lose.
        let only_describes =
            item.pairs().iter().all(|pair| matches!(pair.name(), "name" | "description" | "parameters"));
        let item = child(item, "name").filter(|_| is_list && only_describes).unwrap_or(item);
        texts.push(
            item.text()
                .filter(|_| item.to_json().is_string())
                .ok_or_else(|| refuse("it holds more than names"))?,
        );
    }
    // Joined first, because a list in brackets is cut at the comma in `Bash(cut -d, -f1)`.
    let names =
        separate(&texts.join(", "), !is_list).ok_or_else(|| refuse("its parentheses do not match"))?;
    match names.iter().find(|name| name.ends_with(':') || name.starts_with('(')) {
        Some(name) => Err(refuse(&format!("`{}` is no tool's name", shortened(name, 60)))),
        None => Ok(names),
    }
}

fn separate(text: &str, at_spaces: bool) -> Option<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    let mut depth = 0usize;
    let mut start = 0;
    for (offset, c) in text.char_indices().chain([(text.len(), ',')]) {
        // An item that is indented too far runs into the one above it.
        let is_dash = c == '-' && text[..offset].ends_with(' ') && text[offset..].starts_with("- ");
        match c {
            '(' => depth += 1,
            ')' => depth = depth.checked_sub(1)?,
            _ if depth == 0 && (",;，、\n".contains(c) || is_dash || at_spaces && c.is_whitespace()) => {
                let name =
                    text[start..offset].trim_matches(|c: char| c.is_whitespace() || "[]\"'`“”‘’".contains(c));
                start = offset + c.len_utf8();
                match names.last_mut() {
                    // Apart, `Bash (git:*)` would allow all of Bash.
                    Some(last) if name.starts_with('(') => last.push_str(name),
                    _ if name.is_empty() || name == "-" => {}
                    _ => names.push(name.to_owned()),
                }
            }
            _ => {}
        }
    }
    (depth == 0).then_some(names)
}
