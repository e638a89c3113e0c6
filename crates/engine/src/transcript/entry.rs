//! The parts of a transcript, and their sizes.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;
use skillwire_protocol::{FileInfo, Mark, ToolCall, WindowUse};

use super::Source;
use crate::tokens::{BYTES_PER_TOKEN, estimate};

/// The tokens around each message.
const FRAMING: usize = 4;
/// About the length of the note that takes a result's place.
const NOTE_BYTES: usize = 200;

pub(super) struct Entry {
    pub mark: Mark,
    pub body: Body,
    /// It is of the step that the transcript is for.
    pub is_own: bool,
    /// It is what the step was asked, or holds the instructions of a skill that has joined it.
    pub is_pinned: bool,
    /// It came with the request, from a client that keeps its own history.
    pub is_clients: bool,
    /// It is a reply that was no answer, or the request for another. A new attempt begins without them.
    pub is_correction: bool,
}

pub(super) enum Body {
    User {
        speaker: Speaker,
        preface: String,
        text: String,
        files: Files,
    },
    Reply(String),
    /// A reply with calls, and one result for each.
    Round {
        text: String,
        calls: Vec<ToolCall>,
        results: Vec<CallResult>,
        source: Source,
    },
}

/// Who wrote a message that has the user's role.
#[derive(PartialEq)]
pub(super) enum Speaker {
    User,
    Skillwire,
}

#[derive(Default)]
pub(super) struct CallResult {
    /// As in the log. The model is shown another if an earlier call had this one.
    pub id: String,
    pub text: String,
    pub ok: bool,
    /// `text` leaves out the middle of the result, which is stored apart.
    pub is_shortened: bool,
    pub files: Files,
    /// How many bytes are still shown, once it has given way.
    pub kept: Option<usize>,
}

/// The files of a message or a result.
#[derive(Default)]
pub struct Files {
    pub list: Vec<FileInfo>,
    /// Those of a client's history, which names them only by id.
    pub ids: Vec<String>,
    pub view: Option<(View, Source)>,
}

/// What a model was shown of some files.
#[derive(Serialize, Deserialize)]
pub struct View {
    pub made_for: Abilities,
    pub files: Vec<ShownFile>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Abilities {
    pub images: bool,
    pub pdfs: bool,
    pub read_file: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ShownFile {
    /// With its name and its path.
    pub line: String,
    /// The path again, if it is that of an attachment in the home.
    pub laid_out_at: Option<PathBuf>,
    pub content: Option<Shown>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Shown {
    Text(String),
    /// `read_result` gives the rest.
    Start(String),
    Media {
        id: String,
        name: String,
        tokens: usize,
        bytes: usize,
    },
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.ids.is_empty()
    }

    pub fn shown(&self) -> impl Iterator<Item = &ShownFile> {
        self.view.iter().flat_map(|(view, _)| &view.files)
    }

    fn lines_size(&self) -> usize {
        self.shown().map(|file| estimate(&file.line)).sum()
    }

    fn contents_size(&self) -> usize {
        let size = |content: &Shown| match content {
            Shown::Text(text) | Shown::Start(text) => estimate(text),
            Shown::Media { tokens, .. } => *tokens,
        };
        self.shown().filter_map(|file| file.content.as_ref()).map(size).sum()
    }
}

impl CallResult {
    /// How much of the text is shown, if that is not all of it.
    fn cut_at(&self, kept: Option<usize>) -> Option<usize> {
        kept.filter(|kept| self.text.len() > kept + 2 * NOTE_BYTES)
            .map(|kept| self.text.floor_char_boundary(kept))
    }

    /// `call` is the id that the model is shown.
    pub fn shown_text(&self, call: &str) -> Cow<'_, str> {
        let Some(end) = self.cut_at(self.kept) else { return self.text.as_str().into() };
        let arguments = json!({ "call": call, "offset": if self.is_shortened { 0 } else { end } });
        let what = if end == 0 { "[This result" } else { "\n[The rest of this result" };
        let note = "was set aside to make room. The call was made, so do not make it again. To read it, call read_result";
        format!("{}{what} {note} with {arguments}.]", &self.text[..end]).into()
    }

    fn size(&self, kept: Option<usize>) -> usize {
        let bytes = self.cut_at(kept).map_or(self.text.len(), |end| end + NOTE_BYTES);
        let contents = if kept == Some(0) { 0 } else { self.files.contents_size() };
        FRAMING + bytes.div_ceil(BYTES_PER_TOKEN) + self.files.lines_size() + contents
    }

    fn kept_after(&self, keep: usize) -> Option<usize> {
        Some(self.kept.map_or(keep, |kept| kept.min(keep)))
    }
}

impl Entry {
    pub fn is_request(&self) -> bool {
        matches!(self.body, Body::User { speaker: Speaker::User, .. })
    }

    pub fn set_preface(&mut self, text: String) {
        if let Body::User { preface, .. } = &mut self.body {
            *preface = text;
        }
    }

    pub fn mark_after(&self) -> Mark {
        Mark { part: self.mark.part + 1, ..self.mark.clone() }
    }

    pub fn count(&self, total: &mut WindowUse) {
        match &self.body {
            Body::User { preface, text, files, .. } => {
                total.context += estimate(preface) as u32;
                total.messages +=
                    (FRAMING + estimate(text) + files.lines_size() + files.contents_size()) as u32;
            }
            Body::Reply(text) => total.messages += (FRAMING + estimate(text)) as u32,
            Body::Round { text, calls, results, .. } => {
                let calls = calls.iter().map(|call| estimate(&call.name) + estimate(&call.arguments));
                let results = results.iter().map(|result| result.size(result.kept));
                total.messages += (FRAMING + estimate(text)) as u32;
                total.calls += calls.chain(results).sum::<usize>() as u32;
            }
        }
    }

    pub fn size(&self) -> usize {
        let mut total = WindowUse::default();
        self.count(&mut total);
        (total.context + total.messages + total.calls) as usize
    }

    /// An earlier turn's shortlist goes along with the results.
    pub fn clear(&mut self, keep: usize) {
        match &mut self.body {
            _ if self.is_pinned => {}
            Body::User { preface, .. } => preface.clear(),
            Body::Round { results, .. } => {
                results.iter_mut().for_each(|result| result.kept = result.kept_after(keep))
            }
            Body::Reply(_) => {}
        }
    }

    /// The tokens that [`Self::clear`] would free.
    pub fn gain_by_clearing(&self, keep: usize) -> usize {
        let gain = |result: &CallResult| {
            result.size(result.kept).saturating_sub(result.size(result.kept_after(keep)))
        };
        match &self.body {
            _ if self.is_pinned => 0,
            Body::User { preface, .. } => estimate(preface),
            Body::Round { results, .. } => results.iter().map(gain).sum(),
            Body::Reply(_) => 0,
        }
    }

    pub fn files(&self) -> Vec<&Files> {
        match &self.body {
            Body::User { files, .. } => vec![files],
            Body::Round { results, .. } => results.iter().map(|result| &result.files).collect(),
            Body::Reply(_) => Vec::new(),
        }
    }

    pub fn has_more_to_read(&self) -> bool {
        let has_start =
            |files: &Files| files.shown().any(|file| matches!(file.content, Some(Shown::Start(_))));
        match &self.body {
            Body::User { files, .. } => has_start(files),
            Body::Round { results, .. } => results.iter().any(|result| {
                result.is_shortened || result.cut_at(result.kept).is_some() || has_start(&result.files)
            }),
            Body::Reply(_) => false,
        }
    }
}
