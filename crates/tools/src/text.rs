//! Keeps results to a size that a model can take.

/// The most text that a model is shown of one call.
pub const MAX_OUTPUT_BYTES: usize = 64 * 1024;

/// The most that a tool stage gets, which is the most that the next stage takes.
pub const MAX_VERBATIM_BYTES: usize = 16 << 20;

/// All of `text`, or an error.
pub fn whole(text: String) -> Result<String, String> {
    if text.len() > MAX_VERBATIM_BYTES { Err(too_large()) } else { Ok(text) }
}

pub fn too_large() -> String {
    format!("The result is larger than the {} MiB that a stage can pass on.", MAX_VERBATIM_BYTES >> 20)
}

/// At most `bytes` of `text` from `offset` on, and where to continue.
pub fn page_of(text: &str, offset: usize, bytes: usize) -> Result<String, String> {
    let total = text.len();
    if offset > 0 && offset >= total {
        return Err(format!("The text has only {total} bytes."));
    }
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + bytes);
    let part = &text[start..end];
    Ok(if end < total {
        format!("{part}\n[{total} bytes in all. Continue with offset {end}.]")
    } else {
        part.into()
    })
}

/// The start of `text`, with a note when more was left out.
pub fn clip(mut text: String, limit: usize) -> String {
    let end = text.floor_char_boundary(limit);
    let left_out = text.len() - end;
    if left_out > 0 {
        text.truncate(end);
        text.push_str(&format!("… [{left_out} more bytes left out]"));
    }
    text
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
