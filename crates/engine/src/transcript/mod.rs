//! What a model is sent of a conversation and of its own step.
//!
//! A transcript is made only by reading events. The step that is running, the same step after a crash, later turns and
//! the export therefore all get the same messages, and a provider's cache finds them unchanged.

mod entry;
mod excerpt;
mod read;
mod render;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use skillwire_common::keys::Redactor;
use skillwire_protocol::{Clearing, InlineFile, Mark, StepPath, Summary, WindowUse};

pub use self::entry::{Abilities, Files, Shown, ShownFile, View};
use self::entry::{Body, Entry, Speaker};
pub use self::excerpt::shortened;
pub use self::read::Shelf;
pub use self::render::{MOST_FILE_BYTES, MOST_FILES};
use crate::tokens::{BYTES_PER_TOKEN, estimate};

/// The one tool whose results are the user's own words, which a summary keeps.
pub const ASK_USER: &str = "ask_user";

/// A step of some run.
pub type Source = (String, StepPath);

#[derive(Default)]
pub struct Transcript {
    /// In the order of their marks.
    entries: Vec<Entry>,
    summary: Option<Summary>,
    call_ids: HashSet<String>,
    redactor: Redactor,
    /// How many of the step's own events have been read.
    events_read: usize,
    /// A reply that is no answer. It is shown only together with the request for another.
    faulty_reply: Option<String>,
    /// Texts that events name, and that need not be fetched.
    texts: HashMap<String, Arc<str>>,
    /// Images and PDFs as they are sent, by their files' ids.
    pub media: HashMap<String, InlineFile>,
}

/// Where `read_result` finds a text.
pub enum Kept<'a> {
    Here(&'a str),
    /// Under this name, with one of these steps.
    Stored(&'a str, Vec<&'a Source>),
}

impl Transcript {
    /// For a text that was only just handed to the store.
    pub fn know(&mut self, hash: String, text: Arc<str>) {
        self.texts.insert(hash, text);
    }

    /// Some servers number their calls from zero in every reply. The log finds results by id, and names
    /// hand-offs after it.
    pub fn make_ids_unique(&self, calls: &mut [skillwire_protocol::ToolCall]) {
        for place in 0..calls.len() {
            let mut id = calls[place].id.replace('/', "_");
            while self.call_ids.contains(&id) || calls[..place].iter().any(|call| call.id == id) {
                id = format!("{id}_{}", self.call_ids.len() + place);
            }
            calls[place].id = id;
        }
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    /// Its own part of a request.
    pub fn window_use(&self) -> WindowUse {
        let mut total = WindowUse { messages: self.summary_size() as u32, ..WindowUse::default() };
        self.entries.iter().for_each(|entry| entry.count(&mut total));
        total
    }

    fn summary_size(&self) -> usize {
        self.summary.as_ref().map_or(0, |summary| estimate(&render::summary_text(summary)))
    }

    pub fn size(&self) -> usize {
        self.summary_size() + self.entries.iter().map(Entry::size).sum::<usize>()
    }

    /// Of what no compaction takes away.
    pub fn pinned_size(&self) -> usize {
        self.entries.iter().filter(|entry| entry.is_pinned).map(Entry::size).sum()
    }

    /// What a summary up to this mark would take the place of.
    fn unsummarised<'a>(&'a self, before: &'a Mark) -> impl Iterator<Item = &'a Entry> {
        let is_new =
            |entry: &&Entry| self.summary.as_ref().is_none_or(|summary| entry.mark >= summary.before);
        self.entries.iter().take_while(move |entry| entry.mark < *before).filter(is_new)
    }

    /// The tokens that such a summary would free, its own size aside.
    pub fn size_before(&self, before: &Mark) -> usize {
        self.unsummarised(before).filter(|entry| !entry.is_pinned).map(Entry::size).sum()
    }

    /// All of it came with the request, from a client that keeps its own history.
    pub fn is_clients(&self, before: &Mark) -> bool {
        self.unsummarised(before).all(|entry| entry.is_pinned || entry.is_clients)
    }

    /// The earlier turns that are kept here, and that are not summarised.
    pub fn turns(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.is_request() && !entry.is_pinned && !entry.is_clients)
            .count()
    }

    /// The place of the round whose results the model has yet to see.
    fn unseen_round(&self) -> Option<usize> {
        let last = self.entries.iter().rposition(|entry| !entry.is_request())?;
        Some(last).filter(|last| {
            self.entries[*last].is_own && matches!(self.entries[*last].body, Body::Round { .. })
        })
    }

    /// The fewest old results that have to give way to free so many tokens, or else all of them.
    pub fn clearing_for(&self, tokens: usize) -> Option<Clearing> {
        let (mut freed, mut last) = (0, None);
        for entry in &self.entries[..self.unseen_round().unwrap_or(self.entries.len())] {
            let gain = entry.gain_by_clearing(0);
            if gain > 0 && freed < tokens {
                freed += gain;
                last = Some(entry);
            }
        }
        last.map(|entry| Clearing { before: entry.mark_after(), keep_bytes: 0 })
    }

