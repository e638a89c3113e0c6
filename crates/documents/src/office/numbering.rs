//! The bullets and numbers of Word's lists. They are not in the text, which still refers to "clause 2.1".

use std::collections::HashMap;

use roxmltree::Node;

use super::package::{attribute, children, value};

pub(super) const LEVELS: usize = 9;

pub(super) struct Numbering<'a> {
    definitions: Node<'a, 'a>,
    /// The last number at each level, by definition. Lists that share one count on from each other.
    counts: HashMap<&'a str, [Option<u32>; LEVELS]>,
    begun: Vec<&'a str>,
}

impl<'a> Numbering<'a> {
    pub fn new(definitions: Node<'a, 'a>) -> Self {
        Self { definitions, counts: HashMap::new(), begun: Vec::new() }
    }

    /// What stands before the list's next item. None if there is no such list.
    pub fn next(&mut self, list: &str, level: usize) -> Option<String> {
        let find =
            |name, key, id| children(self.definitions, name).find(|node| attribute(*node, key) == Some(id));
        let instance = find("num", "numId", list)?;
        let shared = value(instance, &["abstractNumId"])?;
        let definition = find("abstractNum", "abstractNumId", shared)?;
        let at = |parent, name, level: usize| {
            children(parent, name).find(|node| attribute(*node, "ilvl") == Some(&level.to_string()))
        };
        let setting = |level, name| value(at(definition, "lvl", level)?, &[name]);
        let start = |level| setting(level, "start").and_then(|start| start.parse().ok()).unwrap_or(1);
        if matches!(setting(level, "numFmt"), Some("bullet") | None) {
            return Some("-".into());
        }

        let restart = at(instance, "lvlOverride", level)
            .and_then(|node| value(node, &["startOverride"])?.parse().ok())
            .filter(|_| !self.begun.contains(&list));
        self.begun.extend(attribute(instance, "numId").filter(|_| restart.is_some()));
        let counts = self.counts.entry(shared).or_default();
        counts[level] = restart.or(counts[level].map(|last| last.saturating_add(1))).or(Some(start(level)));
        counts[level + 1..].fill(None);
        let mut label = setting(level, "lvlText")?.to_owned();
        for (above, count) in counts.iter().enumerate().take(level + 1) {
            let number = spell(count.unwrap_or(start(above)), setting(above, "numFmt").unwrap_or_default());
            label = label.replace(&format!("%{}", above + 1), &number);
        }
        Some(label)
    }
}

fn spell(number: u32, format: &str) -> String {
    const TENS: [&str; 10] = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"];
    const ONES: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let index = number as usize;
    let text = match (format, number) {
        ("lowerLetter" | "upperLetter", 1..100) => {
            char::from(b'a' + ((index - 1) % 26) as u8).to_string().repeat(index.div_ceil(26))
        }
        ("lowerRoman" | "upperRoman", 1..100) => [TENS[index / 10], ONES[index % 10]].concat(),
        _ => number.to_string(),
    };
    if format.starts_with("upper") { text.to_uppercase() } else { text }
}
