//! Accepts two forms that the YAML specification forbids and nearly every reader allows: a closing bracket at the
//! margin, and quoted text that goes on at the margin. Indenting those lines changes no value.

use std::borrow::Cow;
use std::collections::BTreeSet;

use saphyr_parser::ScanError;

use super::quoted_length;

pub(super) const WIDTH: usize = 16;
/// Each fix means parsing the file again, so the bytes parsed for all of them together are limited.
const MAX_REREAD: usize = 1024 * 1024;

pub(super) struct Padding<'a> {
    pub text: Cow<'a, str>,
    /// The lines that were indented, counted from 1.
    pub lines: BTreeSet<usize>,
    reread: usize,
}

impl<'a> Padding<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.into(), lines: BTreeSet::new(), reread: 0 }
    }

    /// `None` when the error is of another kind.
    pub fn mend(&mut self, error: &ScanError) -> Option<()> {
        let line = error.marker().line();
        let start: usize = self.text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        let rest = &self.text[start..];
        let rest = &rest[rest.char_indices().nth(error.marker().col())?.0..];
        let lines = match error.info() {
            "invalid indentation" if rest.starts_with([']', '}']) => line..=line,
            "invalid indentation in quoted scalar" => {
                line + 1..=line + rest[..quoted_length(rest)?].matches('\n').count()
            }
            _ => return None,
        };
        self.reread += self.text.len() + lines.clone().count() * WIDTH;
        if self.reread > MAX_REREAD || lines.is_empty() || self.lines.contains(lines.start()) {
            return None;
        }
        let indentation = " ".repeat(WIDTH);
        let numbered = self.text.split_inclusive('\n').zip(1..);
        let padded = numbered
            .flat_map(|(text, number)| [if lines.contains(&number) { &indentation } else { "" }, text]);
        self.text = padded.collect::<String>().into();
        self.lines.extend(lines);
        Some(())
    }
}
