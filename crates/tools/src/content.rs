//! Results that carry a file. The engine stores it, and shows it to a model that can see it.

use skillwire_protocol::{Content, ContentPart, InlineFile};

use crate::ToolOutput;

/// The file as it was found, with the type that its first bytes tell.
pub fn file(name: &str, bytes: Vec<u8>) -> ContentPart {
    let media_type = skillwire_documents::media_type(name, &bytes).to_owned();
    ContentPart::File(InlineFile { name: name.to_owned(), media_type, bytes: bytes.into(), tokens: 0 })
}

pub fn with_file(text: String, name: &str, bytes: Vec<u8>) -> Content {
    Content(vec![ContentPart::Text(text), file(name, bytes)])
}

/// A line that says what it is, and the image.
pub fn image(name: &str, bytes: Vec<u8>) -> Content {
    with_file(format!("[{name} is an image of {} bytes.]", bytes.len()), name, bytes)
}

/// The end of an address, if it can be a file's name.
pub fn name_in(address: &str) -> Option<String> {
    const LONGEST_NAME: usize = 255;
    let end = address.split(['?', '#']).next()?.rsplit('/').next()?;
    let name = percent_encoding::percent_decode_str(end).decode_utf8_lossy().replace(char::is_control, " ");
    (1..=LONGEST_NAME).contains(&name.trim().len()).then(|| name.trim().to_owned())
}

pub fn output(result: Result<Content, String>) -> ToolOutput {
    result.map_or_else(ToolOutput::failure, ToolOutput::success)
}
