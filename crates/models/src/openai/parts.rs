//! A message's content when it has images or PDFs.

use std::borrow::Cow;

use serde::Serialize;
use skillwire_protocol::{Content, ContentPart, InlineFile};

use crate::{
    presets::GEMINI,
    provider::Provider,
    sight::{Medium, base64},
};

/// Text alone stays a string, which every server takes.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Parts<'a> {
    Text(Cow<'a, str>),
    Mixed(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: ImageUrl },
    File { file: File<'a> },
}

#[derive(Serialize)]
pub(super) struct ImageUrl {
    url: String,
}

#[derive(Serialize)]
pub(super) struct File<'a> {
    filename: &'a str,
    file_data: String,
}

impl Default for Parts<'_> {
    fn default() -> Self {
        Self::Text(Cow::default())
    }
}

impl<'a> Parts<'a> {
    pub fn of(content: &'a Content, provider: &Provider) -> Self {
        if content.files().next().is_none() {
            return Self::Text(content.text());
        }
        let part = |part: &'a ContentPart| match part {
            ContentPart::Text(text) => (!text.trim().is_empty()).then(|| Part::Text { text: text.into() }),
            ContentPart::File(file) => Some(Part::of(file, provider)),
        };
        Self::Mixed(content.0.iter().filter_map(part).collect())
    }
}

impl<'a> Part<'a> {
    /// A tool's file, after a line that says whose it is. It must go in a user's message, and is not the user's word.
    pub fn from_tool(call: &str, file: &'a InlineFile, provider: &Provider) -> [Self; 2] {
        let text = format!("[{:?}, from the result of the tool call {call}]", file.name);
        [Self::Text { text: text.into() }, Self::of(file, provider)]
    }

    fn of(file: &'a InlineFile, provider: &Provider) -> Self {
        let url = format!("data:{};base64,{}", file.media_type, base64(file));
        // Gemini has no part for files, and goes by the type in an image's address.
        if Medium::of(file) == Medium::Pdfs && !provider.is(GEMINI) {
            Self::File { file: File { filename: &file.name, file_data: url } }
        } else {
            Self::ImageUrl { image_url: ImageUrl { url } }
        }
    }
}
