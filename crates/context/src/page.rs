//! Builds the text that a strategy adds to the prompt, within a budget of bytes.

/// A shorter excerpt would say nothing.
const SHORTEST_EXCERPT: usize = 120;
const CUT: &str = "[cut]";

/// What one strategy loaded.
#[derive(Debug, Default)]
pub struct Page {
    pub text: String,
    /// The files, commits or memories that it came from.
    pub sources: Vec<String>,
    /// There was more than the budget holds.
    pub truncated: bool,
    /// Why it is empty or incomplete, if not for the budget.
    pub note: Option<String>,
    budget: usize,
}

impl Page {
    pub(crate) fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// An empty page, and why.
    pub fn noting(note: &str) -> Self {
        Self { note: Some(note.to_owned()), ..Self::default() }
    }

    pub(crate) fn room(&self) -> usize {
        self.budget.saturating_sub(self.text.len())
    }

    /// Adds the whole line, or nothing. Names from the disk cannot break out of it.
    pub(crate) fn line(&mut self, line: &str) -> bool {
        let fits = line.len() < self.room();
        if fits {
            self.text.push_str(&line.replace(char::is_control, " "));
            self.text.push('\n');
        }
        self.truncated |= !fits;
        fits
    }

    /// Adds lines under a heading until they take `most` bytes, and says how many it added.
    pub(crate) fn list(
        &mut self,
        heading: &str,
        lines: impl IntoIterator<Item = String>,
        most: usize,
    ) -> usize {
        let end = self.text.len() + most.min(self.room());
        let mut added = 0;
        for line in lines {
            let framing = if added == 0 { heading.len() + 3 } else { 2 };
            if self.text.len() + framing + line.len() > end {
                self.truncated = true;
                break;
            }
            if added == 0 {
                self.line(heading);
            }
            self.line(&line);
            added += 1;
        }
        if added > 0 {
            self.line("");
        }
        added
    }

    /// Adds the start of a text, in at most `most` bytes, in a fence that the text cannot close.
    pub(crate) fn quote(&mut self, heading: &str, text: &str, most: usize) -> bool {
        let most = most.min(self.room());
        let text = text.trim_end();
        let mut shown = start(text, most);
        let fence = "`".repeat(shown.split(|letter| letter != '`').map(str::len).fold(2, usize::max) + 1);
        let framing = heading.len() + 2 * fence.len() + 5;
        let whole = framing + text.len() <= most;
        if !whole {
            self.truncated = true;
            let room = most.saturating_sub(framing + CUT.len() + 1);
            if room < SHORTEST_EXCERPT {
                return false;
            }
            shown = start(shown, room);
            shown = shown
                .rsplit_once('\n')
                .filter(|(lines, _)| lines.len() > room / 2)
                .map_or(shown, |(lines, _)| lines);
        }
        self.line(heading);
        self.text.extend([&fence, "\n", shown, "\n", &fence, "\n"]);
        if !whole {
            self.line(CUT);
        }
        self.line("");
        true
    }

    /// The same, for a text that counts as a source.
    pub(crate) fn cite(&mut self, source: &str, heading: &str, text: &str, most: usize) -> bool {
        let added = self.quote(heading, text, most);
        if added {
            self.credit(source);
        }
        added
    }

    pub(crate) fn credit(&mut self, source: &str) {
        if !self.sources.iter().any(|known| known == source) {
            self.sources.push(source.to_owned());
        }
    }

    /// Gives the reason for a page that is still empty.
    pub(crate) fn or_note(&mut self, note: &str) {
        if self.text.is_empty() && !self.truncated {
            self.note.get_or_insert_with(|| note.to_owned());
        }
    }
}

/// At most so many bytes.
pub(crate) fn start(text: &str, bytes: usize) -> &str {
    &text[..skillwire_common::keys::cut_between_keys(text, bytes)]
}

/// The start of a text, on one line.
pub(crate) fn gist(text: &str, bytes: usize) -> String {
    let more = if text.len() > bytes { "…" } else { "" };
    start(text, bytes).split_whitespace().collect::<Vec<_>>().join(" ") + more
}
