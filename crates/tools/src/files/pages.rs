//! Gives a text or a list in pages, each of which says how to get the next.

use std::ffi::OsStr;

use skillwire_common::keys::cut_between_keys;

use crate::call::Outcome;
use crate::text::{MAX_VERBATIM_BYTES, too_large, whole};

/// Which part of a text is wanted. All numbers start at 1.
pub struct Part {
    pub line: usize,
    pub column: usize,
    pub most_lines: usize,
}

impl Part {
    pub fn is_all(&self) -> bool {
        (self.line, self.column, self.most_lines) == (1, 1, usize::MAX)
    }
}

/// At most `page` bytes of the part. With no `page`, all of it and no note.
pub fn lines(text: &str, part: &Part, page: Option<usize>) -> Outcome {
    let mut window = Window::new(part, page);
    window.push(text);
    window.finish()
}

/// Finds a page in a text that comes in pieces, and holds little more than that page.
pub struct Window<'a> {
    part: &'a Part,
    page: Option<usize>,
    /// From the start of the part.
    kept: String,
    /// How many lines have begun.
    total: usize,
    is_in_line: bool,
    /// In the part's first line.
    characters: usize,
}

impl<'a> Window<'a> {
    pub fn new(part: &'a Part, page: Option<usize>) -> Self {
        Self { part, page, kept: String::new(), total: 0, is_in_line: false, characters: 0 }
    }

    pub fn push(&mut self, text: &str) {
        let Part { line: first, column, most_lines } = *self.part;
        // One byte more than a page shows that the page is full.
        let most = self.page.unwrap_or(MAX_VERBATIM_BYTES) + 1;
        for mut piece in text.split_inclusive('\n') {
            self.total += usize::from(!self.is_in_line);
            self.is_in_line = !piece.ends_with('\n');
            if self.total == first {
                let before = (column - 1).saturating_sub(self.characters);
                self.characters += piece.chars().count();
                piece = piece.char_indices().nth(before).map_or("", |(at, _)| &piece[at..]);
            }
            let room = most.saturating_sub(self.kept.len());
            if self.total >= first && self.total - first < most_lines && room > 0 {
                self.kept.push_str(&piece[..piece.ceil_char_boundary(room)]);
            }
        }
    }

    pub fn finish(self) -> Outcome {
        let Self { part: &Part { line: first, column, .. }, page, kept, total, characters, .. } = self;
        if first > total.max(1) {
            return Err(format!("The file has only {total} lines."));
        }
        if column > characters.max(1) {
            return Err(format!("Line {first} has only {characters} characters."));
        }
        let Some(page) = page else { return whole(kept) };
        if total == 0 {
            return Ok("[The file is empty.]".into());
        }
        let mut wanted = kept.split_inclusive('\n');
        let start = wanted.next().unwrap_or_default();
        if start.len() > page {
            let shown = &start[..cut_between_keys(start, page)];
            let next = column + shown.chars().count();
            return Ok(format!(
                "{shown}\n[Characters {column} to {} of the {characters} in line {first} of {total}. Continue with offset {first} and column {next}.]",
                next - 1,
            ));
        }
        let mut shown = start.to_owned();
        let mut last = first;
        for line in wanted {
            if shown.len() + line.len() > page {
                break;
            }
            shown.push_str(line);
            last += 1;
        }
        if last < total {
            shown += &format!("\n[Lines {first} to {last} of {total}. Continue with offset {}.]", last + 1);
        }
        Ok(shown)
    }

    /// The number of the line that the next piece begins in.
    pub fn line(&self) -> usize {
        self.total + usize::from(!self.is_in_line)
    }
}

/// One page of a list, filled from the list's start.
pub struct Listing {
    first: usize,
    most: usize,
    page: Option<usize>,
    text: String,
    shown: usize,
    /// How many entries were offered, also those before and after the page.
    offered: usize,
    is_full: bool,
}

impl Listing {
    /// With no `page`, it takes the whole list from `offset` on.
    pub fn new(offset: Option<usize>, most: usize, page: Option<usize>) -> Self {
        let first = offset.unwrap_or(1).max(1);
        Self { first, most, page, text: String::new(), shown: 0, offered: 0, is_full: false }
    }

    pub fn add(&mut self, entry: &str) -> Result<(), String> {
        self.offered += 1;
        if self.offered < self.first {
            return Ok(());
        }
        let bytes = self.text.len() + entry.len();
        match self.page {
            Some(page) => self.is_full |= self.shown == self.most || (self.shown > 0 && bytes >= page),
            None if bytes >= MAX_VERBATIM_BYTES => return Err(too_large()),
            None => {}
        }
        if !self.is_full {
            self.text.extend((self.shown > 0).then_some('\n'));
            self.text.push_str(entry);
            self.shown += 1;
        }
        Ok(())
    }

    /// An entry has been left for the next page.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    /// The page, and for a model the `notes` and the way on. `entries` is their name, as in "matches".
    pub fn finish(self, entries: &str, if_none: &str, notes: Vec<String>) -> Outcome {
        let Self { first, shown, offered, .. } = self;
        if self.page.is_none() {
            return Ok(self.text);
        }
        if shown == 0 && offered > 0 {
            return Err(format!("There are only {offered} {entries}."));
        }
        let mut lines = vec![if shown == 0 { if_none.to_owned() } else { self.text }];
        lines.extend(notes.iter().map(|note| format!("[{note}]")));
        if self.is_full {
            let next = first + shown;
            lines.push(format!(
                "[These are {entries} {first} to {}, and there are more. Continue with offset {next}.]",
                next - 1
            ));
        }
        Ok(lines.join("\n"))
    }
}

/// A name that stays on one line and can be told from its neighbours: as a JSON string, if it takes that.
pub fn for_model(name: &OsStr) -> String {
    match name.to_str() {
        None => format!(
            "{} (its name is not UTF-8, so only a command can open it)",
            name.display().to_string().escape_debug()
        ),
        Some(name) if name.contains(char::is_control) || name.trim() != name || name.starts_with('"') => {
            serde_json::Value::from(name).to_string()
        }
        Some(name) => name.to_owned(),
    }
}

/// A name in a list that a later stage takes apart by lines.
pub fn as_data(name: &OsStr) -> Outcome {
    let fits = name.to_str().filter(|name| !name.contains(['\n', '\r']));
    let fault = || format!("The name {name:?} cannot be passed on as one line of text. Rename the file.");
    fits.map(str::to_owned).ok_or_else(fault)
}
