//! Word, Excel and PowerPoint files, told apart by what they hold.

mod numbering;
mod package;
mod slides;
mod word;
mod workbook;

use calamine::{Ods, Xls, Xlsb};
use serde::{Deserialize, Serialize};

use self::package::Package;
pub(crate) use self::workbook::{Sheet, spread};
use crate::kind::COMPOUND;
use crate::{MAX_TEXT_BYTES, Problem};

#[derive(Serialize, Deserialize)]
pub(crate) enum Read {
    Markdown(String),
    Sheets(Vec<Sheet>),
}

impl Read {
    pub fn into_text(self) -> String {
        let mut text = match self {
            Self::Markdown(text) => text,
            Self::Sheets(sheets) => workbook::markdown(&sheets),
        };
        if text.len() > MAX_TEXT_BYTES {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            text += &format!("\n[The text after the first {} MiB is left out.]", MAX_TEXT_BYTES >> 20);
        }
        text
    }
}

/// `rows` is the most that is read of each sheet.
pub(crate) fn read(bytes: &[u8], rows: usize) -> Result<Read, Problem> {
    if bytes.starts_with(COMPOUND) {
        return read_compound(bytes, rows);
    }
    let mut package = Package::open(bytes)?;
    if package.has("mimetype") {
        if package.text("META-INF/manifest.xml")?.contains("encryption-data") {
            return Err(Problem::Encrypted);
        }
        if !package.text("mimetype")?.contains("spreadsheet") {
            return Err(Problem::unsupported("an OpenDocument file", "docx, pptx or PDF"));
        }
        return workbook::read::<Ods<_>>(bytes, rows).map(Read::Sheets);
    }
    let links = package.links("")?;
    let main =
        links.of_kind("officeDocument").next().ok_or_else(|| Problem::damaged("it holds no document"))?;
    match main.split('/').next() {
        Some("word") => word::read(&mut package, main).map(Read::Markdown),
        Some("ppt") => slides::read(&mut package, main).map(Read::Markdown),
        Some("xl") if main.ends_with(".bin") => workbook::read::<Xlsb<_>>(bytes, rows).map(Read::Sheets),
        Some("xl") => workbook::read_xlsx(bytes, rows).map(Read::Sheets),
        _ => {
            Err(Problem::unsupported("an Office file of another kind than Word, Excel or PowerPoint", "PDF"))
        }
    }
}

fn read_compound(bytes: &[u8], rows: usize) -> Result<Read, Problem> {
    // The container's directory has its streams' names in UTF-16.
    let has_stream = |name: &str| {
        let name: Vec<u8> = name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect();
        memchr::memmem::find(bytes, &name).is_some()
    };
    if has_stream("EncryptedPackage") {
        return Err(Problem::Encrypted);
    }
    workbook::read::<Xls<_>>(bytes, rows).map(Read::Sheets).map_err(|problem| match problem {
        Problem::Damaged(_) if has_stream("WordDocument") => {
            Problem::unsupported("in Word's old format", "docx or PDF")
        }
        Problem::Damaged(_) if has_stream("PowerPoint Document") => {
            Problem::unsupported("in PowerPoint's old format", "pptx or PDF")
        }
        problem => problem,
    })
}
