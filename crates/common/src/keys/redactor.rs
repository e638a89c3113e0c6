//! Replacing known keys in a text: for good, or so that whoever still holds them can put them back.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;
use sha2::{Digest, Sha256};

use super::{MARK, SHORTEST_SECRET, is_secret};

/// How the plain, the numbered and the sealed mark begin.
const MARK_START: &str = "[redacted key";
const SEAL_DIGITS: usize = 16;

#[derive(Clone, Default)]
pub struct Redactor {
    spellings: Arc<[Spelling]>,
    /// The one that took its place. A run keeps its redactor, and may be given a key that is newer.
    successor: Arc<OnceLock<Redactor>>,
}

/// A key as it is, or as JSON or a URL would write it.
struct Spelling {
    text: String,
    finder: Finder<'static>,
}

pub struct Unsealed {
    pub text: String,
    /// False if a key is not held any more. Its place has the plain mark.
    pub is_whole: bool,
}

/// The text has a mark of any kind.
pub fn holds_mark(text: &str) -> bool {
    text.contains(MARK_START)
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn seal_of(key: &str, salt: &str) -> String {
    let digest = Sha256::new().chain_update(salt).chain_update([0]).chain_update(key).finalize();
    hex::encode(&digest[..SEAL_DIGITS / 2])
}

impl Redactor {
    /// Values that are not worth hiding are left out.
    pub fn new<'a>(keys: impl IntoIterator<Item = &'a String>) -> Self {
        Self::with_declared(keys, [])
    }

    /// A person has said of the `declared` ones that they are secret, so their shape does not matter.
    pub fn with_declared<'a>(
        keys: impl IntoIterator<Item = &'a String>,
        declared: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        let declared = declared.into_iter().filter(|key| key.len() >= SHORTEST_SECRET);
        let mut texts = Vec::new();
        for key in keys.into_iter().filter(|key| is_secret(key)).chain(declared) {
            // A call's arguments are JSON inside JSON.
            texts.extend([key.clone(), in_json(key), in_json(&in_json(key))]);
            texts.push(url::form_urlencoded::byte_serialize(key.as_bytes()).collect());
        }
        texts.sort();
        texts.dedup();
        let spelling = |text: String| Spelling { finder: Finder::new(&text).into_owned(), text };
        Self { spellings: texts.into_iter().map(spelling).collect(), successor: Arc::default() }
    }

    /// Gives the redactor to use from now on. This one and its copies learn the keys of `later` too.
    pub fn succeeded_by(&self, later: Self) -> Self {
        if self.spellings.iter().map(|key| &key.text).eq(later.spellings.iter().map(|key| &key.text)) {
            return self.clone();
        }
        let _ = self.successor.set(later.clone());
        later
    }

    fn spellings(&self) -> impl Iterator<Item = &Spelling> {
        std::iter::successors(Some(self), |redactor| redactor.successor.get())
            .flat_map(|redactor| redactor.spellings.iter())
    }

    pub fn finds(&self, text: impl AsRef<[u8]>) -> bool {
        self.spellings().any(|spelling| spelling.finder.find(text.as_ref()).is_some())
    }

    /// As [`Self::finds`], for something too large to hold in memory.
    pub fn finds_in(&self, mut source: impl std::io::Read) -> std::io::Result<bool> {
        use std::io::Read;
        let overlap = self.spellings().map(|spelling| spelling.text.len()).max().unwrap_or(0);
        let mut window = Vec::new();
        while (&mut source).take(1 << 20).read_to_end(&mut window)? > 0 {
            if self.finds(&window) {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(overlap));
        }
        Ok(false)
    }

    /// The text with [`MARK`] in the place of each key.
    pub fn text(&self, text: String) -> String {
        if self.finds(&text) { self.replace(&text, |_| MARK.to_owned()) } else { text }
    }

    /// Hides the keys in every string of the value.
    pub fn value(&self, value: &mut serde_json::Value) {
        Self::each_string(value, &mut |text| *text = self.text(std::mem::take(text)));
    }

    pub fn each_string(value: &mut serde_json::Value, change: &mut dyn FnMut(&mut String)) {
        use serde_json::Value;
        match value {
            Value::String(text) => change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| Self::each_string(item, change)),
            Value::Object(fields) => fields.values_mut().for_each(|field| Self::each_string(field, change)),
            _ => {}
        }
    }

    /// For a diff, where one mark for all would make a changed key look unchanged. Different keys get numbers.
    pub fn numbered(&self, text: &str) -> String {
        let keys = self.keys_in(text);
        if keys.len() == 1 && !holds_mark(text) {
            return self.text(text.to_owned());
        }
        self.replace(text, |key| {
            format!("{MARK_START} {}]", keys.iter().take_while(|other| **other != key).count() + 1)
        })
    }

    /// What a person meant who was shown `original` with its keys hidden, and sent it back as `edited`.
    /// Marks stay where it cannot be known which key they stand for.
    pub fn carry_over(&self, original: &str, edited: String) -> String {
        match self.keys_in(original)[..] {
            [_, ..] if edited == self.text(original.to_owned()) => original.to_owned(),
            [key] if !holds_mark(original) => edited.replace(MARK, key),
            _ => edited,
        }
    }

    /// The text with a mark in the place of each key that tells which one it was, but only to someone who has it.
    pub fn seal(&self, text: &str, salt: &str) -> String {
        self.replace(text, |key| format!("{MARK_START} {}]", seal_of(key, salt)))
    }

    pub fn unseal(&self, sealed: &str, salt: &str) -> Unsealed {
        let keys: Vec<_> = self.spellings().map(|key| (seal_of(&key.text, salt), &key.text)).collect();
        let mut pieces = sealed.split(MARK_START);
        let mut unsealed = Unsealed { text: pieces.next().unwrap_or_default().to_owned(), is_whole: true };
        for piece in pieces {
            let parts = piece.strip_prefix(' ').and_then(|piece| piece.split_once(']'));
            match parts.filter(|(seal, _)| seal.len() == SEAL_DIGITS && hex::decode(seal).is_ok()) {
                Some((seal, rest)) => {
                    let key = keys.iter().find(|(known, _)| known == seal).map(|(_, key)| key.as_str());
                    unsealed.is_whole &= key.is_some();
                    unsealed.text.extend([key.unwrap_or(MARK), rest]);
                }
                None => unsealed.text.extend([MARK_START, piece]),
            }
        }
        unsealed
    }

    /// How much of a text that is cut off, or still streaming, can go out. The rest could be the start of a key.
    pub fn safe_length(&self, text: &str) -> usize {
        let unfinished = |key: &Spelling| {
            let earliest = (text.len() + 1).saturating_sub(key.text.len());
            (earliest..text.len())
                .find(|&start| text.get(start..).is_some_and(|tail| key.text.starts_with(tail)))
        };
        self.spellings().filter_map(unfinished).min().unwrap_or(text.len())
    }

    /// Where each key starts, in order. Of two that overlap, the earlier and then the longer one counts.
    fn places(&self, text: &str) -> Vec<(usize, &str)> {
        let mut places = Vec::new();
        for key in self.spellings() {
            places.extend(key.finder.find_iter(text.as_bytes()).map(|start| (start, key.text.as_str())));
        }
        places.sort_by_key(|(start, key)| (*start, Reverse(key.len())));
        places.dedup_by(|(later, _), (start, key)| *later < *start + key.len());
        places
    }

    /// Each once, in the order of their first places.
    fn keys_in(&self, text: &str) -> Vec<&str> {
        let mut keys = Vec::new();
        for (_, key) in self.places(text) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys
    }

    fn replace(&self, text: &str, mark: impl Fn(&str) -> String) -> String {
        let mut replaced = String::with_capacity(text.len());
        let mut copied = 0;
        for (start, key) in self.places(text) {
            replaced.extend([&text[copied..start], &mark(key)]);
            copied = start + key.len();
        }
        replaced + &text[copied..]
    }
}
