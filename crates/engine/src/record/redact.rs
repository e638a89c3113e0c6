//! Keeps the keys that Skillwire holds out of everything that it records or shows a model.

use std::sync::Arc;

use serde_json::Value;
use skillwire_protocol::RunEvent;
use skillwire_tools::Toolset;

use crate::Services;

/// Anything shorter is a placeholder for a local server, such as `none`, and would match ordinary words.
const SHORTEST_KEY: usize = 8;
const MASK: &str = "[redacted]";

#[derive(Clone, Default)]
pub(crate) struct Redactor {
    secrets: Arc<[Secret]>,
}

struct Secret {
    plain: String,
    in_json: String,
}

impl Redactor {
    pub fn new(services: &Services, tools: &Toolset) -> Self {
        let mut keys =
            [services.models.secrets(), tools.secrets(), services.settings.secrets.clone()].concat();
        keys.retain(|key| key.len() >= SHORTEST_KEY);
        // Longest first, in case one key holds another.
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        let secret = |plain: String| {
            let quoted = super::to_json(&plain);
            Secret { in_json: quoted[1..quoted.len() - 1].to_owned(), plain }
        };
        Self { secrets: keys.into_iter().map(secret).collect() }
    }

    pub fn text(&self, mut text: String) -> String {
        for secret in &*self.secrets {
            if text.contains(&secret.plain) {
                text = text.replace(&secret.plain, MASK);
            }
        }
        text
    }

    pub fn finds(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| text.contains(&secret.plain) || text.contains(&secret.in_json))
    }

    pub fn event(&self, event: &RunEvent) -> Result<RunEvent, serde_json::Error> {
        let mut value = serde_json::to_value(event)?;
        self.value(&mut value);
        serde_json::from_value(value)
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(std::mem::take(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.value(field)),
            _ => {}
        }
    }

    /// How much of a stream's text can go out now. The rest could be the start of a key.
    pub fn safe_length(&self, text: &str) -> usize {
        let unfinished = |secret: &Secret| {
            let earliest = (text.len() + 1).saturating_sub(secret.plain.len());
            (earliest..text.len())
                .find(|&start| text.get(start..).is_some_and(|tail| secret.plain.starts_with(tail)))
        };
        self.secrets.iter().filter_map(unfinished).min().unwrap_or(text.len())
    }
}
