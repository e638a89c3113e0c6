//! Writes a YAML document again with another value, copying the text of everything that stays.

use std::ops::Range;

use serde_json::Value;

use super::comments::{Notes, below_end, beside, body_end, keep_comments_of_removed, whole_lines, within};
use super::matching::{Slot, same, slots};
use super::outline::{Entry, column, line_end, line_start};
use super::render::{self, Renderer, entries};
use crate::document::{Kind, Style};

#[derive(Clone, Copy)]
pub(super) struct Rewriter<'a> {
    /// Has Unix line ends, and ends with one.
    pub text: &'a str,
    /// For a second try: writes aliases out, and has no block scalar for a comment to fall into.
    pub cautious: bool,
    pub stages: Option<Stages<'a>>,
    /// A stage keeps every comment for as long as it stays, since the editor also removes keys by itself.
    pub in_stage: bool,
}

/// A pipeline's stages, when it is known which old entry each of them continues.
#[derive(Clone, Copy)]
pub(super) struct Stages<'a> {
    /// The very list inside the wanted value.
    pub list: &'a Value,
    pub old: &'a [Option<usize>],
}

impl<'a> Rewriter<'a> {
    pub fn document(&self, root: &Entry, wanted: &Value) -> String {
        let stop = body_end(self.text, root);
        let new = match root.node.style {
            Style::Block if self.continues(root, wanted) => self.block(root, wanted, root.start),
            Style::Flow if self.continues(root, wanted) => {
                self.flow(root, wanted) + self.slice(root.end..stop)
            }
            _ => self.renderer().block(wanted, self.column(root.start)) + self.slice(root.end..stop),
        };
        let ending = if root.start == self.text.len() { "\n" } else { self.slice(stop..self.text.len()) };
        format!("{}{new}{ending}", self.slice(0..root.start))
    }

    /// Empty when an odd document gives an odd range. The result is always checked.
    fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    fn column(&self, offset: usize) -> usize {
        column(self.text, offset)
    }

    fn renderer(&self) -> Renderer {
        Renderer { block_scalars: !self.cautious, inline_items: true }
    }

    fn stays(&self, old: &Entry, wanted: &Value) -> bool {
        let is_rewritten = old.node.alias || !old.children.is_empty() || old.node.style == Style::Block;
        !(self.cautious && is_rewritten) && same(old.node, wanted)
    }

    /// Whether the old collection can be edited entry by entry.
    fn continues(&self, old: &Entry, wanted: &Value) -> bool {
        let is_bare_pair = old.node.style == Style::Flow
            && old.children.first().is_some_and(|first| first.start == old.value_start);
        let is_alike = matches!(
            (&old.node.kind, wanted),
            (Kind::List(_), Value::Array(_)) | (Kind::Map(_), Value::Object(_))
        );
        is_alike && !is_bare_pair && !old.children.is_empty() && entries(wanted).next().is_some()
    }

