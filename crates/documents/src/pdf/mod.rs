//! A PDF's text, page by page.

mod fields;
mod lines;

use std::ops::RangeInclusive;

use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, Rect};
use hayro_interpret::{Context, InterpreterCache, InterpreterSettings, interpret_page};
use serde::{Deserialize, Serialize};

use self::lines::Lines;
use crate::{MAX_TEXT_BYTES, Problem};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PdfPages {
    /// How many pages the file has.
    pub total: usize,
    /// The number of the first page in `texts`, from 1.
    pub first: usize,
    /// Empty for a page with no text, such as a scan.
    pub texts: Vec<String>,
}

impl PdfPages {
    /// Each page, under a line with its number.
    pub fn marked(&self) -> impl Iterator<Item = String> {
        self.texts.iter().zip(self.first..).map(|(text, number)| match text.as_str() {
            "" => format!("[Page {number} of {} has no text. It may be a scan or a picture.]\n", self.total),
            text => format!("[Page {number} of {}]\n{text}\n", self.total),
        })
    }

    /// With a note if the file has more pages.
    pub fn whole_text(&self) -> String {
        let next = self.first + self.texts.len();
        let rest = (next <= self.total).then(|| format!("[Pages {next} to {} are left out.]\n", self.total));
        self.marked().chain(rest).collect::<Vec<_>>().join("\n")
    }
}

pub(crate) fn pages(bytes: &[u8], wanted: RangeInclusive<usize>, enough: usize) -> Result<PdfPages, Problem> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Problem::Encrypted,
        LoadPdfError::Invalid => Problem::damaged("it is not a valid PDF"),
    })?;
    let total = pdf.pages().len();
    // The parser salvages what it can of a truncated file, and reports nothing.
    if total == 0 || !ends_whole(bytes) {
        return Err(Problem::damaged(if total == 0 { "it has no pages" } else { "its end is missing" }));
    }
    let cache = InterpreterCache::new();
    let first = (*wanted.start()).max(1);
    let (mut texts, mut length) = (Vec::new(), 0);
    for page in pdf.pages().iter().take(*wanted.end()).skip(first - 1) {
        let everywhere = Rect::new(-1e6, -1e6, 1e6, 1e6);
        let mut context =
            Context::new(Affine::IDENTITY, everywhere, &cache, pdf.xref(), InterpreterSettings::default());
        let mut lines = Lines::default();
        interpret_page(page, &mut context, &mut lines);
        let text = [lines.finish(), fields::filled(page)].join("\n").trim().to_owned();
        length += text.len();
        texts.push(text);
        if length > enough.min(MAX_TEXT_BYTES) {
            break;
        }
    }
    Ok(PdfPages { total, first, texts })
}

fn ends_whole(bytes: &[u8]) -> bool {
    let last = |mark: &[u8]| memchr::memmem::rfind(bytes, mark);
    last(b"%%EOF").max(last(b"startxref")).max(last(b"trailer")) > last(b"endobj")
}
