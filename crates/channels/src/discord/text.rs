//! Text within Discord's limit. Discord reads Markdown itself.

use std::ops::Range;

use crate::chat::Text;
use crate::chat::split::{block_around, cut, pieces};

const LONGEST_MESSAGE: usize = 2000;
const FENCE: &str = "```";
const LONGEST_LANGUAGE: usize = 20;
/// Room for opening a block again, with its language, and for closing it.
const ROOM_FOR_FENCES: usize = LONGEST_LANGUAGE + 12;

pub fn parts(text: Text<'_>) -> Vec<String> {
    match text {
        Text::Markdown(text) => markdown(text),
        // Escaping can double the length.
        Text::Plain(text) => {
            pieces(text, &[], LONGEST_MESSAGE / 2).map(|piece| escaped(&text[piece])).collect()
        }
        Text::Verbatim { title, text } => {
            // Nothing can be escaped in a block, so an invisible space keeps backticks from closing it.
            let text = text.replace("``", "`\u{200b}`").replace("``", "`\u{200b}`");
            markdown(&format!("**{}**\n{FENCE}\n{text}\n{FENCE}", escaped(title.trim())))
        }
    }
}

fn escaped(text: &str) -> String {
    let marks = |letter: char| "\\*_~`|<>#-[]".contains(letter).then_some('\\');
    text.chars().flat_map(|letter| marks(letter).into_iter().chain([letter])).collect()
}

/// A block that has to be cut is closed at the end of one message and opened again in the next.
fn markdown(text: &str) -> Vec<String> {
    let fences: Vec<usize> = text.match_indices(FENCE).map(|(at, _)| at).collect();
    let blocks: Vec<Range<usize>> =
        fences.chunks_exact(2).map(|pair| pair[0]..pair[1] + FENCE.len()).collect();
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let mut end = cut(text, start, &blocks, LONGEST_MESSAGE - ROOM_FOR_FENCES);
        if let Some(block) = block_around(&blocks, end).filter(|block| block.end - end <= FENCE.len() + 1) {
            end = block.end;
        }
        let opening =
            block_around(&blocks, start).map(|block| format!("{FENCE}{}\n", language(&text[block.clone()])));
        let closing = block_around(&blocks, end).map(|_| format!("\n{FENCE}"));
        let piece = text[start..end].trim_end();
        if !piece.is_empty() {
            parts.push([&opening.unwrap_or_default(), piece, &closing.unwrap_or_default()].concat());
        }
        start = end;
    }
    parts
}

fn language(block: &str) -> &str {
    let line = block[FENCE.len()..].split('\n').next().unwrap_or_default().trim();
    let is_name = line.len() <= LONGEST_LANGUAGE
        && line.chars().all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c));
    if is_name { line } else { "" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chat::split::{awkward_text, length};

    fn visible(text: &str) -> String {
        text.split_whitespace().collect()
    }

    #[test]
    fn a_long_block_is_closed_and_opened_again_with_its_language() {
        let parts = markdown(&format!("Look:\n```rust\n{}```\nDone.", "    let a = 1;\n".repeat(200)));
        assert_eq!(parts.len(), 3);
        assert!(parts[1].starts_with("```rust\n    let a") && parts[1].ends_with("1;\n```"));
        assert!(parts[2].starts_with("```rust\n    let a") && parts[2].ends_with("1;\n```\nDone."));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn any_text_fits_and_keeps_its_blocks_closed(text in awkward_text()) {
            let markdown = parts(Text::Markdown(&text));
            for part in markdown.iter().chain(&parts(Text::Plain(&text))) {
                prop_assert!(!part.trim().is_empty() && length(part) <= LONGEST_MESSAGE);
            }
            if text.matches(FENCE).count().is_multiple_of(2) {
                prop_assert!(markdown.iter().all(|part| part.matches(FENCE).count().is_multiple_of(2)));
            }
            prop_assert_eq!(markdown.concat().matches("word").count(), text.matches("word").count());
        }

        #[test]
        fn a_verbatim_text_loses_nothing_and_cannot_leave_its_block(text in awkward_text()) {
            let parts = parts(Text::Verbatim { title: "```", text: &text });
            prop_assert!(parts.iter().all(|part| length(part) <= LONGEST_MESSAGE));
            let shown: String = parts.iter().filter_map(|part| part.split(FENCE).nth(1)).collect();
            prop_assert_eq!(visible(&shown.replace('\u{200b}', "")), visible(&text));
        }
    }
}
