//! What a program printed on one stream.

use crate::call::Outcome;
use crate::text::{MAX_OUTPUT_BYTES, whole};

/// Of each end, in the error of a stage.
const KEPT: usize = MAX_OUTPUT_BYTES / 4;

#[derive(Default)]
pub struct Capture(Vec<u8>);

impl Capture {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// For a tool stage. A single line is a value, and loses its line end.
    pub fn into_data(self) -> Outcome {
        let text =
            String::from_utf8(self.0).or(Err("The program ran, but what it printed is not UTF-8 text."))?;
        let text = whole(text)?;
        let line = text.strip_suffix('\n').filter(|line| !line.contains('\n'));
        Ok(line.map(|line| line.strip_suffix('\r').unwrap_or(line).to_owned()).unwrap_or(text))
    }

    /// All of it. The engine keeps what the model has no room for.
    pub fn into_text(self) -> String {
        String::from_utf8(self.0).unwrap_or_else(|error| {
            let text = String::from_utf8_lossy(error.as_bytes());
            format!(
                "{}\n[This is not UTF-8 text. \u{fffd} stands for bytes that cannot be shown.]",
                text.trim_end()
            )
        })
    }

    /// For the error of a stage: the start and the end, since that is where the causes and the summaries are.
    pub fn into_ends(self) -> String {
        let text = self.into_text();
        let head = text.floor_char_boundary(KEPT);
        let tail = text.ceil_char_boundary(text.len().saturating_sub(KEPT));
        if tail <= head {
            return text;
        }
        let note = format!("[{} bytes left out. To keep them, redirect the output to a file.]", tail - head);
        format!("{}\n{note}\n{}", &text[..head], &text[tail..])
    }
}
