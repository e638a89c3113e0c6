//! Which files a model takes, and how servers say that it does not.

use base64::{Engine, prelude::BASE64_STANDARD};
use skillwire_protocol::InlineFile;

use crate::{ChatRequest, Message};

/// Said by Ollama, llama.cpp, OpenRouter, OpenAI, Gemini, Anthropic, vLLM and DeepSeek, among others.
const NO_IMAGES: &[&str] = &[
    "image input",
    "support image",
    "support vision",
    "support multimodal",
    "not a multimodal model",
    "at most 0 image",
    "image_url is only supported",
    "image_url is not supported",
    "image content is not supported",
    "multimodal is not supported",
    "vision is not supported",
    "unknown variant `image_url`",
];
/// The server does not know one kind of part in a message, or takes no parts at all.
const NO_SUCH_PART: &[&str] = &[
    "pdf input",
    "file input",
    "support pdf",
    "support file content",
    "content part type",
    "unknown part type",
    "unsupported content[].type",
    "unsupported mime type",
    "unknown variant `file`",
    "invalid value: file",
    "invalid value: 'file'",
    "invalid message format",
    "content must be a string",
    "content type is supported",
    "unexpected item type in content",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Medium {
    Images,
    Pdfs,
}

impl Medium {
    pub fn of(file: &InlineFile) -> Self {
        if file.media_type == "application/pdf" { Self::Pdfs } else { Self::Images }
    }

    pub fn is_in(self, request: &ChatRequest) -> bool {
        request.messages.iter().flat_map(Message::files).any(|file| Self::of(file) == self)
    }

    /// The one in the request that an error's words rule out. One bad file says nothing about the model.
    pub fn refused(message: &str, request: &ChatRequest) -> Option<Self> {
        let message = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        let likeliest_first = match (says(NO_IMAGES), says(NO_SUCH_PART)) {
            (true, _) => [Self::Images, Self::Pdfs],
            (false, true) => [Self::Pdfs, Self::Images],
            (false, false) => return None,
        };
        likeliest_first.into_iter().find(|medium| medium.is_in(request))
    }
}

pub(crate) fn base64(file: &InlineFile) -> String {
    BASE64_STANDARD.encode(&file.bytes)
}
