//! Markdown as Telegram's entities. The text travels as it is, beside a list of styled ranges, so there is no
//! markup for it to break out of.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use crate::chat::Text;
use crate::chat::split::{length, pieces};

const LONGEST_MESSAGE: usize = 4096;
const DEEPEST_INDENT: usize = 6;
/// Invisible. After an `@`, it keeps Telegram from seeing a mention.
const WORD_JOINER: char = '\u{2060}';

pub struct Part {
    pub text: String,
    pub entities: Vec<Entity>,
}

/// The Bot API's `MessageEntity`. It counts in UTF-16 code units.
#[derive(Serialize)]
pub struct Entity {
    #[serde(rename = "type")]
    kind: Kind,
    offset: usize,
    length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Bold,
    Italic,
    Strikethrough,
    Code,
    Pre,
    TextLink,
}

#[derive(Clone, PartialEq)]
enum Style {
    Simple(Kind),
    Link(String),
    Block(Option<String>),
}

/// Stretches of text, each with all its styles. So entities are equal or apart, and never overlap in part.
#[derive(Default)]
struct Rich {
    text: String,
    runs: Vec<(Range<usize>, Vec<Style>)>,
}

pub fn parts(text: Text<'_>) -> Vec<Part> {
    let mut rich = Rich::default();
    match text {
        Text::Markdown(source) => {
            rich.markdown(source);
            if rich.text.trim().is_empty() {
                return parts(Text::Plain(source));
            }
        }
        Text::Plain(text) => rich.prose(text, &[]),
        Text::Verbatim { title, text } => {
            rich.prose(title, &[Style::Simple(Kind::Bold)]);
            rich.end_lines(1);
            rich.code(text, Style::Block(None));
        }
    }
    let blocks = rich.runs.iter().filter(|(_, styles)| matches!(styles.as_slice(), [Style::Block(_)]));
    let blocks: Vec<_> = blocks.map(|(range, _)| range.clone()).collect();
    pieces(rich.text.trim_end(), &blocks, LONGEST_MESSAGE).map(|piece| rich.part(piece)).collect()
}

impl Rich {
    fn markdown(&mut self, source: &str) {
        let mut events = Parser::new_ext(source, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES)
            .into_offset_iter();
        // What each tag that is open adds to the text inside it.
        let mut open: Vec<Vec<Style>> = Vec::new();
        let mut lists = Vec::new();
        let mut block = None;
        let mut at_item_start = false;
        while let Some((event, range)) = events.next() {
            let styles = open.last().cloned().unwrap_or_default();
            let follows_marker = std::mem::take(&mut at_item_start);
            match event {
                Event::Start(Tag::Table(_)) => {
                    // Columns line up only in a fixed-width font.
                    self.end_lines(2);
                    self.code(source[range].trim_end(), Style::Block(None));
                    events.find(|(event, _)| *event == Event::End(TagEnd::Table));
                }
                Event::Start(tag) => {
                    match &tag {
                        Tag::Item => {
                            self.end_lines(1);
                            self.item_marker(&mut lists);
                            at_item_start = true;
                        }
                        Tag::List(first) => {
                            self.end_lines(if lists.is_empty() { 2 } else { 1 });
                            lists.push(*first);
                        }
                        Tag::CodeBlock(kind) => {
                            self.end_lines(2);
                            block = Some(Style::Block(language(kind)));
                        }
                        Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock if !follows_marker => {
                            self.end_lines(2)
                        }
                        _ => {}
                    }
                    open.push(with_style(styles, &tag));
                }
                Event::End(tag) => {
                    open.pop();
                    match tag {
                        TagEnd::List(_) => drop(lists.pop()),
                        TagEnd::CodeBlock => block = None,
                        _ => {}
                    }
                }
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => match &block {
                    Some(style) => self.code(&text, style.clone()),
                    None => self.prose(&text, &styles),
                },
                // Code takes no other style.
                Event::Code(text) => self.code(&text, Style::Simple(Kind::Code)),
                Event::SoftBreak | Event::HardBreak => self.prose("\n", &styles),
                Event::Rule => {
                    self.end_lines(2);
                    self.prose("———", &[]);
                }
                _ => {}
            }
        }
    }

    fn item_marker(&mut self, lists: &mut [Option<u64>]) {
        let indent = "  ".repeat(lists.len().saturating_sub(1).min(DEEPEST_INDENT));
        let marker = match lists.last_mut() {
            Some(Some(number)) => format!("{}.", std::mem::replace(number, *number + 1)),
            _ => "•".into(),
        };
        self.prose(&format!("{indent}{marker} "), &[]);
    }

    /// Makes the text end in this many line breaks, unless it is empty.
    fn end_lines(&mut self, count: usize) {
        let present = self.text.bytes().rev().take(count).take_while(|byte| *byte == b'\n').count();
        if !self.text.is_empty() {
            self.text.push_str(&"\n".repeat(count - present));
        }
    }

