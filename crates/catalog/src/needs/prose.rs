//! Install commands and lists of programs in a skill's instructions.
//!
//! Most such lines are examples or choices. Only those count that the text presents as plain prerequisites.

use std::sync::LazyLock;

use regex::Regex;
use skillwire_protocol::NeedKind;

use super::programs::{self, is_hedged};
use super::{Package, Requirement, Requirements, npm, pattern, python};

static SETUP_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ [^a-z]* (step\s\d+\W*)? (required\s|python\s|basic\s|core\s|install\s)?
          (dependencies|requirements|prerequisites|installation|install|setup)
          (\s(and|&)\s\w+)? (\s\(.*\))? \W* $",
    )
});
/// What may stand before a command anywhere in the text, as in `Requires: pip install x`.
static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(requires|install(ation)?)\**:[\s*`]*$"));
/// The start of a line or of a code span, an installer, and its arguments.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^\s*|`|: )(?:(?:uv |python3? -m )?(pip)3? install|(npm) (?:install|i)) ([^`#&|;]+)")
});
/// A command that is introduced so is for one case among several.
static SPECIAL_CASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^\W*(for|with|to|from|on)\b|\b(additional|extras?|dev\w*|gpu|cuda|support|integration|plugins?)\b",
    )
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(.|pip|npm|foo|name|pkg|(my|your|some)[-_]?\w*(package|lib\w*)|(your|some)-.*|package.?\w*)$",
    )
});
/// The subject of a list's item, up to where it is explained.
static ITEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[-*]|\d+\.) (.+?)(?:[:(—–]| - | for |$)"));

/// Options that change nothing about which packages are meant.
const HARMLESS: &[&str] =
    &["-U", "--upgrade", "-q", "--quiet", "--user", "--break-system-packages", "-g", "--global"];

pub(super) fn read(found: &mut Requirements, text: &str, source: &str) {
    // A manifest says it better.
    let has_manifest: Vec<_> =
        [NeedKind::Python, NeedKind::Npm].into_iter().filter(|kind| found.has(*kind)).collect();
    let (mut in_code, mut in_setup) = (false, false);
    // The last sentence before a command, and the last comment in its block of code.
    let mut lead_ins = ["", ""];
    for line in text.lines() {
        let trimmed = line.trim();
        if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            in_code = !in_code;
            continue;
        }
        if !in_code && line.starts_with('#') {
            in_setup = SETUP_HEADING.is_match(line) && !is_hedged(line);
            lead_ins = ["", ""];
            continue;
        }
        let is_item = !in_code && in_setup && ITEM.is_match(trimmed);
        if in_setup || line.contains("pip") || line.contains("npm") {
            let is_plain = || !is_hedged(line) && !lead_ins.into_iter().any(is_hedged);
            for command in COMMAND.captures_iter(line) {
                let start = command.get(1).or(command.get(2)).map_or(0, |installer| installer.start());
                let is_usual = in_setup
                    && !lead_ins.iter().any(|text| SPECIAL_CASE.is_match(text))
                    && !(in_code && line.contains(" #"));
                if (is_usual || LABEL.is_match(&line[..start])) && is_plain() {
                    let named = packages(command.get(1).is_some(), &command[3]).into_iter().flatten();
                    named
                        .filter(|it| !has_manifest.contains(&it.kind))
                        .for_each(|it| found.add_package(it, source));
                }
            }
            let subject = ITEM.captures(line).filter(|_| is_item && is_plain());
            if let Some(commands) = subject.and_then(|item| programs::named(&item[1])) {
                found.add(Requirement::new(NeedKind::Program, commands, source));
            }
        }
        if in_code && trimmed.starts_with('#') {
            lead_ins[1] = trimmed;
        } else if !in_code && !trimmed.is_empty() {
            lead_ins = [if is_item { lead_ins[0] } else { trimmed }, ""];
        }
    }
}

/// None unless every argument is understood. Without `-g`, npm installs into the user's project, and not for the skill.
fn packages(is_python: bool, arguments: &str) -> Option<Vec<Package>> {
    let words = || arguments.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    if !is_python && !words().any(|word| matches!(word, "-g" | "--global")) {
        return None;
    }
    let parse = if is_python { python::package } else { npm::package };
    let named = words().filter(|word| !HARMLESS.contains(word));
    named.map(|word| parse(word).filter(|package| !PLACEHOLDER.is_match(&package.name))).collect()
}
