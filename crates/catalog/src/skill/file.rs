//! What a path says about a skill, and how a name becomes an id.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Short enough to be a file's name, with an extension.
const MAX_ID_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkillFile {
    Yaml,
    /// A `SKILL.md`, in any letter case.
    Directory,
    FlatMarkdown,
}

impl SkillFile {
    /// Judges by the name alone. Hidden files, editors' backups and READMEs are no skills.
    pub fn of(path: &Path) -> Option<SkillFile> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        if name.starts_with(['.', '#', '~']) {
            return None;
        }
        match name.rsplit_once('.')? {
            ("skill", "md") => Some(SkillFile::Directory),
            ("readme", _) => None,
            (_, "md") => Some(SkillFile::FlatMarkdown),
            (_, "yaml" | "yml") => Some(SkillFile::Yaml),
            _ => None,
        }
    }
}

/// The name that a skill has when its file gives none.
pub(super) fn default_name(path: &Path) -> String {
    let name = match SkillFile::of(path) {
        Some(SkillFile::Directory) => path.parent().and_then(Path::file_name),
        _ => path.file_stem(),
    };
    name.map_or("skill".into(), |name| name.to_string_lossy().into_owned())
}

/// Lower-case letters and digits of any script, with single `-`, `_` or `.` between them.
///
/// The signs that tell `C++` and `C#` from `C` are spelt out. It is empty when the name has no letter or digit.
pub fn slug(name: &str) -> String {
    let mut slug = String::new();
    let mut gap = None;
    let mut letters = name.chars().flat_map(char::to_lowercase).nfc().peekable();
    while let Some(c) = letters.next() {
        if slug.len() >= MAX_ID_BYTES {
            break;
        }
        if c.is_alphanumeric() || (is_combining_mark(c) && gap.is_none() && !slug.is_empty()) {
            slug.extend(gap.take().filter(|_| !slug.is_empty()));
            slug.push(c);
        } else if "+#".contains(c)
            && gap.is_none()
            && !slug.is_empty()
            && (slug.ends_with("-plus") || !letters.peek().is_some_and(|next| next.is_alphanumeric()))
        {
            slug.push_str(if c == '+' { "-plus" } else { "-sharp" });
        } else {
            gap = Some(if gap.is_none() && "_.".contains(c) { c } else { '-' });
        }
    }
    slug
}

/// Never empty, even for a name of emoji in a folder of emoji.
pub(super) fn id_for(name: &str, path: &Path) -> String {
    Some(slug(name))
        .filter(|id| !id.is_empty())
        .or_else(|| Some(slug(&default_name(path))).filter(|id| !id.is_empty()))
        .unwrap_or_else(|| format!("skill-{}", &crate::hash(name.as_bytes())[..8]))
}
