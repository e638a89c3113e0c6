//! Images, PDFs and Office files in the forms that models and the page take. Every function blocks.
//!
//! A program that calls [`isolate`] has these files parsed in child processes, with limits on memory and time.

mod delimited;
mod error;
mod job;
mod kind;
mod markdown;
mod office;
mod pdf;
mod picture;
mod preview;
mod worker;

use std::ops::RangeInclusive;

use skillwire_protocol::InlineFile;

pub use crate::error::{DocumentError, Problem};
use crate::job::Job;
pub use crate::kind::{Kind, START_BYTES, kind, media_type};
pub use crate::pdf::PdfPages;
use crate::picture::Picture;
pub use crate::preview::{bytes_for_preview, preview};
pub use crate::worker::isolate;

/// The largest file that these functions take.
pub const MAX_BYTES: u64 = 64 << 20;
/// Where a document's text stops, with a note.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Anthropic takes 100 pages, and 32 MB in a whole request. Base64 adds a third.
const NATIVE_PDF_PAGES: usize = 100;
const NATIVE_PDF_BYTES: usize = 16 << 20;
/// Providers give the model a picture of each page, beside its text.
const TOKENS_PER_PAGE_PICTURE: usize = 1600;

/// A document as text. A PDF has a marker before each page, and Office files become Markdown.
pub fn text(name: &str, bytes: &[u8]) -> Result<String, DocumentError> {
    let text = match kind(name, bytes) {
        Kind::Pdf => return Ok(pdf_pages(name, bytes, 1..=usize::MAX, MAX_TEXT_BYTES)?.whole_text()),
        Kind::Office => worker::run(Job::OfficeText, bytes),
        Kind::Text if bytes.len() as u64 > MAX_BYTES => Err(Problem::TooLarge),
        Kind::Text => skillwire_catalog::decode(bytes)
            .map_err(|skillwire_catalog::DecodeError::NotUtf8 { line }| Problem::NotUtf8 { line }),
        Kind::Image | Kind::Other => Err(Problem::NotText),
    };
    text.map_err(|problem| problem.of(name))
}

/// The wanted pages, counted from 1, as far as they exist. It stops after the page that brings the text past `enough`
/// bytes.
pub fn pdf_pages(
    name: &str,
    bytes: &[u8],
    wanted: RangeInclusive<usize>,
    enough: usize,
) -> Result<PdfPages, DocumentError> {
    worker::run(Job::PdfPages { wanted, enough }, bytes).map_err(|problem| problem.of(name))
}

/// An upright PNG or JPEG that every provider takes.
pub fn image_for_model(name: &str, bytes: &[u8]) -> Result<InlineFile, DocumentError> {
    let picture = worker::run::<Picture>(Job::Picture, bytes);
    picture.and_then(|picture| picture.into_file(name, bytes)).map_err(|problem| problem.of(name))
}

/// The PDF as it is, or `None` if providers would not take it: it is too long, too large or has access restrictions.
pub fn pdf_for_model(name: &str, bytes: &[u8]) -> Result<Option<InlineFile>, DocumentError> {
    if bytes.len() > NATIVE_PDF_BYTES {
        return Ok(None);
    }
    let pages = pdf_pages(name, bytes, 1..=NATIVE_PDF_PAGES, MAX_TEXT_BYTES)?;
    let is_restricted = memchr::memmem::find_iter(bytes, b"/Encrypt")
        .any(|at| !bytes.get(at + b"/Encrypt".len()).is_some_and(u8::is_ascii_alphabetic));
    let tokens = pages.texts.iter().map(|text| TOKENS_PER_PAGE_PICTURE + text.len() / 4).sum();
    Ok((pages.total <= NATIVE_PDF_PAGES && !is_restricted).then(|| InlineFile {
        name: name.to_owned(),
        media_type: "application/pdf".into(),
        bytes: bytes.into(),
        tokens,
    }))
}
