//! What one run has seen, in its own turn and in the earlier ones, for the rules on fetching after reading and on files outside the workspace.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use skillwire_protocol::{Preview, Reads};
use url::{Position, Url};

use crate::files::NamedPaths;
use crate::web::{RESULT_URL_PREFIX, parse_url};

#[derive(Debug, Default)]
pub struct Exposure {
    read_local: AtomicBool,
    supplied: Mutex<HashSet<String>>,
    pub(crate) named: NamedPaths,
}

impl Exposure {
    pub fn user_said(&self, text: &str) {
        self.named.user_said(text);
        let words = text.split(|c: char| c.is_whitespace() || "<>\"`".contains(c));
        for word in words.flat_map(|word| word.split("](")).filter(|word| word.contains(['.', '/'])) {
            let word = word.trim_start_matches(['(', '[', '\'', '*', '“']);
            // Whether a closing mark belongs to the address or to the sentence is not known, so all readings count.
            let sentence_marks = ['.', ',', ';', ':', '!', '?', '\'', '*', '”', '。'];
            let bare = word.trim_end_matches(sentence_marks);
            for reading in [word, bare, bare.strip_suffix([')', ']']).unwrap_or(bare)] {
                self.supply(reading);
            }
        }
    }

    /// For a run that goes on: a person approved this, and the call was made.
    pub fn approved(&self, preview: &Preview) {
        self.named.approved(preview);
    }

    /// Takes note of a tool's result.
    pub fn observe(&self, reads: Reads, output: &str) {
        match reads {
            Reads::LocalFiles => self.read_local_files(),
            Reads::SearchResults => output
                .lines()
                .filter_map(|line| line.strip_prefix(RESULT_URL_PREFIX))
                .for_each(|url| self.supply(url)),
        }
    }

    pub fn read_local_files(&self) {
        self.read_local.store(true, Ordering::Relaxed);
    }

    pub fn has_read_local_files(&self) -> bool {
        self.read_local.load(Ordering::Relaxed)
    }

    pub(crate) fn could_leak_to(&self, url: &Url) -> bool {
        self.has_read_local_files() && !self.supplied.lock().contains(sent_part(url))
    }

    fn supply(&self, text: &str) {
        if let Ok(url) = parse_url(text) {
            self.supplied.lock().insert(sent_part(&url).to_owned());
        }
    }
}

/// All of a URL that can carry data to a server.
fn sent_part(url: &Url) -> &str {
    &url[Position::BeforeUsername..Position::AfterQuery]
}
