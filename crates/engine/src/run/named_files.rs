//! Which of a run's files a text names, by a link, a path or the bare name.

use percent_encoding::percent_decode_str;
use skillwire_protocol::FileInfo;

pub(super) fn named_in<'a>(text: &str, files: &'a [FileInfo]) -> Vec<&'a FileInfo> {
    if files.is_empty() {
        return Vec::new();
    }
    // A link's target may be percent-encoded, and Markdown escapes `_` with a backslash.
    let unescaped = percent_decode_str(text).decode_utf8_lossy().replace('\\', "");
    let is_named = |file: &&FileInfo| {
        [text, &unescaped].iter().any(|text| {
            let mut ends = text.match_indices(&file.name).map(|(start, name)| start + name.len());
            ends.any(|end| ends_with_whole(text, end, &file.name) && is_meant(text, end, file, files))
        })
    };
    files.iter().filter(is_named).collect()
}

/// Only ASCII goes on with a name, since some scripts put no space between words.
fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

/// Whether `part` stands before `end`, and is not a piece of a longer name.
fn ends_with_whole(text: &str, end: usize, part: &str) -> bool {
    let (before, after) = text.split_at(end);
    let Some(before) = before.strip_suffix(part) else { return false };
    !before.strip_suffix('.').unwrap_or(before).ends_with(is_in_name)
        && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name)
}

/// Whether the name that ends at `end` stands for this file, and not for a word, a web page or a namesake.
fn is_meant(text: &str, end: usize, file: &FileInfo, files: &[FileInfo]) -> bool {
    let before = &text[..end - file.name.len()];
    let word =
        before.rsplit(|letter: char| letter.is_whitespace() || letter == '(').next().unwrap_or_default();
    let is_plain_word = !file.name.contains('.') && !before.ends_with(['/', '`', '"', '(', '[', '*']);
    if is_plain_word || word.contains("http://") || word.contains("https://") {
        return false;
    }
    let path_length =
        |file: &FileInfo| file.path.as_deref().filter(|path| ends_with_whole(text, end, path)).map(str::len);
    files.iter().filter(|other| other.name == file.name).all(|other| path_length(other) <= path_length(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_names_whole_files_and_not_their_namesakes() {
        let paths = ["a.csv", "out/a.csv", "data.csv", "my 報告.xlsx", "x/q_1.md", "notes", "index.html"];
        let files = paths.map(|path| FileInfo {
            id: path.into(),
            name: path.rsplit('/').next().unwrap().into(),
            path: Some(path.into()),
            media_type: String::new(),
            size: 1,
        });
        for (text, expected) in [
            ("See data.csv.", &["data.csv"][..]),
            ("**a.csv** and `notes`", &["a.csv", "notes"]),
            ("It is at /home/me/work/out/a.csv", &["out/a.csv"]),
            ("[It](sandbox:/my%20%E5%A0%B1%E5%91%8A.xlsx), q\\_1.md", &["my 報告.xlsx", "x/q_1.md"]),
            ("已保存到data.csv中", &["data.csv"]),
            ("My notes on data.csv.bak, old.data.csv and https://example.org/index.html", &[]),
        ] {
            let named: Vec<&str> = named_in(text, &files).iter().map(|file| file.id.as_str()).collect();
            assert_eq!(named, expected, "{text}");
        }
    }
}
