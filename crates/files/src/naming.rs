//! A file's name, type and size, as people and models are shown them.

use crate::FileError;

pub const LONGEST_NAME: usize = 1000;
/// File systems take 255 bytes.
const LONGEST_ON_DISK: usize = 200;
const LONGEST_EXTENSION: usize = 16;

pub fn check(name: &str) -> Result<(), FileError> {
    let is_bad = name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control);
    if is_bad { Err(FileError::BadName) } else { Ok(()) }
}

/// The name as one part of a path. It keeps its extension, which programs go by.
pub fn on_disk(name: &str) -> String {
    let name = name.replace(|c: char| matches!(c, '/' | '\\') || c.is_control(), "_");
    if name.chars().all(|c| c == '.') {
        return format!("_{name:.2}");
    }
    let extension = name.rfind('.').map(|dot| &name[dot..]).filter(|end| end.len() <= LONGEST_EXTENSION);
    let extension = extension.unwrap_or_default();
    let stem = &name[..name.len() - extension.len()];
    [&stem[..stem.floor_char_boundary(LONGEST_ON_DISK)], extension].concat()
}

/// Images and PDFs are told by their first bytes, since they often have the wrong extension or none.
pub fn media_type(name: &str, start: &[u8]) -> String {
    let has_signature = |kind: &infer::Type| {
        // The signatures of other formats are short enough for a text to begin with them.
        matches!(kind.extension(), "png" | "jpg" | "webp" | "pdf" | "heif" | "avif")
            || (kind.extension() == "gif" && start.starts_with(b"GIF8"))
    };
    if let Some(kind) = infer::get(start).filter(has_signature) {
        return kind.mime_type().into();
    }
    let is_text = std::str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none())
        && !start.contains(&0);
    match mime_guess::from_path(name).first_raw() {
        // Such as `.ts`, which is also a kind of video.
        Some(named) if is_text && (named.starts_with("video/") || named == "application/octet-stream") => {
            "text/plain"
        }
        Some(named) => named,
        None if is_text => "text/plain",
        None => "application/octet-stream",
    }
    .into()
}

pub fn readable_size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", bytes.div_ceil(1 << 10)),
        _ => format!("{} MiB", (bytes as f64 / f64::from(1 << 20) * 10.0).ceil() / 10.0),
    }
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::on_disk;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_name_is_one_part_of_a_path(name in "[./\\\\a語\"\n]{1,4}|[語.]{60,400}(\\.csv)?") {
            let safe = on_disk(&name);
            let parts: Vec<_> = Path::new(&safe).components().collect();
            prop_assert!(matches!(parts.as_slice(), [Component::Normal(part)] if **part == *safe));
            prop_assert!(safe.len() <= 255);
            prop_assert_eq!(name.ends_with(".csv"), safe.ends_with(".csv"));
        }
    }
}
