//! Where to cut a text that is too long for one message. Lengths are UTF-16 units, the strictest count that
//! either service uses.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

pub fn length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The longest beginning that fits.
fn head(text: &str, limit: usize) -> &str {
    let mut used = 0;
    let over = text.char_indices().find(|(_, letter)| {
        used += letter.len_utf16();
        used > limit
    });
    over.map_or(text, |(index, _)| &text[..index])
}

/// On one line, and with an ellipsis if it had to be cut.
pub fn shortened(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if length(&line) <= limit { line } else { format!("{}…", head(&line, limit - 1)) }
}

/// The block that a cut at this place would fall inside. The blocks are in order.
pub fn block_around(blocks: &[Range<usize>], place: usize) -> Option<&Range<usize>> {
    blocks.get(blocks.partition_point(|block| block.end <= place)).filter(|block| block.start < place)
}

/// The end of the message that begins at `start`. A code block is cut only if no message can hold it.
pub fn cut(text: &str, start: usize, blocks: &[Range<usize>], limit: usize) -> usize {
    let window = head(&text[start..], limit);
    let end = start + window.len();
    if end == text.len() {
        return end;
    }
    let after = |gap: &str| window.rfind(gap).map(|at| at + gap.len()).filter(|at| *at > window.len() / 2);
    let place = ["\n\n", "\n", " "]
        .into_iter()
        .find_map(after)
        .map_or_else(|| between_letters(text, start, end), |at| start + at);
    match block_around(blocks, place) {
        Some(block) if block.end <= end => block.end,
        Some(block) if block.start > start => block.start,
        _ => place,
    }
}

fn between_letters(text: &str, start: usize, end: usize) -> usize {
    let rest = &text[start..];
    let end = end - start;
    let mut cursor = GraphemeCursor::new(end, rest.len(), true);
    let earlier =
        cursor.is_boundary(rest, 0).is_ok_and(|is| !is).then(|| cursor.prev_boundary(rest, 0).ok().flatten());
    start + earlier.flatten().filter(|at| *at > end / 2).unwrap_or(end)
}

/// The ranges of all the messages.
pub fn pieces(text: &str, blocks: &[Range<usize>], limit: usize) -> impl Iterator<Item = Range<usize>> {
    let next = move |start: usize| (start < text.len()).then(|| start..cut(text, start, blocks, limit));
    std::iter::successors(next(0), move |piece| next(piece.end))
        .filter(|piece| !text[piece.clone()].trim().is_empty())
}

/// Long texts made of what Markdown and the two services find hard.
#[cfg(test)]
pub fn awkward_text() -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::prelude::*;
    let bits = [
        "word ",
        "\n",
        "\n\n",
        "```",
        "```rust\n",
        "\n```\n",
        "`",
        "**",
        "*",
        "_",
        "~~",
        "[a](https://b.example)",
        "> ",
        "- ",
        "# ",
        "@name",
        "👩‍👩‍👧",
        "語",
        "\\",
        "<b>",
        "| a |\n|---|\n",
        "    ",
    ];
    let repeated = (prop::sample::select(bits.to_vec()), prop_oneof![9 => 1..3usize, 1 => 1..900usize]);
    prop::collection::vec(repeated.prop_map(|(bit, times)| bit.repeat(times)), 0..60)
        .prop_map(|bits| bits.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split<'a>(text: &'a str, blocks: &[Range<usize>], limit: usize) -> Vec<&'a str> {
        pieces(text, blocks, limit).map(|piece| &text[piece]).collect()
    }

    #[test]
    fn a_cut_falls_between_paragraphs_words_or_whole_letters() {
        assert_eq!(split("one two\n\nsix\nten four", &[], 14), ["one two\n\n", "six\nten four"]);
        assert_eq!(split("one two three", &[], 10), ["one two ", "three"]);
        assert_eq!(split("abcde🇳🇴f", &[], 8), ["abcde", "🇳🇴f"]);
    }

    #[test]
    fn a_block_that_fits_a_message_stays_whole() {
        assert_eq!(split("ab [one two ten]", std::slice::from_ref(&(3..16)), 14), ["ab ", "[one two ten]"]);
    }
}
