//! A transcript as the messages of a request.

use std::fmt::Write;

use skillwire_models::Message;
use skillwire_protocol::{Content, ContentPart, InlineFile, Summary};

use super::Transcript;
use super::entry::{Body, Files, Shown};

/// The images and PDFs of one request. Anthropic takes 100 images, and Gemini 20 MB after Base64.
pub const MOST_FILES: usize = 50;
pub const MOST_FILE_BYTES: usize = 14 << 20;
const NO_LONGER_SHOWN: &str = "[It is no longer shown, to make room for newer ones.]";

#[derive(Default)]
pub struct Rendered {
    pub messages: Vec<Message>,
    /// As in a chat request.
    pub settled: [usize; 2],
    /// There are more images and PDFs than a request takes, and the oldest have given way.
    pub hides_files: bool,
    /// How many more have to.
    to_hide: usize,
}

impl Transcript {
    pub fn render(&self) -> Rendered {
        let to_hide = self.media_over_limit();
        let mut out = Rendered { hides_files: to_hide > 0, to_hide, ..Rendered::default() };
        let mut summary = self.summary.as_ref();
        let mut is_past_input = false;
        for entry in &self.entries {
            if let Some(summary) = summary.take_if(|summary| entry.mark >= summary.before) {
                out.user(summary_text(summary).into());
                if matches!(entry.body, Body::User { .. }) {
                    out.reply("I will go on from there.");
                }
            }
            if entry.is_request() && !is_past_input {
                out.settled = [out.settled[1], out.messages.len()];
            }
            is_past_input |= entry.is_own;
            match &entry.body {
                Body::User { preface, text, files, .. } => {
                    // Providers refuse an empty message. A stage may have had nothing to say, or a person only files.
                    let text = if text.trim().is_empty() { "(no input)" } else { text };
                    let texts = [preface, text].into_iter().filter(|text| !text.is_empty());
                    let mut parts: Vec<_> = texts.map(|text| ContentPart::Text(text.to_owned())).collect();
                    parts.extend(out.parts_of(files, true, self));
                    out.user(Content(parts));
                }
                Body::Reply(text) => out.reply(text),
                Body::Round { text, calls, results, .. } => {
                    out.messages.push(Message::Assistant { text: text.clone(), calls: calls.clone() });
                    for (call, result) in calls.iter().zip(results) {
                        let mut output = Content::from(result.shown_text(&call.id).into_owned());
                        output.0.extend(out.parts_of(&result.files, result.kept != Some(0), self));
                        out.messages.push(Message::Tool { call: call.id.clone(), output, ok: result.ok });
                    }
                }
            }
        }
        summary.into_iter().for_each(|summary| out.user(summary_text(summary).into()));
        out
    }

    fn media_over_limit(&self) -> usize {
        let shown = self.files().into_iter().flat_map(|(.., files)| files.shown());
        let sizes: Vec<usize> = shown
            .filter_map(
                |file| if let Some(Shown::Media { bytes, .. }) = file.content { Some(bytes) } else { None },
            )
            .collect();
        let mut total = 0;
        let fits = |bytes: &&usize| {
            total += **bytes;
            total <= MOST_FILE_BYTES
        };
        sizes.len() - sizes.iter().take(MOST_FILES).take_while(fits).count()
    }
}

impl Rendered {
    /// Neighbours of one role are joined, since some servers want the roles to take turns. Mistral's models
    /// also take no message of the user's straight after a result.
    fn user(&mut self, content: Content) {
        if matches!(self.messages.last(), Some(Message::Tool { .. })) {
            self.reply("I will read the next message before I go on.");
        }
        match self.messages.last_mut() {
            Some(Message::User(last)) => {
                last.0.extend([ContentPart::Text(String::new())].into_iter().chain(content.0))
            }
            _ => self.messages.push(Message::User(content)),
        }
    }

    fn reply(&mut self, text: &str) {
        let text = if text.trim().is_empty() { "(no answer)" } else { text };
        match self.messages.last_mut() {
            Some(Message::Assistant { text: last, .. }) => last.extend(["\n\n", text]),
            _ => self.messages.push(Message::Assistant { text: text.to_owned(), calls: Vec::new() }),
        }
    }

    fn parts_of(&mut self, files: &Files, with_contents: bool, transcript: &Transcript) -> Vec<ContentPart> {
        let mut parts = Vec::new();
        for file in files.shown() {
            parts.push(ContentPart::Text(file.line.clone()));
            parts.extend(file.content.as_ref().map(|content| match content {
                _ if !with_contents => ContentPart::Text(NO_LONGER_SHOWN.into()),
                Shown::Text(text) | Shown::Start(text) => ContentPart::Text(text.clone()),
                Shown::Media { .. } if self.to_hide > 0 => {
                    self.to_hide -= 1;
                    ContentPart::Text(NO_LONGER_SHOWN.into())
                }
                // An export needs only the names.
                Shown::Media { id, name, tokens, .. } => {
                    ContentPart::File(transcript.media.get(id).cloned().unwrap_or_else(|| InlineFile {
                        name: name.clone(),
                        media_type: String::new(),
                        bytes: [].into(),
                        tokens: *tokens,
                    }))
                }
            }));
        }
        parts
    }
}

pub(super) fn summary_text(Summary { text, requests, effects, .. }: &Summary) -> String {
    let mut out = if text.is_empty() {
        "[The earlier part of this conversation was left out here to make room. Only this is kept of it.]"
            .to_owned()
    } else {
        format!(
            "[The earlier part of this conversation was summarised here to make room. This is a record, and no new request.]\n\n{text}"
        )
    };
    for (heading, lines) in
        [("What the user wrote", requests), ("Calls with effects that were made already", effects)]
    {
        if !lines.is_empty() {
            let _ = write!(out, "\n\n{heading}, oldest first:");
            lines.iter().for_each(|line| out.extend(["\n- ", &line.replace('\n', "\n  ")]));
        }
    }
    out
}
