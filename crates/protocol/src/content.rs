//! What a message, a tool's result or a step's output consists of.

use std::borrow::Cow;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ContentPart {
    Text(String),
    File(InlineFile),
}

/// A file in memory. A tool gives it as it found it. In a request to a model it is an image within the providers'
/// limits, or a PDF.
#[derive(Clone, PartialEq, Eq)]
pub struct InlineFile {
    pub name: String,
    pub media_type: String,
    pub bytes: Arc<[u8]>,
    /// About how much of a model's context it fills. It is 0 until the file is prepared for a model.
    pub tokens: usize,
}

impl std::fmt::Debug for InlineFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} ({}, {} bytes)", self.name, self.media_type, self.bytes.len())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Content(pub Vec<ContentPart>);

impl Content {
    /// The text parts as one text, each beginning on a new line. Templates and stored events use this form.
    pub fn text(&self) -> Cow<'_, str> {
        if let [ContentPart::Text(only)] = self.0.as_slice() {
            return only.into();
        }
        let texts = self.0.iter().filter_map(|part| match part {
            ContentPart::Text(text) => Some(text.as_str()),
            ContentPart::File(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n").into()
    }

    pub fn into_text(mut self) -> String {
        match self.0.as_mut_slice() {
            [ContentPart::Text(only)] => std::mem::take(only),
            _ => self.text().into_owned(),
        }
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().filter_map(|part| match part {
            ContentPart::Text(text) => Some(text),
            ContentPart::File(_) => None,
        })
    }

    pub fn files(&self) -> impl Iterator<Item = &InlineFile> {
        self.0.iter().filter_map(|part| match part {
            ContentPart::File(file) => Some(file),
            ContentPart::Text(_) => None,
        })
    }

    /// Leaves only the text.
    pub fn take_files(&mut self) -> Vec<InlineFile> {
        let files = self.files().cloned().collect();
        self.0.retain(|part| matches!(part, ContentPart::Text(_)));
        files
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self(vec![ContentPart::Text(text)])
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
