//! The labels among which a branch's model chooses, and reading its choice.

use serde_json::{Value, json};
use skillwire_catalog::Json;

/// Words that may stand around a label without changing what it means. Any other might: "not", "hardly", "but".
const FILLER: [&str; 20] = [
    "a",
    "an",
    "the",
    "it",
    "s",
    "is",
    "this",
    "that",
    "text",
    "message",
    "my",
    "final",
    "answer",
    "label",
    "category",
    "classification",
    "i",
    "choose",
    "would",
    "be",
];

pub(crate) struct Labels<'a> {
    labels: Vec<&'a str>,
    /// The label for when none of the others fits, or the model names none.
    pub fallback: Option<&'a str>,
    /// Providers that enforce a schema take only an object at its root.
    pub schema: Value,
}

impl<'a> Labels<'a> {
    pub fn new(labels: impl IntoIterator<Item = &'a str>, fallback: Option<&'a str>) -> Self {
        let labels: Vec<&str> = labels.into_iter().chain(fallback).collect();
        let schema = json!({
            "type": "object",
            "properties": { "label": { "type": "string", "enum": labels } },
            "required": ["label"],
            "additionalProperties": false,
        });
        Self { labels, fallback, schema }
    }

    pub fn listed(&self) -> String {
        self.labels.join(", ")
    }

    pub fn instructions(&self, question: &str) -> String {
        let fallback =
            self.fallback.map(|label| format!(" Choose {label} only if no other fits.")).unwrap_or_default();
        format!(
            "Answer this about the user's text: {question}\n\nChoose exactly one of these labels: {}.{fallback}",
            self.listed()
        )
    }

    /// The label, if the reply can mean nothing else.
    pub fn named_by(&self, reply: &str) -> Option<&'a str> {
        let field = Json::find(reply).ok().and_then(|json| json.field("label").map(Json::as_text));
        let reply = field.as_deref().unwrap_or(reply).trim();
        if let Some(exact) = self.labels.iter().find(|label| **label == reply) {
            return Some(exact);
        }
        if reply.contains(['?', '？', '~']) {
            return None;
        }
        let reply = words(reply);
        let only = |fits: &dyn Fn(&[String]) -> bool| {
            let mut fitting = self.labels.iter().copied().filter(|label| fits(&words(label)));
            fitting.next().filter(|_| fitting.next().is_none())
        };
        let is_filler = |word: &String| FILLER.contains(&word.as_str());
        only(&|label| label == reply).or_else(|| {
            only(&|label| reply.strip_suffix(label).is_some_and(|before| before.iter().all(is_filler)))
        })
    }
}

/// In lower case, and without the marks that Markdown and sentences put around them.
fn words(text: &str) -> Vec<String> {
    let is_break = |c: char| c.is_whitespace() || c.is_ascii_punctuation() || "’“”‘。：".contains(c);
    text.split(is_break).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
