//! The older part of a transcript as one text, for a model to summarise.

use std::borrow::Cow;

use skillwire_protocol::{Excerpt, Mark};

use super::Transcript;
use super::entry::{Body, Entry, Speaker};
use super::render::summary_text;

/// Enough of a result to tell what came of the call.
const RESULT_BYTES: usize = 2000;
const ARGUMENT_BYTES: usize = 800;
const GAP: &str = " […] ";

/// The start and the end of a text, in at most so many bytes.
pub fn shortened(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let bytes = bytes.saturating_sub(GAP.len());
    let (start, end) =
        (text.floor_char_boundary(bytes * 2 / 3), text.ceil_char_boundary(text.len() - bytes / 3));
    format!("{}{GAP}{}", &text[..start], &text[end..]).into()
}

impl Transcript {
    /// As much of what lies before the mark as fits in so many bytes, and at least one entry.
    pub fn excerpt(&self, before: &Mark, bytes: usize) -> Option<Excerpt> {
        let mut left =
            bytes.saturating_sub(self.summary.as_ref().map_or(0, |summary| summary_text(summary).len()));
        let message_bytes = left;
        let mut entries = self.unsummarised(before).peekable();
        let mut last = *entries.peek()?;
        for entry in entries {
            let Some(rest) = left.checked_sub(prose(entry, message_bytes).len()) else { break };
            (left, last) = (rest, entry);
        }
        Some(Excerpt { before: last.mark_after(), message_bytes: message_bytes as u32 })
    }

    pub fn text_of(&self, Excerpt { before, message_bytes }: &Excerpt) -> String {
        let summary = self.summary.iter().map(|summary| summary_text(summary) + "\n\n");
        let entries = self.unsummarised(before).map(|entry| prose(entry, *message_bytes as usize));
        format!(
            "<conversation>\n{}</conversation>\n\nWrite the summary now.",
            summary.chain(entries).collect::<String>()
        )
    }
}

fn prose(entry: &Entry, most_bytes: usize) -> String {
    let text = match &entry.body {
        Body::User { speaker, text, files, .. } => {
            let who = if *speaker == Speaker::User { "User" } else { "Note" };
            files.shown().fold(format!("{who}: {text}"), |text, file| text + &file.line)
        }
        Body::Reply(text) => format!("Assistant: {text}"),
        Body::Round { text, calls, results, .. } => {
            calls.iter().zip(results).fold(format!("Assistant: {text}"), |text, (call, result)| {
                let outcome = if result.ok { "Result" } else { "Failure" };
                let (arguments, result) =
                    (shortened(&call.arguments, ARGUMENT_BYTES), shortened(&result.text, RESULT_BYTES));
                format!("{text}\nCall: {} {arguments}\n{outcome}: {result}", call.name)
            })
        }
    };
    format!("{}\n\n", shortened(&text, most_bytes.saturating_sub(16)))
}
