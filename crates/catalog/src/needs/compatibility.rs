//! The `compatibility` key, which is free text.

use std::sync::LazyLock;

use regex::Regex;
use skillwire_protocol::NeedKind;

use super::{Requirement, Requirements, pattern, programs};

const SOURCE: &str = "compatibility";

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(\s|$)|[;\n]"));
static DEMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\s*(requires|needs):?\s"));
static ASIDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([^)]*\)"));
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r",|\s(and|plus|with|&)\s"));
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z][A-Z0-9_]*_(KEY|TOKEN|SECRET)\b"));

/// Takes what a sentence that begins with "Requires" lists without a condition, and a program that stands alone.
pub(super) fn read(found: &mut Requirements, text: &str) {
    for sentence in SENTENCE_END.split(text).filter(|sentence| !programs::is_hedged(sentence)) {
        let sentence = ASIDE.replace_all(sentence, "");
        let items: Vec<&str> = match DEMAND.find(&sentence) {
            Some(demand) => SEPARATOR.split(&sentence[demand.end()..]).collect(),
            None if programs::named(&sentence).is_some() => vec![&sentence],
            None => continue,
        };
        for item in items {
            if let Some(commands) = programs::named(item) {
                found.add(Requirement::new(NeedKind::Program, commands, SOURCE));
            } else if let Some(key) = KEY.find(item) {
                found.add(Requirement::new(NeedKind::Key, vec![key.as_str().into()], SOURCE));
            }
        }
    }
    if !text.trim().is_empty() {
        found.note(SOURCE, text);
    }
}
