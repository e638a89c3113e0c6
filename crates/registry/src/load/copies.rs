//! Telling a file manager's copy from its original, so that `standup copy.yaml` never replaces `standup.yaml`.

use std::collections::HashSet;
use std::path::Path;

use super::names;

/// Of files that claim one id, those that are named like another in their folder, with more words before or after.
pub(super) fn among<'a>(files: &[&'a Path]) -> HashSet<&'a Path> {
    let names: HashSet<_> = files.iter().filter_map(|file| folder_and_name(file)).collect();
    let is_copy = |(folder, name): (&Path, &str)| {
        let gaps = name.char_indices().filter(|(_, character)| !character.is_alphanumeric());
        let mut parts = gaps.flat_map(|(at, gap)| [&name[..at], &name[at + gap.len_utf8()..]]);
        parts.any(|part| names.contains(&(folder, part)))
    };
    files.iter().copied().filter(|file| folder_and_name(file).is_some_and(is_copy)).collect()
}

/// The name of a `SKILL.md` is that of its directory.
fn folder_and_name(file: &Path) -> Option<(&Path, &str)> {
    let folder = file.parent()?;
    if names::is_manifest(file.file_name()?) {
        Some((folder.parent()?, folder.file_name()?.to_str()?))
    } else {
        Some((folder, file.file_stem()?.to_str()?))
    }
}
