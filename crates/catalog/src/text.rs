//! Decoding files, sharing their text between values, and hashing it.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::problem::Problem;

/// The largest skill, command or pipeline file.
pub const MAX_FILE_BYTES: u64 = 2 * 1024 * 1024;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("line {line} is not UTF-8 text; save the file as UTF-8")]
    NotUtf8 { line: u32 },
}

/// Reads UTF-8, or UTF-16 with a byte order mark. Line ends stay as they are.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(DecodeError::NotUtf8 { line: line_at(&text, offset) });
    }
    // Unmarked UTF-16 passes for UTF-8, with a NUL beside every letter.
    if text.bytes().take(16).any(|byte| byte == 0) {
        return Err(DecodeError::NotUtf8 { line: 1 });
    }
    Ok(text.into_owned())
}

/// `decode`, for a file that the size limit applies to.
pub(crate) fn read(bytes: &[u8]) -> Result<Arc<str>, Problem> {
    check_size(bytes.len())?;
    decode(bytes).map(Arc::from).map_err(|DecodeError::NotUtf8 { line }| {
        Problem::error("encoding", "the file is not UTF-8 text").line(line).fix("Save the file as UTF-8.")
    })
}

pub(crate) fn check_size(bytes: usize) -> Result<(), Problem> {
    if bytes as u64 <= MAX_FILE_BYTES {
        return Ok(());
    }
    Err(Problem::error("too-large", format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20))
        .fix("Move long material into files of its own."))
}

/// The parsers see only `\n`.
pub(crate) fn with_unix_line_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The line, counted from 1, that holds a byte.
pub(crate) fn line_at(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u32 + 1
}

/// The start of a user's text, short enough for a message.
pub(crate) fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// SHA-256 in lower-case hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A skill's file. Windows line ends are put back on request, so that the instructions, which have Unix ones,
/// can be a part of the same text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SourceText {
    held: Arc<str>,
    /// Every `\n` that is held was a `\r\n`.
    crlf: bool,
}

impl SourceText {
    /// `unix` is `text` with Unix line ends, and `part` a range of that.
    pub(crate) fn with_excerpt(text: &Arc<str>, unix: &str, part: Range<usize>) -> (Self, Excerpt) {
        let crlf = unix.len() < text.len() && unix.replace('\n', "\r\n") == **text;
        let held = if crlf { unix.into() } else { Arc::clone(text) };
        let excerpt = if *held == *unix {
            Excerpt { whole: Arc::clone(&held), range: part }
        } else {
            Excerpt::from(&unix[part])
        };
        (Self { held, crlf }, excerpt)
    }

    /// As the file has it.
    pub fn text(&self) -> Arc<str> {
        if self.crlf { self.held.replace('\n', "\r\n").into() } else { Arc::clone(&self.held) }
    }
}

impl From<Arc<str>> for SourceText {
    fn from(held: Arc<str>) -> Self {
        Self { held, crlf: false }
    }
}

impl fmt::Display for SourceText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text())
    }
}

/// A part of a larger text, so that a skill's body is held once and not again beside its source.
#[derive(Debug, Clone, Default)]
pub struct Excerpt {
    whole: Arc<str>,
    range: Range<usize>,
}

impl From<&str> for Excerpt {
    fn from(text: &str) -> Self {
        Self { whole: text.into(), range: 0..text.len() }
    }
}

impl Deref for Excerpt {
    type Target = str;

    fn deref(&self) -> &str {
        self.whole.get(self.range.clone()).unwrap_or_default()
    }
}

impl PartialEq for Excerpt {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn a_skills_body_is_held_once_with_either_kind_of_line_end() {
        for end in ["\n", "\r\n"] {
            let written = "---\nname: tide\n---\nLook\nit up.\n".replace('\n', end);
            let skill = crate::parse_skill(Path::new("tide/SKILL.md"), written.as_bytes()).value.unwrap();
            assert!(Arc::ptr_eq(&skill.source.held, &skill.instructions.whole), "{end:?}");
        }
    }
}
