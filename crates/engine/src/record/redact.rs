//! Keeps the keys that Skillwire holds out of everything that it records or shows a model.

use std::sync::Arc;

use memchr::memmem::Finder;
use serde_json::Value;
use skillwire_protocol::RunEvent;

use crate::Services;

const MASK: &str = "[redacted key]";

#[derive(Clone, Default)]
pub(crate) struct Redactor {
    secrets: Arc<[Secret]>,
}

struct Secret {
    plain: String,
    /// Every event is searched, as it is and as JSON would escape it.
    spellings: Vec<Finder<'static>>,
}

impl Secret {
    fn is_in(&self, text: &str) -> bool {
        self.spellings.iter().any(|spelling| spelling.find(text.as_bytes()).is_some())
    }
}

impl Redactor {
    pub fn new(services: &Services) -> Self {
        let mut keys = services.settings.secrets.clone();
        keys.retain(|key| skillwire_plumbing::keys::is_secret(key));
        // Longest first, in case one key holds another.
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
        let secret = |plain: String| {
            let quoted = super::to_json(&plain);
            let mut spellings = vec![plain.as_str(), &quoted[1..quoted.len() - 1]];
            spellings.dedup();
            Secret {
                spellings: spellings.into_iter().map(|text| Finder::new(text).into_owned()).collect(),
                plain,
            }
        };
        Self { secrets: keys.into_iter().map(secret).collect() }
    }

    pub fn text(&self, mut text: String) -> String {
        for secret in &*self.secrets {
            if secret.is_in(&text) {
                text = text.replace(&secret.plain, MASK);
            }
        }
        text
    }

    pub fn finds(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| secret.is_in(text))
    }

    /// The text holds a key, or the mask that stands for one.
    pub fn would_alter(&self, text: &str) -> bool {
        self.finds(text) || text.contains(MASK)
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
