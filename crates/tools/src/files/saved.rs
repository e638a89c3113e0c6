//! How a file was saved. A reader never sees a byte order mark and a model writes only LF, so new text is saved
//! as the old was, and the result says so.

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// The file as it is before a change.
pub struct Saved {
    /// Or why it is not text.
    pub text: Result<String, String>,
    /// The encoding that its byte order mark names.
    mark: Option<&'static Encoding>,
    was_read: bool,
}

impl Saved {
    pub fn new(bytes: &[u8], text: Result<String, String>) -> Self {
        let mark = Encoding::for_bom(bytes).filter(|_| text.is_ok()).map(|(encoding, _)| encoding);
        Self { text, mark, was_read: true }
    }

    pub fn unread(cause: String) -> Self {
        Self { text: Err(cause), mark: None, was_read: false }
    }

    /// For a model's text that replaces the whole file.
    pub fn with_line_ends(&self, new: &str, notes: &mut Vec<String>) -> String {
        let old = self.text.as_deref().unwrap_or_default();
        let crlf = old.matches("\r\n").count();
        if crlf == 0 || new.contains('\r') || !new.contains('\n') {
            new.to_owned()
        } else if crlf == old.matches('\n').count() {
            notes.push(
                r#"It keeps its CRLF line ends. To change them, replace all "\r\n" with "\n" by edit_file."#
                    .into(),
            );
            new.replace('\n', "\r\n")
        } else {
            notes.push("Its line ends were mixed, and are now all LF.".into());
            new.to_owned()
        }
    }

    /// What a person who replaces the whole file should hear about its encoding.
    pub fn encoding_note(&self) -> Option<&'static str> {
        match self.mark {
            Some(mark) if mark == UTF_8 => {
                Some("It keeps its byte order mark. To drop that, delete the file first.")
            }
            Some(_) => Some("It stays UTF-16. For UTF-8, delete the file first."),
            None => (self.was_read && self.text.is_err()).then_some("It was not UTF-8 text, and now is."),
        }
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(mark) = self.mark else { return text.into() };
        let marked = format!("\u{feff}{}", text.strip_prefix('\u{feff}').unwrap_or(text));
        if mark == UTF_8 {
            return marked.into();
        }
        marked
            .encode_utf16()
            .flat_map(if mark == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes })
            .collect()
    }
}
