//! A PDF's pages, as many at a time as the model has room for.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::pages::{self, Part};
use crate::text::MAX_VERBATIM_BYTES;

pub struct Pages {
    pub text: String,
    /// None of them has text, so only the file itself can tell a model more.
    pub are_blank: bool,
}

/// From `3`, `"3"`, `"2-5"` or `"7-"`.
pub fn range(written: Option<&Value>) -> Result<RangeInclusive<usize>, String> {
    let written = written.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let written = written.filter(|text| !text.trim().is_empty()).unwrap_or("1-".into());
    let (first, last) = written.split_once(['-', '–']).unwrap_or((&written, &written));
    let last = if last.trim().is_empty() { Ok(usize::MAX) } else { last.trim().parse() };
    match (first.trim().parse(), last) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first..=last),
        _ => {
            Err("Wrong arguments: `pages` is one page or one range, counted from 1, such as 3, 2-5 or 7-."
                .into())
        }
    }
}

/// Whole pages, unless lines are asked for or the first page alone is too long. Lines count within `wanted`.
pub fn read(
    name: &str,
    bytes: &[u8],
    wanted: RangeInclusive<usize>,
    part: &Part,
    room: Option<usize>,
) -> Result<Pages, String> {
    let load = |enough| {
        let pages = skillwire_documents::pdf_pages(name, bytes, wanted.clone(), enough);
        let pages = pages.map_err(|error| error.to_string())?;
        if pages.texts.is_empty() {
            Err(format!("{name} has only {} pages.", pages.total))
        } else {
            Ok(pages)
        }
    };
    let way_on = |next: usize, total: usize| match *wanted.end() {
        end if next > end.min(total) => String::new(),
        end => format!("\n[Continue with pages \"{next}-{}\".]", end.min(total)),
    };
    if let Some(room) = room.filter(|_| part.is_all()) {
        let pages = load(room)?;
        let mut length = 0;
        let fits = |page: &String| {
            length += page.len() + 1;
            length <= room
        };
        let shown: Vec<String> = pages.marked().take_while(fits).collect();
        if !shown.is_empty() {
            let blank = pages.texts[..shown.len()].iter().filter(|text| text.is_empty()).count();
            let mut text = shown.join("\n");
            if (1..shown.len()).contains(&blank) {
                text += "\n[To look at a page that has no text, ask for it alone.]";
            }
            text += &way_on(pages.first + shown.len(), pages.total);
            return Ok(Pages { text, are_blank: blank == shown.len() });
        }
    }
    let pages = load(MAX_VERBATIM_BYTES)?;
    let text =
        pages.marked().collect::<Vec<_>>().join("\n") + &way_on(pages.first + pages.texts.len(), pages.total);
    Ok(Pages { text: pages::lines(&text, part, room)?, are_blank: pages.texts.iter().all(String::is_empty) })
}
