//! What a file is, by its first bytes and only then by its name.

/// How much of a file's start [`kind`] looks at.
pub const START_BYTES: usize = 8192;

pub(crate) const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Office files before 2007, and of all encrypted ones.
pub(crate) const COMPOUND: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

const OFFICE_EXTENSIONS: &str =
    "doc docx docm dotx xls xlsx xlsm xlsb xltx ods odt odp ppt pptx pptm ppsx potx";
/// What an Office archive's first entry begins with.
const OFFICE_ENTRIES: [&str; 7] = [
    "[Content_Types].xml",
    "_rels/",
    "docProps/",
    "word/",
    "xl/",
    "ppt/",
    "mimetypeapplication/vnd.oasis.opendocument",
];
const FIRST_ENTRY_AT: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Image,
    Pdf,
    Office,
    /// In any encoding.
    Text,
    Other,
}

pub fn kind(name: &str, bytes: &[u8]) -> Kind {
    let start = &bytes[..bytes.len().min(START_BYTES)];
    let extension = extension(name);
    let is_one_of = |extensions: &str| extensions.split(' ').any(|known| known == extension);
    let first_entry = start.get(FIRST_ENTRY_AT..).filter(|_| start.starts_with(ZIP)).unwrap_or_default();
    // Readers look for a PDF's header in the first kilobyte, but a text may mention it too.
    let pdf_header = memchr::memmem::find(&start[..start.len().min(1024)], b"%PDF-");
    if image_type(start).is_some() {
        Kind::Image
    } else if pdf_header.is_some_and(|at| start[..at].trim_ascii().is_empty() || extension == "pdf") {
        Kind::Pdf
    } else if OFFICE_ENTRIES.iter().any(|entry| first_entry.starts_with(entry.as_bytes()))
        || (start.starts_with(COMPOUND) && !is_one_of("msi msg db"))
    {
        Kind::Office
    } else if is_text(start) {
        Kind::Text
    // From here on the name decides, so that a damaged file is called damaged.
    } else if is_one_of(OFFICE_EXTENSIONS) {
        Kind::Office
    } else if is_one_of("png jpg jpeg gif webp bmp") {
        Kind::Image
    } else if extension == "pdf" {
        Kind::Pdf
    } else {
        Kind::Other
    }
}

/// As far as the first bytes tell it.
pub fn media_type(name: &str, bytes: &[u8]) -> &'static str {
    match kind(name, bytes) {
        Kind::Pdf => "application/pdf",
        Kind::Text => "text/plain",
        _ => image_type(bytes).unwrap_or("application/octet-stream"),
    }
}

pub(crate) fn image_type(start: &[u8]) -> Option<&'static str> {
    let has = |at: usize, mark: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(mark));
    Some(match () {
        () if has(0, b"\x89PNG\r\n") => "image/png",
        () if has(0, b"\xFF\xD8\xFF") => "image/jpeg",
        () if has(0, b"RIFF") && has(8, b"WEBP") => "image/webp",
        () if has(0, b"II*\0") || has(0, b"MM\0*") => "image/tiff",
        // A text can begin with the marks that follow.
        () if is_text(&start[..start.len().min(START_BYTES)]) => return None,
        () if has(0, b"GIF87a") || has(0, b"GIF89a") => "image/gif",
        () if has(0, b"BM") && has(6, &[0; 4]) => "image/bmp",
        () if has(4, b"ftypavi") => "image/avif",
        () if has(4, b"ftyphei") || has(4, b"ftypmif1") => "image/heic",
        () => return None,
    })
}

pub(crate) fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default()
}

fn is_text(start: &[u8]) -> bool {
    // Logs have colours, backspaces and the odd stray byte.
    let is_control = |byte: &&u8| matches!(byte, 0..=6 | 14..=26 | 28..=31);
    let is_utf8 = || std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
    let is_unmarked_utf16 = || {
        let is_letter = |pair: &[u8]| matches!(pair, [9..=126, 0]);
        start.len() >= 4 && start.chunks_exact(2).take(32).all(is_letter)
    };
    let has_nul = start.iter().take(16).any(|byte| *byte == 0);
    let controls = start.iter().filter(is_control).count();
    encoding_rs::Encoding::for_bom(start).is_some()
        || (!has_nul && (is_utf8() || controls * 100 <= start.len()))
        || is_unmarked_utf16()
}
