//! A skill file's keys, sorted into known and unknown, and readers for the cosmetic ones.

use std::str::FromStr;

use super::misplaced::read_as_own;
use crate::document::{Hashes, Kind, Node, Pair, Style};
use crate::keys::{Key, MAX_KEYS, misspelt, same_name};
use crate::problem::Problem;

pub(super) struct Fields<'a> {
    /// The file, with Unix line ends.
    text: &'a str,
    pub known: Vec<(Key, &'a Pair)>,
    pub unknown: Vec<&'a Pair>,
    pub problems: &'a mut Vec<Problem>,
}

/// The value under a name, whatever its letter case and separators.
pub(super) fn child<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    node.pairs()
        .iter()
        .find(|pair| same_name(pair.name(), name))
        .map(|pair| &pair.value)
        .filter(|value| !value.is_null())
}

/// A value of any shape as one text. YAML makes a map of `- Style: be brief`, and its author meant a sentence.
fn flattened(node: &Node) -> String {
    match &node.kind {
        Kind::Scalar(_) => node.text().unwrap_or_default().to_owned(),
        Kind::List(items) => items.iter().map(flattened).collect::<Vec<_>>().join("\n"),
        Kind::Map(pairs) => {
            let lines =
                pairs.iter().map(|pair| format!("{}: {}", flattened(&pair.key), flattened(&pair.value)));
            lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
        }
    }
}