    fn prose(&mut self, text: &str, styles: &[Style]) {
        let start = self.text.len();
        for letter in text.chars() {
            // One that follows a letter is part of an email address.
            let opens_mention = |before: &str| !before.ends_with(|c: char| c.is_ascii_alphanumeric());
            if letter.is_ascii_alphanumeric() && self.text.strip_suffix('@').is_some_and(opens_mention) {
                self.text.push(WORD_JOINER);
            }
            self.text.push(letter);
        }
        self.style_from(start, styles);
    }

    fn code(&mut self, text: &str, style: Style) {
        let start = self.text.len();
        self.text.push_str(text);
        self.style_from(start, &[style]);
    }

    fn style_from(&mut self, start: usize, styles: &[Style]) {
        match self.runs.last_mut() {
            Some((range, last)) if range.end == start && last == styles => range.end = self.text.len(),
            _ if styles.is_empty() => {}
            _ => self.runs.push((start..self.text.len(), styles.to_vec())),
        }
    }

    fn part(&self, piece: Range<usize>) -> Part {
        let text = self.text[piece.clone()].trim_end();
        let mut entities = Vec::new();
        let end = piece.start + text.len();
        let mut counted = piece.start;
        let mut offset = 0;
        let runs = &self.runs[self.runs.partition_point(|(range, _)| range.end <= piece.start)..];
        for (range, styles) in runs.iter().take_while(|(range, _)| range.start < end) {
            let start = range.start.max(piece.start);
            offset += length(&self.text[std::mem::replace(&mut counted, start)..start]);
            let size = length(self.text[start..range.end.min(end)].trim_end());
            entities.extend(styles.iter().filter(|_| size > 0).map(|style| entity(style, offset, size)));
        }
        Part { text: text.to_owned(), entities }
    }
}

fn with_style(mut styles: Vec<Style>, tag: &Tag<'_>) -> Vec<Style> {
    let is_linked = styles.iter().any(|style| matches!(style, Style::Link(_)));
    let added = match tag {
        Tag::Strong | Tag::Heading { .. } => Some(Style::Simple(Kind::Bold)),
        Tag::Emphasis | Tag::BlockQuote(_) => Some(Style::Simple(Kind::Italic)),
        Tag::Strikethrough => Some(Style::Simple(Kind::Strikethrough)),
        // A link to `tg://user` is a mention.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if !is_linked => {
            let url = url::Url::parse(dest_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.map(|url| Style::Link(url.into()))
        }
        _ => None,
    };
    styles.extend(added.filter(|added| !styles.contains(added)));
    styles
}

fn language(kind: &CodeBlockKind<'_>) -> Option<String> {
    let CodeBlockKind::Fenced(info) = kind else { return None };
    info.split_whitespace().next().map(str::to_owned)
}

fn entity(style: &Style, offset: usize, length: usize) -> Entity {
    let (kind, url, language) = match style.clone() {
        Style::Simple(kind) => (kind, None, None),
        Style::Link(url) => (Kind::TextLink, Some(url), None),
        Style::Block(language) => (Kind::Pre, None, language),
    };
    Entity { kind, offset, length, url, language }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chat::split::awkward_text;

    fn styled(part: &Part) -> Vec<(Kind, String)> {
        let units: Vec<u16> = part.text.encode_utf16().collect();
        let covered = |it: &Entity| String::from_utf16(&units[it.offset..][..it.length]).unwrap();
        part.entities.iter().map(|entity| (entity.kind, covered(entity))).collect()
    }

    #[test]
    fn markdown_becomes_text_and_entities() {
        let source = "# Tea 🍵\n\n**Boil `it`** <b> [me](tg://user?id=1) [here](https://a.example)\n\n1. one\n   - sub\n2. two\n\n```sh\necho @you\n```\n@you a@b.example";
        let parts = parts(Text::Markdown(source));
        assert_eq!(
            parts[0].text,
            "Tea 🍵\n\nBoil it <b> me here\n\n1. one\n  • sub\n2. two\n\necho @you\n\n@\u{2060}you a@b.example"
        );
        let expected = [
            (Kind::Bold, "Tea 🍵"),
            (Kind::Bold, "Boil"),
            (Kind::Code, "it"),
            (Kind::TextLink, "here"),
            (Kind::Pre, "echo @you"),
        ];
        assert_eq!(styled(&parts[0]), expected.map(|(kind, text)| (kind, text.to_owned())));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn any_markdown_gives_messages_that_telegram_takes(source in awkward_text()) {
            let parts = parts(Text::Markdown(&source));
            prop_assert_eq!(parts.is_empty(), source.trim().is_empty());
            for part in parts {
                prop_assert!(!part.text.trim().is_empty() && length(&part.text) <= LONGEST_MESSAGE);
                prop_assert!(styled(&part).iter().all(|(_, text)| !text.is_empty()));
            }
        }

        #[test]
        fn a_verbatim_text_loses_nothing_and_is_all_code(text in awkward_text()) {
            let parts = parts(Text::Verbatim { title: "Title", text: &text });
            let shown: String = parts.iter().flat_map(styled).filter(|(kind, _)| *kind == Kind::Pre).map(|(_, text)| text).collect();
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&shown), visible(&text));
        }
    }
}
