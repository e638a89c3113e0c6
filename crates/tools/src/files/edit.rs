//! Replacing text in a file. Models write LF whatever the file has, and each line keeps the end that it had.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::too_large;
use super::target::MAX_FILE_BYTES;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub path: String,
    /// The exact text to replace. It must occur once, unless replace_all is set.
    pub old_text: String,
    new_text: String,
    #[serde(default)]
    replace_all: bool,
}

impl Edit {
    /// The new text, and how many places were replaced.
    pub fn apply(&self, text: &str) -> Result<(String, usize), String> {
        let old = with_lf(&self.old_text);
        if old.contains('\r') || (!text.contains("\r\n") && old == self.old_text) {
            let count = self.count(text, &self.old_text)?;
            return Ok((text.replace(&self.old_text, &self.new_text), count));
        }
        let plain = with_lf(text);
        let new = with_lf(&self.new_text);
        let count = self.count(&plain, &old)?;
        // An edit in which nothing else differs is meant to change the line ends.
        let changes_ends = old == new && self.old_text != self.new_text;
        let (same_start, same_end) = if changes_ends { (0, 0) } else { common_ends(&old, &new) };
        let inserted = &new[same_start..new.len() - same_end];

        // Where in `plain` the LFs are that have lost their CR.
        let shortened: Vec<usize> =
            text.match_indices("\r\n").enumerate().map(|(before, (at, _))| at - before).collect();
        let in_text = |at: usize| at + shortened.partition_point(|end| *end < at);
        let last_end = plain.rfind('\n');
        let mut line_end = plain.find('\n');
        let mut edited = String::with_capacity(text.len());
        let mut copied = 0;
        for (at, _) in plain.match_indices(&old) {
            let start = at + same_start;
            if line_end.is_some_and(|end| end < start) {
                line_end = plain[start..].find('\n').map(|end| start + end);
            }
            let is_crlf = line_end.or(last_end).is_some_and(|end| shortened.binary_search(&end).is_ok());
            let removed = in_text(start)..in_text(at + old.len() - same_end);
            edited.push_str(&text[copied..removed.start]);
            copied = removed.end;
            if changes_ends {
                edited.push_str(&self.new_text);
            } else {
                push_lines(&mut edited, inserted, &text[removed], is_crlf);
            }
        }
        edited.push_str(&text[copied..]);
        Ok((edited, count))
    }

    fn count(&self, text: &str, old: &str) -> Result<usize, String> {
        let Some(first) = text.find(old) else {
            return Err("`old_text` is not in the file. Read the file and copy the text exactly.".into());
        };
        let count = text.matches(old).count();
        // Two places may overlap, as in a run of equal lines.
        if !self.replace_all && text[text.ceil_char_boundary(first + 1)..].contains(old) {
            return Err(format!(
                "`old_text` occurs {} times. Give more of the text around it, or set replace_all.",
                count.max(2)
            ));
        }
        if (text.len() - count * old.len() + count * self.new_text.len()) as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
        Ok(count)
    }
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// The lengths of what both texts start with, and of what they end with.
fn common_ends(old: &str, new: &str) -> (usize, usize) {
    fn common(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(same, _)| same.len_utf8()).sum()
    }
    let start = common(old.chars(), new.chars());
    (start, common(old[start..].chars().rev(), new[start..].chars().rev()))
}

/// A line that was among the `removed` keeps its end. A new one ends like the line in which the change starts.
fn push_lines(text: &mut String, inserted: &str, removed: &str, is_crlf: bool) {
    let lines = removed.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    let had_cr: HashMap<&str, bool> =
        lines.map(|line| line.strip_suffix('\r').map_or((line, false), |bare| (bare, true))).collect();
    for line in inserted.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(bare) if had_cr.get(bare).copied().unwrap_or(is_crlf) => text.extend([bare, "\r\n"]),
            _ => text.push_str(line),
        }
    }
}
