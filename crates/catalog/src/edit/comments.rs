//! Which comments belong to which entry of a YAML document.

use std::ops::Range;

use super::matching::Slot;
use super::outline::{Entry, column, line_end};
use crate::document::Style;

/// The comments and blank lines around an entry.
#[derive(Default)]
pub(super) struct Notes {
    pub above: Vec<String>,
    /// In a block, the deeper comments under it. In brackets, the comment at the end of its line.
    pub below: Vec<String>,
}

pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// The lines that a gap holds entirely.
pub(super) fn whole_lines(gap: &str) -> Vec<String> {
    let mut lines: Vec<&str> = gap.split('\n').skip(1).collect();
    lines.pop();
    lines.into_iter().filter(|line| is_comment(line) || line.trim().is_empty()).map(String::from).collect()
}

/// The comment on a gap's first line.
pub(super) fn beside(gap: &str) -> Option<&str> {
    gap.lines().next().and_then(|line| Some(&line[line.find('#')?..]))
}

/// The end of an entry's last line. A block takes in the comments under its own last entry.
pub(super) fn body_end(text: &str, entry: &Entry) -> usize {
    match entry.children.last() {
        Some(last) if entry.node.style == Style::Block => below_end(text, last),
        _ => line_end(text, entry.end),
    }
}

/// The end of the comments that stand under an entry of a block, and deeper than it.
pub(super) fn below_end(text: &str, entry: &Entry) -> usize {
    let (end, depth) = (body_end(text, entry), Some(column(text, entry.start)));
    let lines = text[end..].split('\n').skip(1);
    let below = lines.take_while(|line| is_comment(line) && line.find('#') > depth);
    end + below.map(|line| line.len() + 1).sum::<usize>()
}

/// Every comment from an entry's colon or dash up to `stop`, without its indentation.
pub(super) fn within<'a>(text: &'a str, entry: &Entry, stop: usize) -> Vec<&'a str> {
    let mut gaps = Vec::new();
    let end = gaps_in(text, entry, &mut gaps);
    gaps.push(end..stop);
    gaps.into_iter().filter_map(|gap| text.get(gap)).flat_map(str::lines).filter_map(beside).collect()
}

/// Adds the stretches that are neither key nor value, and gives the end of the last value.
fn gaps_in(text: &str, entry: &Entry, gaps: &mut Vec<Range<usize>>) -> usize {
    if entry.children.is_empty() {
        let has_header = entry.node.style == Style::Block;
        let start = if has_header { line_end(text, entry.value_start) } else { entry.value_start };
        gaps.push(entry.head_end..start);
        return entry.end.max(start);
    }
    entry.children.iter().fold(entry.head_end, |position, child| {
        gaps.push(position..child.start);
        gaps_in(text, child, gaps)
    })
}

/// A comment above a removed entry may be about more than that entry, so it moves to the next one that stays.
/// `more` gives the other lines of a removed entry that are to move with it. Gives those that have no such entry.
pub(super) fn keep_comments_of_removed(
    notes: &mut [Notes],
    slots: &[Slot],
    more: impl Fn(usize) -> Vec<String>,
) -> Vec<String> {
    let mut stays = vec![false; notes.len()];
    slots.iter().filter_map(|slot| slot.old).for_each(|index| stays[index] = true);
    let mut carried = Vec::new();
    for (index, notes) in notes.iter_mut().enumerate() {
        if stays[index] {
            notes.above.splice(..0, carried.drain(..));
            continue;
        }
        if notes.above.iter().any(|line| is_comment(line)) {
            carried.append(&mut notes.above);
        }
        carried.extend(more(index));
    }
    carried
}
