//! The Agent Skills specification (agentskills.io), which is far stricter than loading is.

use skillwire_protocol::Diagnostic;
use unicode_normalization::UnicodeNormalization;

use super::Skill;
use super::file::default_name;
use crate::document::{Node, Pair, yaml};
use crate::frontmatter::{self, Syntax};
use crate::problem::{Parsed, Problem};
use crate::text::with_unix_line_ends;

const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const MAX_LENGTHS: [(&str, usize); 3] = [("name", 64), ("description", 1024), ("compatibility", 500)];

/// Errors for what the specification forbids. It describes only skill directories, so other skills get none.
pub fn check_strict(skill: &Skill) -> Vec<Diagnostic> {
    if skill.dir.is_none() {
        return Vec::new();
    }
    Parsed::<()>::by(&skill.path, |problems| {
        if skill.path.file_name().is_none_or(|name| name != "SKILL.md") {
            problems.push(
                Problem::error("spec-file", "the file must be named SKILL.md").line(1).fix("Rename it."),
            );
        }
        let tree = strict_frontmatter(&skill.source.text())?;
        for key in ["name", "description"].into_iter().filter(|key| tree.pair(key).is_none()) {
            problems.push(Problem::error("spec-key", format!("`{key}` is required")).line(1).fix("Add it."));
        }
        if let Some(pair) = tree.repeated_key() {
            problems.push(violation(pair, "spec-key", "is given twice", "Keep one of the two."));
        }
        problems.extend(tree.pairs().iter().filter_map(check_value));
        problems.extend(tree.pair("name").and_then(|pair| check_name(pair, &default_name(&skill.path))));
        Ok(None)
    })
    .diagnostics
}

fn strict_frontmatter(source: &str) -> Result<Node, Problem> {
    let text = with_unix_line_ends(source);
    let head = frontmatter::split(&text, &mut Vec::new())?.head;
    match head.filter(|head| head.syntax == Syntax::Yaml && text[..head.range.start].trim_end() == "---") {
        Some(head) => yaml::parse(&text[head.range], 2).map_err(|mut problem| {
            problem.code = "spec-frontmatter";
            problem
        }),
        None => Err(Problem::error("spec-frontmatter", "the file must begin with YAML frontmatter")
            .line(1)
            .fix("Start it with `name` and `description` between two lines of `---`.")),
    }
}

fn violation(pair: &Pair, code: &'static str, rule: &str, fix: &str) -> Problem {
    Problem::error(code, format!("`{}` {rule}", pair.name())).at(pair.key.start).fix(fix)
}

fn check_value(pair: &Pair) -> Option<Problem> {
    let key = pair.name();
    let value = &pair.value;
    if !KEYS.contains(&key) {
        return Some(violation(
            pair,
            "spec-key",
            "is not in the Agent Skills specification",
            "Move it under `metadata`.",
        ));
    }
    let is_text = |node: &Node| node.scalar().is_some();
    let (is_valid, expected) = match key {
        "metadata" => {
            (value.is_map() && value.pairs().iter().all(|pair| is_text(&pair.value)), "a map of texts")
        }
        "allowed-tools" => (value.items().iter().all(is_text), "text"),
        _ => (value.text().is_some_and(|text| !text.is_empty()), "text that is not empty"),
    };
    if !is_valid {
        return Some(violation(pair, "spec-value", &format!("must be {expected}"), "Correct the value."));
    }
    let (_, limit) = MAX_LENGTHS.iter().find(|(name, _)| *name == key)?;
    let length = value.text()?.chars().count();
    let rule = format!("has {length} characters, and may have {limit}");
    (length > *limit).then(|| violation(pair, "spec-length", &rule, "Shorten it."))
}

fn check_name(pair: &Pair, directory: &str) -> Option<Problem> {
    let name: String = pair.value.text()?.nfkc().collect();
    let is_word =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    if !name.split('-').all(is_word) {
        let rule = "may hold only lower-case letters and digits, with single hyphens between them";
        let fix = format!("Write `{}`.", super::slug(&name).replace(['_', '.'], "-"));
        return Some(violation(pair, "spec-name", rule, &fix));
    }
    let rule = format!("must be the directory's name, `{directory}`");
    (!directory.nfkc().eq(name.chars()))
        .then(|| violation(pair, "spec-name", &rule, "Rename one of the two."))
}
