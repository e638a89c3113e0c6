//! The start of a file, for the page to draw.

use skillwire_protocol::{FilePreview, Table};

use crate::job::Job;
use crate::kind::extension;
use crate::office::{Read, Sheet, spread};
use crate::{Kind, MAX_BYTES, delimited, kind, pdf_pages, worker};

const MOST_SHEETS: usize = 20;
const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 50;
const LONGEST_CELL: usize = 500;
const LONGEST_TEXT: usize = 200 << 10;
/// How much of a text file is looked at. It is far more than is shown, so that a key at the cut is seen whole.
const TEXT_WINDOW: usize = 1 << 20;

/// How many of a file's bytes [`preview`] needs, going by its start.
pub fn bytes_for_preview(name: &str, start: &[u8]) -> u64 {
    match kind(name, start) {
        Kind::Text => TEXT_WINDOW as u64 + 1,
        Kind::Pdf | Kind::Office => MAX_BYTES + 1,
        Kind::Image | Kind::Other => start.len() as u64,
    }
}

/// Every text goes through `hide` before it is cut.
pub fn preview(name: &str, bytes: &[u8], hide: &dyn Fn(String) -> String) -> FilePreview {
    let mut draft = Draft { hide, preview: FilePreview::default(), notes: Vec::new() };
    match kind(name, bytes) {
        Kind::Text => draft.text_file(name, bytes),
        Kind::Pdf => match pdf_pages(name, bytes, 1..=usize::MAX, LONGEST_TEXT) {
            Ok(pages) => draft.text(pages.whole_text()),
            Err(error) => draft.note(error.to_string()),
        },
        Kind::Office => match worker::run(Job::OfficeStart { rows: MOST_ROWS + 1 }, bytes) {
            Ok(Read::Markdown(text)) => draft.text(text),
            Ok(Read::Sheets(sheets)) => draft.sheets(&sheets),
            Err(problem) => draft.note(problem.of(name).to_string()),
        },
        Kind::Image | Kind::Other => draft.note("This kind of file has no text to show.".into()),
    }
    FilePreview { note: (!draft.notes.is_empty()).then(|| hide(draft.notes.join(" "))), ..draft.preview }
}

struct Draft<'a> {
    hide: &'a dyn Fn(String) -> String,
    preview: FilePreview,
    notes: Vec<String>,
}

impl Draft<'_> {
    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn text_file(&mut self, name: &str, bytes: &[u8]) {
        let is_whole = bytes.len() <= TEXT_WINDOW;
        let mut text = String::with_capacity(3 * bytes.len().min(TEXT_WINDOW) + 16);
        let mut decoder = encoding_rs::UTF_8.new_decoder();
        let (_, _, is_malformed) =
            decoder.decode_to_string(&bytes[..bytes.len().min(TEXT_WINDOW)], &mut text, is_whole);
        if is_malformed || text.contains('\0') {
            self.note(
                "The file is not UTF-8, so some characters are shown wrongly. Save it as UTF-8.".into(),
            );
        }
        if !matches!(extension(name).as_str(), "csv" | "tsv" | "tab") {
            return self.text(text);
        }
        let mut rows: Vec<_> = delimited::rows(&(self.hide)(text)).take(MOST_ROWS + 2).collect();
        if !is_whole {
            rows.pop();
        }
        self.table(name, rows, !is_whole);
    }

    fn text(&mut self, text: String) {
        let mut text = (self.hide)(text);
        if text.len() > LONGEST_TEXT {
            text.truncate(text.floor_char_boundary(LONGEST_TEXT));
            self.note(format!("Only the first {} KiB of the text are shown.", LONGEST_TEXT >> 10));
        }
        self.preview.text = Some(text);
    }

    fn sheets(&mut self, sheets: &[Sheet]) {
        if sheets.len() > MOST_SHEETS {
            self.note(format!("Only the first {MOST_SHEETS} of {} sheets are shown.", sheets.len()));
        }
        for sheet in sheets.iter().take(MOST_SHEETS) {
            let columns: Vec<u32> = sheet.columns().into_iter().take(MOST_COLUMNS + 1).collect();
            let rows = sheet.rows().map(|row| spread(row, &columns).into_iter().map(str::to_owned).collect());
            let name = if sheet.is_hidden { format!("{} (hidden)", sheet.name) } else { sheet.name.clone() };
            self.table(&name, rows.collect(), sheet.is_cut);
        }
    }

    /// All rows come out equally long.
    fn table(&mut self, name: &str, mut rows: Vec<Vec<String>>, has_more: bool) {
        if has_more || rows.len() > MOST_ROWS {
            rows.truncate(MOST_ROWS);
            self.note(format!("Only the first {} rows of {name} are shown.", rows.len()));
        }
        let width = rows.iter().map(Vec::len).max().unwrap_or_default();
        if width > MOST_COLUMNS {
            self.note(format!("Only the first {MOST_COLUMNS} columns of {name} are shown."));
        }
        for row in &mut rows {
            row.resize(width.min(MOST_COLUMNS), String::new());
            for cell in row {
                *cell = (self.hide)(std::mem::take(cell));
                if let Some((end, _)) = cell.char_indices().nth(LONGEST_CELL) {
                    cell.replace_range(end.., "…");
                    self.note(format!("Cells are cut after {LONGEST_CELL} characters."));
                }
            }
        }
        self.preview.tables.push(Table { name: (self.hide)(name.to_owned()), rows });
    }
}
