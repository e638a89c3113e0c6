//! Why a file cannot be read, with the fix.

use serde::{Deserialize, Serialize};

use crate::MAX_BYTES;
use crate::picture::MAX_PIXELS;
use crate::worker::{MAX_MEMORY_BYTES, MAX_TIME};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{name} {problem}")]
pub struct DocumentError {
    pub name: String,
    pub problem: Problem,
}

/// Each message goes on from the file's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Problem {
    #[error("is larger than {} MiB, the most that is read of such a file. Split it, or process it with code.", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is damaged or incomplete ({0}). Save or download it again.")]
    Damaged(String),
    #[error("is encrypted. Save a copy without the password.")]
    Encrypted,
    #[error("unpacks to {} MiB, which is too much to read. Split it into smaller files.", .0 >> 20)]
    UnpacksTooLarge(u64),
    #[error("has {width} by {height} pixels, and the limit is {} megapixels. Scale it down.", MAX_PIXELS / 1_000_000)]
    TooManyPixels { width: u32, height: u32 },
    #[error("needs more than {} MiB of memory to read. Split it, or save it again in a simpler form.", MAX_MEMORY_BYTES >> 20)]
    TooMuchMemory,
    #[error("takes more than {} s to read. Split it, or save it again in a simpler form.", MAX_TIME.as_secs())]
    TooSlow,
    #[error("is nested too deeply or declares too much content to be read. Save it again in a simpler form.")]
    TooComplex,
    #[error("is {what}, which cannot be read. Convert it to {instead}.")]
    Unsupported { what: String, instead: String },
    #[error("is not UTF-8 text in line {line}. Save it as UTF-8.")]
    NotUtf8 { line: u32 },
    #[error("is binary data, and has no text to read. Process it with code.")]
    NotText,
    #[error("cannot be read, since the process that reads it did not run ({0}). Try again.")]
    NoWorker(String),
}

impl Problem {
    pub fn of(self, name: &str) -> DocumentError {
        DocumentError { name: name.to_owned(), problem: self }
    }

    /// A library's words may quote any amount of the file.
    pub(crate) fn damaged(cause: impl std::fmt::Display) -> Self {
        let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
        Self::Damaged(cause.trim_end_matches('.').to_owned())
    }

    pub(crate) fn unsupported(what: &str, instead: &str) -> Self {
        Self::Unsupported { what: what.into(), instead: instead.into() }
    }
}