    /// The entries of the new collection, and the rewriter for them.
    fn slots<'w>(&self, old: &Entry, wanted: &'w Value) -> (Vec<Slot<'w>>, Self) {
        let Some(stages) = self.stages.filter(|stages| std::ptr::eq(stages.list, wanted)) else {
            return (slots(&old.children, wanted), *self);
        };
        let slots = entries(wanted).zip(stages.old).map(|((key, value), &old)| Slot { old, key, value });
        (slots.collect(), Self { in_stage: true, ..*self })
    }

    /// The comments that a removed entry leaves behind, besides those above it, as lines.
    fn left_by(&self, old: &Entry, stop: usize, column: usize) -> Vec<String> {
        let comments = if self.in_stage { within(self.text, old, stop) } else { Vec::new() };
        comments.iter().map(|comment| " ".repeat(column) + comment).collect()
    }

    /// An entry of a block collection, up to the end of its last line.
    fn entry(&self, old: &Entry, wanted: &Value) -> String {
        let stop = body_end(self.text, old);
        if self.stays(old, wanted) {
            return self.slice(old.start..stop).to_owned();
        }
        let around =
            |value: &str| [self.slice(old.start..old.value_start), value, self.slice(old.end..stop)].concat();
        if self.continues(old, wanted) {
            if old.node.style == Style::Flow {
                return around(&self.flow(old, wanted));
            }
            let from = line_end(self.text, old.head_end).min(old.value_start);
            return self.slice(old.start..from).to_owned() + &self.block(old, wanted, from);
        }
        let is_inline =
            old.value_start < old.end && old.node.style != Style::Block && old.children.is_empty();
        let new = match wanted.as_str() {
            Some(text) if old.node.style == Style::Quoted && !text.contains('\n') => {
                format!(" {}", render::quoted(text))
            }
            _ => self.renderer().value(wanted, self.column(old.start), old.key.is_none()),
        };
        if is_inline && !new.contains('\n') {
            return around(&new[1..]);
        }
        self.replaced(old, &new)
    }

    /// The old key with a new value, and with the comments that the old value had.
    fn replaced(&self, old: &Entry, new: &str) -> String {
        let comments = within(self.text, old, body_end(self.text, old));
        let (first, rest) = new.split_at(new.find('\n').unwrap_or(new.len()));
        let margin = format!("\n{}", " ".repeat(self.column(old.start)));
        let beside = comments.first().map(|comment| format!(" {comment}")).unwrap_or_default();
        let below: String = comments.iter().skip(1).flat_map(|comment| [margin.as_str(), comment]).collect();
        [self.slice(old.start..old.head_end), first, &beside, rest, &below].concat()
    }

    /// A block collection from `from`, which is its first entry's start or the end of the line above it.
    fn block(&self, old: &Entry, wanted: &Value, from: usize) -> String {
        let column = self.column(old.value_start);
        let mut notes: Vec<Notes> = Vec::new();
        let mut position = from;
        for child in &old.children {
            let above = whole_lines(self.slice(position..child.start));
            position = below_end(self.text, child);
            let below = self.slice(body_end(self.text, child)..position).lines().skip(1);
            notes.push(Notes { above, below: below.map(String::from).collect() });
        }
        let (slots, inner) = self.slots(old, wanted);
        let left_over = keep_comments_of_removed(&mut notes, &slots, |index| {
            self.left_by(&old.children[index], below_end(self.text, &old.children[index]), column)
        });
        let has_block_items =
            old.children.iter().all(|child| child.node.is_map() && child.node.style == Style::Block);
        let renderer = Renderer { inline_items: wanted.is_object() || !has_block_items, ..self.renderer() };

        let margin = format!("\n{}", " ".repeat(column));
        let note = |line: &String| format!("\n{line}");
        let mut new = String::new();
        for slot in &slots {
            let Some(index) = slot.old else {
                new.extend([margin.clone(), renderer.entry(slot.key, slot.value, column)]);
                continue;
            };
            new.extend(notes[index].above.iter().map(note));
            new.extend([margin.clone(), inner.entry(&old.children[index], slot.value)]);
            new.extend(notes[index].below.iter().map(note));
        }
        new.extend(left_over.iter().map(note));
        match new.strip_prefix(&margin) {
            Some(rest) if from == old.value_start => rest.to_owned(),
            _ => new,
        }
    }

    /// A collection in brackets, from the opening one to the closing one.
    fn flow(&self, old: &Entry, wanted: &Value) -> String {
        let (slots, inner) = self.slots(old, wanted);
        let texts = slots.iter().map(|slot| match slot.old {
            Some(index) => inner.flow_entry(&old.children[index], slot),
            None => render::flow_entry(slot.key, slot.value),
        });
        let starts = old.children.iter().map(|child| child.start).chain([old.end]);
        let ends = [old.value_start].into_iter().chain(old.children.iter().map(|child| child.end));
        let gaps: Vec<&str> = ends.zip(starts).map(|(end, start)| self.slice(end..start)).collect();
        let (opening, closing) = (gaps[0], gaps[gaps.len() - 1]);
        if slots.iter().map(|slot| slot.old).eq((0..old.children.len()).map(Some)) {
            return gaps.iter().zip(texts).map(|(gap, text)| format!("{gap}{text}")).collect::<String>()
                + closing;
        }
        if !gaps.iter().any(|gap| gap.contains('\n')) {
            return format!("{opening}{}{closing}", texts.collect::<Vec<_>>().join(", "));
        }
        self.flow_by_lines(old, &slots, texts.collect(), &gaps)
    }

    /// One entry a line. `gaps` holds the text before each old entry, and after the last.
    fn flow_by_lines(&self, old: &Entry, slots: &[Slot], texts: Vec<String>, gaps: &[&'a str]) -> String {
        let first_line = self.slice(line_start(self.text, old.value_start)..old.value_start);
        let outer = first_line.len() - first_line.trim_start_matches([' ', '-']).len();
        let column =
            old.children.last().map_or(0, |last| self.column(last.start)).clamp(outer + 2, outer + 16);
        let notes = gaps.windows(2).map(|pair| Notes {
            above: whole_lines(pair[0]),
            below: beside(pair[1]).into_iter().map(String::from).collect(),
        });
        let mut notes: Vec<Notes> = notes.collect();
        let mut last_lines = keep_comments_of_removed(&mut notes, slots, |index| {
            let child = &old.children[index];
            self.left_by(child, child.end + gaps[index + 1].find('\n').unwrap_or(0), column)
        });
        last_lines.extend(whole_lines(gaps[gaps.len() - 1]));

        let (open, close) = if old.node.is_map() { ("{", "}") } else { ("[", "]") };
        let mut lines = vec![[open].into_iter().chain(beside(gaps[0])).collect::<Vec<_>>().join(" ")];
        for (position, (slot, text)) in slots.iter().zip(texts).enumerate() {
            let notes = slot.old.map(|index| std::mem::take(&mut notes[index])).unwrap_or_default();
            lines.extend(notes.above);
            // No comma after the last entry, so that a file of JSON keeps its form.
            let comma = if position + 1 < slots.len() { "," } else { "" };
            let comment = notes.below.first().map(|comment| format!(" {comment}")).unwrap_or_default();
            lines.push(format!("{}{text}{comma}{comment}", " ".repeat(column)));
        }
        lines.extend(last_lines);
        let is_root = old.start == old.value_start && outer == 0;
        lines.push(format!("{}{close}", " ".repeat(if is_root { 0 } else { outer + 2 })));
        lines.join("\n")
    }

    fn flow_entry(&self, old: &Entry, slot: &Slot) -> String {
        let head = self.slice(old.start..old.value_start);
        if self.stays(old, slot.value) {
            self.slice(old.start..old.end).to_owned()
        } else if self.continues(old, slot.value) {
            head.to_owned() + &self.flow(old, slot.value)
        } else if let (Style::Quoted, Some(text)) = (old.node.style, slot.value.as_str()) {
            head.to_owned() + &render::quoted(text)
        } else if head.contains('#') {
            head.to_owned() + &render::flow(slot.value)
        } else {
            render::flow_entry(slot.key, slot.value)
        }
    }
}