    /// The same for the newest results, which keep as much of their start as they can.
    pub fn shortening_for(&self, tokens: usize) -> Option<Clearing> {
        let newest = &self.entries[self.unseen_round()?];
        let mut keep = newest.size() * BYTES_PER_TOKEN;
        while keep > 0 && newest.gain_by_clearing(keep) < tokens {
            keep = keep * 3 / 4;
        }
        (newest.gain_by_clearing(keep) > 0)
            .then(|| Clearing { before: newest.mark_after(), keep_bytes: keep as u32 })
    }

    /// Where the newest part begins that has at most so many tokens and turns. It always has the newest results.
    pub fn start_of_last(&self, tokens: usize, turns: usize) -> Option<Mark> {
        let mut start = self.unseen_round().unwrap_or(self.entries.len());
        let (mut size, mut count) = (0, 0);
        for (place, entry) in self.entries.iter().enumerate().rev().filter(|(_, entry)| !entry.is_pinned) {
            size += entry.size();
            count += usize::from(entry.is_request());
            if size > tokens || count > turns {
                break;
            }
            // An answer makes little sense without its question.
            if entry.is_own || entry.is_request() {
                start = start.min(place);
            }
        }
        let last_old = self.entries[..start].iter().rfind(|entry| !entry.is_pinned)?;
        Some(last_old.mark_after())
    }

    /// The mark after its last entry.
    pub fn end(&self) -> Option<Mark> {
        self.entries.last().map(Entry::mark_after)
    }

    pub fn compact(&mut self, clearing: Option<&Clearing>, summary: Option<&Summary>) {
        if let Some(Clearing { before, keep_bytes }) = clearing {
            let old = self.entries.iter_mut().take_while(|entry| entry.mark < *before);
            old.for_each(|entry| entry.clear(*keep_bytes as usize));
        }
        // An earlier turn that went on late may have summarised more than a later one.
        let is_further = |new: &&Summary| self.summary.as_ref().is_none_or(|old| old.before <= new.before);
        if let Some(summary) = summary.filter(is_further) {
            self.entries.retain(|entry| entry.is_pinned || entry.mark >= summary.before);
            self.summary = Some(summary.clone());
        }
    }

    /// Whether a note in it points to `read_result`.
    pub fn has_more_to_read(&self) -> bool {
        self.entries.iter().any(Entry::has_more_to_read)
    }

    /// A transcript reaches only its own results, since those of other steps were got under other grants.
    pub fn kept<'a>(&'a self, name: &'a str) -> Kept<'a> {
        for entry in &self.entries {
            if let Body::Round { calls, results, source, .. } = &entry.body
                && let Some(result) =
                    calls.iter().position(|call| call.id == name).map(|place| &results[place])
            {
                return if result.is_shortened {
                    Kept::Stored(&result.id, vec![source])
                } else {
                    Kept::Here(&result.text)
                };
            }
        }
        let views = self.entries.iter().rev().flat_map(Entry::files).filter_map(|files| files.view.as_ref());
        Kept::Stored(name, views.map(|(_, source)| source).collect())
    }

    /// Each message and result that has files, newest first: its mark, its call, and whether it is this step's own.
    pub fn files(&self) -> Vec<(Mark, Option<String>, bool, &Files)> {
        let mut all = Vec::new();
        for entry in self.entries.iter().rev() {
            let mut add = |call: Option<&String>, files| {
                all.push((entry.mark.clone(), call.cloned(), entry.is_own, files))
            };
            match &entry.body {
                Body::User { files, .. } if !files.is_empty() => add(None, files),
                Body::Round { results, .. } => {
                    let shown =
                        results.iter().filter(|result| !result.files.is_empty() && result.kept != Some(0));
                    shown.for_each(|result| add(Some(&result.id), &result.files));
                }
                _ => {}
            }
        }
        all
    }

    /// The user's messages and answers that a summary up to this mark would take the place of, with the paths of their
    /// files.
    pub fn requests(&self, before: &Mark) -> Vec<String> {
        let mut requests = Vec::new();
        for entry in self.unsummarised(before) {
            match &entry.body {
                Body::User { text, files, speaker: Speaker::User, .. } => {
                    requests.push(files.shown().fold(text.clone(), |text, file| text + &file.line));
                }
                Body::Round { calls, results, .. } => {
                    let answered =
                        calls.iter().zip(results).filter(|(call, result)| call.name == ASK_USER && result.ok);
                    requests.extend(
                        answered.map(|(call, answer)| {
                            format!("{} (in answer to {})", answer.text, call.arguments)
                        }),
                    );
                }
                _ => {}
            }
        }
        requests
    }
}