/// The tree with `#word` kept in every key that holds prose or a pattern.
pub(super) fn with_hashes(text: &str, tree: &Node, problems: &mut Vec<Problem>) -> Node {
    let hashes = Hashes::of(text);
    let restore = |pair: &Pair| {
        let restored = match Key::of(pair.name()).or_else(|| Key::near(pair.name())) {
            Some(Key::Trigger | Key::Triggers) => {
                hashes.restored(&pair.value, |name| matches!(name, "pattern" | "patterns" | "keywords"))
            }
            Some(
                Key::Description
                | Key::Instructions
                | Key::Rules
                | Key::Examples
                | Key::CounterExamples
                | Key::WhenToUse
                | Key::ArgumentHint,
            ) => hashes.restored(&pair.value, |_| true),
            _ => None,
        };
        let Some(value) = restored else { return pair.clone() };
        let message = format!("`{}` holds a `#`, which was read as text and not as a comment", pair.name());
        problems
            .push(Problem::warning("repaired", message).at(pair.key.start).fix("Put the text in quotes."));
        Pair { key: pair.key.clone(), value }
    };
    Node::map(tree.pairs().iter().map(restore).collect())
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a str, tree: &'a Node, problems: &'a mut Vec<Problem>) -> Result<Self, Problem> {
        let mut fields = Self { text, known: Vec::new(), unknown: Vec::new(), problems };
        fields.sort(tree, false);
        match fields.known.get(MAX_KEYS) {
            None => Ok(fields),
            Some((_, pair)) => {
                Err(Problem::error("too-large", format!("the skill sets more than {MAX_KEYS} keys"))
                    .at(pair.key.start)
                    .fix("Give each key once."))
            }
        }
    }

    fn sort(&mut self, tree: &'a Node, is_merged: bool) {
        let pairs = tree.pairs().iter().filter(|pair| pair.name() != "<<");
        let pairs: Vec<_> = pairs.map(|pair| (Key::of(pair.name()), pair)).collect();
        let present: Vec<Key> = pairs.iter().filter_map(|(key, _)| *key).take(MAX_KEYS).collect();
        for (key, pair) in pairs {
            match key {
                _ if self.known.len() > MAX_KEYS => return,
                Some(key) if is_merged && !key.is_policy() && self.has(key) => {}
                Some(key) => self.known.push((key, pair)),
                None => self.sort_unknown(pair, &present),
            }
            if key == Some(Key::Requires) {
                self.lift_out_of_table(pair);
            }
        }
        for merged in
            tree.pairs().iter().filter(|pair| pair.name() == "<<").flat_map(|pair| pair.value.items())
        {
            self.sort(merged, true);
        }
    }

    /// A key that is one typo away from a known one is read as that, unless it would replace a value that is `present`.
    fn sort_unknown(&mut self, pair: &'a Pair, present: &[Key]) {
        let name = pair.name();
        match Key::near(name) {
            // Other hosts describe a program under `tool`.
            Some(Key::Tools) if pair.value.is_map() => {}
            Some(key) if key.adds_up() || !present.contains(&key) => {
                self.problems.push(misspelt(pair, key.spelling()));
                return self.known.push((key, pair));
            }
            Some(key) => {
                let fix = format!("Did you mean `{}`?", key.spelling());
                self.warn(pair, "misspelt-key", format!("`{name}` is no known key, and has no effect"), fix);
            }
            None => {}
        }
        self.unknown.push(pair);
    }

    /// In TOML, every key written below `[requires]` lands inside it.
    fn lift_out_of_table(&mut self, table: &'a Pair) {
        for pair in table.value.pairs() {
            let key = Key::meant_by(pair.name())
                .filter(|key| key.is_unmistakable_policy() || *key == Key::Triggers);
            if let Some(key) = key {
                self.problems.push(read_as_own(pair, table));
                self.known.push((key, pair));
            }
        }
    }

    pub fn warn(&mut self, pair: &Pair, code: &'static str, message: String, fix: impl Into<Box<str>>) {
        self.problems.push(Problem::warning(code, message).at(pair.key.start).fix(fix));
    }

    pub fn ignore(&mut self, pair: &Pair, expected: &str) {
        let message = format!("`{}` is ignored, because it is not {expected}", pair.name());
        self.warn(pair, "ignored-key", message, format!("Give it {expected}, or remove it."));
    }

    pub fn has(&self, key: Key) -> bool {
        self.known.iter().any(|(known, _)| *known == key)
    }

    pub fn all(&self, key: Key) -> Vec<&'a Pair> {
        self.known.iter().filter(|(known, _)| *known == key).map(|(_, pair)| *pair).collect()
    }

    /// Of several spellings the usual one wins, and of repeats the last.
    pub fn one(&mut self, key: Key) -> Option<&'a Pair> {
        let mut all = self.all(key);
        all.retain(|pair| !pair.value.is_null());
        let chosen = *all.iter().max_by_key(|pair| pair.name() == key.spelling())?;
        if let Some(other) = all.iter().find(|pair| !std::ptr::eq(**pair, chosen)) {
            let message =
                format!("`{}` is ignored, because line {} sets it too", other.name(), chosen.key.start.line);
            self.warn(other, "duplicate-key", message, "Keep one of the two.");
        }
        Some(chosen)
    }

    /// The rest of the line on which a value begins and ends.
    fn rest_of_line(&self, value: &Node) -> Option<&'a str> {
        if value.alias || value.start.line != value.end.line {
            return None;
        }
        let line = self.text.lines().nth(value.start.line.checked_sub(1)? as usize)?;
        Some(line[line.char_indices().nth(value.start.column as usize)?.0..].trim_end())
    }

    pub fn text(&mut self, key: Key) -> Option<String> {
        let pair = self.one(key)?;
        let value = &pair.value;
        // `[room]` and `{{name}}` are collections to YAML, and text to their authors.
        let bracketed = self
            .rest_of_line(value)
            .filter(|line| value.style == Style::Flow && line.starts_with(['[', '{']));
        let text = match bracketed {
            Some(line) => line
                .chars()
                .take((value.end.column.saturating_sub(value.start.column) + 1) as usize)
                .collect(),
            None => flattened(value),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// One text for each item.
    pub fn sentences(&mut self, key: Key) -> Vec<String> {
        for pair in self.all(key).into_iter().filter(|pair| pair.value.items().iter().any(Node::is_null)) {
            let message = format!("an item of `{}` is empty, and is ignored", pair.name());
            self.warn(pair, "ignored-key", message, "If its text starts with `#`, put it in quotes.");
        }
        let sentence = |item: &Node| {
            let request =
                ["input", "prompt", "user", "query", "message"].iter().find_map(|name| child(item, name));
            flattened(request.filter(|_| key != Key::Rules).unwrap_or(item))
        };
        let items = self.all(key).into_iter().flat_map(|pair| pair.value.items());
        items.map(sentence).filter(|text| !text.is_empty()).collect()
    }

    /// A list, or one text with commas.
    pub fn words(&self, key: Key) -> Vec<String> {
        self.all(key).into_iter().flat_map(|pair| words(&pair.value)).collect()
    }

    pub fn number<T: FromStr>(&mut self, pair: &Pair, expected: &str, is_valid: fn(&T) -> bool) -> Option<T> {
        let number = pair.value.text()?.replace('_', "").parse().ok().filter(is_valid);
        if number.is_none() {
            self.ignore(pair, expected);
        }
        number
    }

    pub fn choice<T: Copy>(&mut self, key: Key, choices: &[(&str, T)]) -> Option<T> {
        let pair = self.one(key)?;
        let written = pair.value.text().unwrap_or("?");
        let choice = choices.iter().find(|(name, _)| same_name(name, written)).map(|(_, choice)| *choice);
        if choice.is_none() && !same_name(written, "none") {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            self.ignore(pair, &format!("one of {}", names.join(", ")));
        }
        choice
    }
}

pub(super) fn words(value: &Node) -> Vec<String> {
    let texts = value.items().iter().filter_map(Node::text);
    texts
        .flat_map(|text| text.split(','))
        .map(str::trim)
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
