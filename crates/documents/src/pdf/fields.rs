//! What is entered in a form. A value need not be drawn, and where it is, it stands far from its label.

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, String as Text};
use hayro_interpret::hayro_syntax::page::Page;

/// A line for each of the page's fields that has a value.
pub(super) fn filled(page: &Page<'_>) -> String {
    let annotations = page.raw().get::<Array<'_>>(b"Annots").unwrap_or_default();
    let mut lines: Vec<String> =
        annotations.filter_iter::<Dict<'_>>().filter_map(|widget| line(&widget)).collect();
    // The buttons of one choice share their field.
    lines.dedup();
    lines.join("\n")
}

fn line(widget: &Dict<'_>) -> Option<String> {
    let parent = widget.get::<Dict<'_>>(b"Parent");
    let entry = |key: &[u8]| {
        [Some(widget), parent.as_ref()].into_iter().flatten().find_map(|field| {
            let name = || field.get::<Name<'_>>(key).map(|name| String::from_utf8_lossy(&name).into_owned());
            field.get::<Text<'_>>(key).map(|text| decode(text.as_bytes())).or_else(name)
        })
    };
    let value = entry(b"V").filter(|value| !value.trim().is_empty() && value != "Off")?;
    Some(format!("[Field {}: {value}]", entry(b"T")?))
}

/// Without a byte order mark it is PDF's own encoding, which agrees with Windows-1252 on the letters.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::WINDOWS_1252.decode(bytes).0.replace(char::is_control, " ")
}
