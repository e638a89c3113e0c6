//! A workbook's cells as text. Only those with content are held, since a sheet may have one in each far corner.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use serde::{Deserialize, Serialize};

use crate::{MAX_TEXT_BYTES, Problem, markdown};

/// What a cell counts for beside its text, so that many short ones reach the limit too.
const CELL_BYTES: usize = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// In order of rows.
    pub cells: Vec<Cell>,
    /// There are more rows.
    pub is_cut: bool,
}

/// Rows and columns count from 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cell {
    pub row: u32,
    pub column: u32,
    pub text: String,
}

impl Sheet {
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }

    /// Those that have content.
    pub fn columns(&self) -> Vec<u32> {
        self.cells.iter().map(|cell| cell.column).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// A row's texts, each at its place among `columns`, up to its last cell.
pub(crate) fn spread<'a>(row: &'a [Cell], columns: &[u32]) -> Vec<&'a str> {
    let mut texts = Vec::new();
    for cell in row {
        if let Ok(at) = columns.binary_search(&cell.column) {
            texts.resize(texts.len().max(at + 1), "");
            texts[at] = &cell.text;
        }
    }
    texts
}

/// A cell's position, value and formula.
type Found = ((u32, u32), Data, Option<String>);

/// Takes cells from each sheet until a limit is reached.
struct Collector {
    most_rows: usize,
    bytes: usize,
}

impl Collector {
    fn sheet(
        &mut self,
        about: &calamine::Sheet,
        found: impl Iterator<Item = Result<Found, Problem>>,
    ) -> Result<Sheet, Problem> {
        let (mut cells, mut formulas, mut rows) = (Vec::<Cell>::new(), Vec::new(), 0);
        let (mut is_cut, mut is_calculated) = (false, false);
        for cell in found {
            let ((row, column), value, formula) = cell?;
            let formula = formula.filter(|formula| !formula.is_empty());
            let formula = formula
                .map(|formula| format!("={}", formula.trim_start_matches("of:").trim_start_matches('=')));
            let text = match (&value, &formula) {
                (Data::Empty, Some(formula)) => formula.clone(),
                _ => show(&value),
            };
            if text.is_empty() {
                continue;
            }
            let is_new_row = cells.last().is_none_or(|last| last.row != row);
            rows += usize::from(is_new_row);
            is_cut = is_new_row && (rows > self.most_rows || self.bytes > MAX_TEXT_BYTES / 2);
            if is_cut {
                break;
            }
            if let Some(formula) = formula.filter(|_| !is_calculated) {
                is_calculated = value != Data::Empty && text != "0";
                formulas.push((cells.len(), formula));
            }
            self.bytes += text.len() + CELL_BYTES;
            cells.push(Cell { row, column, text });
        }
        // XlsxWriter calculates nothing, and stores 0 as the value of every formula.
        for (at, formula) in formulas.into_iter().filter(|_| !is_calculated) {
            cells[at].text = formula;
        }
        cells.sort_by_key(|cell| (cell.row, cell.column));
        Ok(Sheet {
            name: about.name.clone(),
            is_hidden: about.visible != SheetVisible::Visible,
            cells,
            is_cut,
        })
    }
}

/// Streams the cells. For the other formats the library can only build each sheet's whole grid.
pub(super) fn read_xlsx(bytes: &[u8], most_rows: usize) -> Result<Vec<Sheet>, Problem> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(problem)?;
    let mut collector = Collector { most_rows, bytes: 0 };
    let sheets = worksheets(&book);
    let read = |about: calamine::Sheet| {
        let mut reader = book.worksheet_cells_reader(&about.name).map_err(problem)?;
        let cells = std::iter::from_fn(|| reader.next_cell_with_formula().map_err(problem).transpose());
        collector
            .sheet(&about, cells.map(|cell| cell.map(|cell| (cell.pos, cell.value.into(), cell.formula))))
    };
    sheets.into_iter().map(read).collect()
}

pub(super) fn read<'a, R>(bytes: &'a [u8], most_rows: usize) -> Result<Vec<Sheet>, Problem>
where
    R: Reader<Cursor<&'a [u8]>>,
    R::Error: Into<calamine::Error>,
{
    let mut book = R::new(Cursor::new(bytes)).map_err(problem)?;
    let mut collector = Collector { most_rows, bytes: 0 };
    let sheets = worksheets(&book);
    let read = |about: calamine::Sheet| {
        let values = book.worksheet_range(&about.name).map_err(problem)?;
        // A formula that the library cannot spell still has its value.
        let formulas = book.worksheet_formula(&about.name).unwrap_or_default();
        let mut places = BTreeSet::new();
        let mut note = |start: Option<(u32, u32)>, row: usize, column: usize| {
            places.extend(start.map(|(top, left)| (top + row as u32, left + column as u32)));
        };
        values.used_cells().for_each(|(row, column, _)| note(values.start(), row, column));
        formulas.used_cells().for_each(|(row, column, _)| note(formulas.start(), row, column));
        let found =
            |at| Ok((at, values.get_value(at).cloned().unwrap_or_default(), formulas.get_value(at).cloned()));
        collector.sheet(&about, places.into_iter().map(found))
    };
    sheets.into_iter().map(read).collect()
}

fn worksheets<'a>(book: &impl Reader<Cursor<&'a [u8]>>) -> Vec<calamine::Sheet> {
    book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect()
}

fn problem(error: impl Into<calamine::Error>) -> Problem {
    match error.into() {
        calamine::Error::Xls(calamine::XlsError::Password) => Problem::Encrypted,
        error => Problem::damaged(error),
    }
}

fn show(value: &Data) -> String {
    match value {
        // Spreadsheets show 15 digits, which hides the error in a sum such as 0.1 + 0.2.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(time) => show_time(time),
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").replace('T', " "),
        // Such as PT07H05M00S.
        Data::DurationIso(time) => time.replace("PT", "").replace(['H', 'M'], ":").replace('S', ""),
        other => other.to_string(),
    }
}

fn show_time(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

/// A table for each sheet, with the letters and numbers that formulas and code refer to.
pub(super) fn markdown(sheets: &[Sheet]) -> String {
    let mut text = String::new();
    for sheet in sheets {
        text += &format!("## Sheet: {}{}\n\n", sheet.name, if sheet.is_hidden { " (hidden)" } else { "" });
        let columns = sheet.columns();
        let heading: Vec<String> =
            ["Row".into()].into_iter().chain(columns.iter().map(|at| letters(*at))).collect();
        if !columns.is_empty() {
            text += &markdown::heading_row(heading.iter().map(String::as_str));
        }
        for row in sheet.rows() {
            if text.len() > MAX_TEXT_BYTES {
                return text;
            }
            let number = (u64::from(row[0].row) + 1).to_string();
            text += &markdown::row([number.as_str()].into_iter().chain(spread(row, &columns)));
        }
        text += match (sheet.is_cut, columns.is_empty()) {
            (true, _) => {
                "[The rest of this sheet is left out, as the workbook is very large. Process it with code.]\n\n"
            }
            (false, true) => "[This sheet is empty.]\n\n",
            (false, false) => "\n",
        };
    }
    text.trim_end().to_owned()
}

fn letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
