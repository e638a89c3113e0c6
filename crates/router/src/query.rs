//! A message to rank skills for.

use skillwire_catalog::Entry;

use crate::Usable;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub agent: &'a str,
    pub message: &'a str,
    /// Oldest first.
    pub recent: &'a [Turn],
    pub usable: Usable<'a>,
}

/// An earlier message of the conversation, and the ids of the skills that handled it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Turn {
    pub message: String,
    pub skills: Vec<String>,
}

impl<'a> Query<'a> {
    /// The first message of a conversation with the default agent, for which every skill can run.
    pub fn new(message: &'a str) -> Self {
        Self { agent: "default", message, recent: &[], usable: &|_| true }
    }

    pub(crate) fn admits(&self, entry: &Entry) -> bool {
        choosable(entry) && (self.usable)(entry)
    }
}

/// The model may choose it. Ambient and fallback skills are in the prompt without being chosen.
pub(crate) fn choosable(entry: &Entry) -> bool {
    entry.enabled && entry.skill.auto && !entry.skill.ambient && !entry.skill.fallback
}
