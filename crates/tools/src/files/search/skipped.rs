//! What a search passed over, so that "no matches" is never taken for more than it means.

use std::collections::BTreeMap;

const NAMES_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NotUtf8,
    TooLarge,
    Unreadable,
    Ignored,
    LinkedFolder,
    LinkOutside,
    Binary,
    Denied,
}

impl Cause {
    fn words(self) -> &'static str {
        match self {
            Self::NotUtf8 => "their text is not UTF-8",
            Self::TooLarge => "they are over 16 MiB",
            Self::Unreadable => "they cannot be opened",
            Self::Ignored => "a .gitignore or .ignore lists them (set include_ignored)",
            Self::LinkedFolder => "they are links to folders (give one as `path`)",
            Self::LinkOutside => "they are links that lead to no file that may be read",
            Self::Binary => "they are binary",
            Self::Denied => "no tool may read them",
        }
    }

    /// The file is among those that were asked for, and may well hold a match.
    fn is_failure(self) -> bool {
        matches!(self, Self::NotUtf8 | Self::TooLarge | Self::Unreadable)
    }
}

/// For each cause, how many files or folders, and the first names.
#[derive(Default)]
pub struct Skipped(BTreeMap<Cause, (usize, Vec<String>)>);

impl Skipped {
    pub fn add(&mut self, cause: Cause, name: String) {
        let (count, names) = self.0.entry(cause).or_default();
        *count += 1;
        if names.len() < NAMES_SHOWN && cause != Cause::Denied {
            names.push(name);
        }
    }

    pub fn notes(&self) -> Vec<String> {
        self.0.keys().map(|cause| self.note(*cause)).collect()
    }

    /// For a tool stage, whose result has no room for a note.
    pub fn failure(&self) -> Option<String> {
        let cause = self.0.keys().find(|cause| cause.is_failure())?;
        Some(format!("{} Leave them out with `path` or `glob`.", self.note(*cause)))
    }

    fn note(&self, cause: Cause) -> String {
        let (count, names) = &self.0[&cause];
        let which = match count - names.len() {
            0 => names.join(", "),
            _ if names.is_empty() => count.to_string(),
            more => format!("{} and {more} more", names.join(", ")),
        };
        format!("Not searched, because {}: {which}.", cause.words())
    }
}
