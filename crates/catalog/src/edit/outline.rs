//! Where each entry of a YAML document begins and ends, in bytes.

use crate::document::{Kind, Mark, Node, Style, quoted_length};

/// A key with its value, an item with its dash, or the whole document.
pub(super) struct Entry<'a> {
    pub key: Option<&'a str>,
    pub node: &'a Node,
    pub start: usize,
    /// Just after the colon or the dash.
    pub head_end: usize,
    pub value_start: usize,
    pub end: usize,
    /// None for an alias.
    pub children: Vec<Entry<'a>>,
}

struct Locator<'a> {
    text: &'a str,
    /// The byte offset of each character.
    characters: Vec<usize>,
    /// The index of each line's first character.
    lines: Vec<usize>,
}

pub(super) fn outline<'a>(text: &'a str, root: &'a Node) -> Entry<'a> {
    let line_starts = text.chars().zip(1..).filter(|(c, _)| *c == '\n').map(|(_, next)| next);
    let locator = Locator {
        text,
        characters: text.char_indices().map(|(offset, _)| offset).collect(),
        lines: [0].into_iter().chain(line_starts).collect(),
    };
    let mut start = locator.skip_trivia(0);
    while text[start..].starts_with("---") || text[start..].starts_with('%') {
        let skipped = if text[start..].starts_with('%') { line_end(text, start) } else { start + 3 };
        start = locator.skip_trivia(skipped);
    }
    locator.entry(None, root, start, start)
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}

pub(super) fn column(text: &str, offset: usize) -> usize {
    offset - line_start(text, offset)
}

pub(super) fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |end| offset + end)
}

impl<'a> Locator<'a> {
    fn offset(&self, mark: Mark) -> usize {
        let line = self.lines.get(mark.line.saturating_sub(1) as usize);
        line.and_then(|line| self.characters.get(line + mark.column as usize))
            .copied()
            .unwrap_or(self.text.len())
    }

    /// Passes over spaces, comments, anchors and tags.
    fn skip_trivia(&self, mut offset: usize) -> usize {
        loop {
            let rest = self.text[offset..].trim_start_matches([' ', '\t', '\n']);
            offset = self.text.len() - rest.len();
            match rest.chars().next() {
                Some('#') => offset = line_end(self.text, offset),
                Some('&' | '!') => {
                    offset += rest.find([' ', '\t', '\n', ',', ']', '}']).unwrap_or(rest.len())
                }
                _ => return offset,
            }
        }
    }

    /// Just after `sign`, if that is what comes next.
    fn after(&self, offset: usize, sign: char) -> usize {
        let next = self.skip_trivia(offset);
        if self.text[next..].starts_with(sign) { next + 1 } else { offset }
    }

    fn entry(&self, key: Option<&'a str>, node: &'a Node, start: usize, head_end: usize) -> Entry<'a> {
        if !node.alias && node.style == Style::Plain && node.scalar() == Some("") {
            return Entry {
                key,
                node,
                start,
                head_end,
                value_start: head_end,
                end: head_end,
                children: Vec::new(),
            };
        }
        let value_start = self.skip_trivia(head_end);
        let children = if node.alias { Vec::new() } else { self.children(node, value_start) };
        let reported = self.offset(node.end);
        let is_bracketed =
            self.text[value_start..].starts_with(['[', '{']) && self.text[reported..].starts_with([']', '}']);
        let end = match (node.style, children.last()) {
            _ if node.alias => reported,
            (Style::Flow, _) if is_bracketed => reported + 1,
            (_, Some(last)) => last.end,
            (Style::Quoted, _) => value_start + quoted_length(&self.text[value_start..]).unwrap_or(0),
            (Style::Block, _) => self.text[..reported].trim_end_matches([' ', '\t', '\n']).len(),
            _ => reported,
        };
        Entry { key, node, start, head_end, value_start, end: end.max(value_start), children }
    }

    fn children(&self, node: &'a Node, value_start: usize) -> Vec<Entry<'a>> {
        let is_flow = node.style == Style::Flow;
        let mut position =
            value_start + usize::from(is_flow && self.text[value_start..].starts_with(['[', '{']));
        let mut next = |key: Option<&'a Node>, value: &'a Node| {
            let start = self.skip_trivia(self.after(position, ','));
            let head_end = match key {
                Some(key) => self.after(self.entry(None, key, start, self.after(start, '?')).end, ':'),
                None if is_flow => start,
                None => self.after(start, '-'),
            };
            let entry = self.entry(key.map(|key| key.scalar().unwrap_or_default()), value, start, head_end);
            position = entry.end;
            entry
        };
        match &node.kind {
            Kind::Scalar(_) => Vec::new(),
            Kind::List(items) => items.iter().map(|item| next(None, item)).collect(),
            Kind::Map(pairs) => pairs.iter().map(|pair| next(Some(&pair.key), &pair.value)).collect(),
        }
    }
}
