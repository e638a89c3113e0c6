//! RelevantCode: the best files by words, names and meaning, and then the best passages in them.

use std::ops::Range;

use skillwire_tools::Workspace;

use crate::index::{File, Index, MAX_FILE_BYTES};
use crate::page::Page;
use crate::search::{Search, best};

const MOST_FILES: usize = 10;
/// A passage ends where a definition begins, but not before it has the fewest lines.
const PASSAGE_LINES: Range<usize> = 12..80;
/// The part of a passage's score that comes from its file's score alone.
const FILE_SHARE: f32 = 0.2;

struct Passage<'a> {
    file: &'a File,
    file_score: f32,
    /// From 0.
    lines: Range<usize>,
    text: String,
    /// The names that it defines.
    names: String,
}

pub fn load(index: &Index, search: &Search<'_>, workspace: &Workspace, page: &mut Page) {
    // A skill's own file is the best match for its description, and is in the prompt already.
    let instructions = workspace.instruction_places();
    let is_work = |path: &str| {
        !instructions
            .iter()
            .filter_map(|place| path.strip_prefix(place))
            .any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let found = index.files().search(search, is_work, MOST_FILES);
    let mut passages = Vec::new();
    for (file, score) in &found {
        if let Ok(text) = workspace.read(&file.path, MAX_FILE_BYTES) {
            passages.extend(split(file, *score, &text));
        }
    }
    let by_words = search.by_words_among(passages.iter().map(|passage| (&*passage.names, &*passage.text)));
    let scored = passages.iter().zip(by_words).map(|(passage, words)| {
        let is_named = passage.names.split(' ').any(|name| search.names(name));
        // A file that matched by meaning or by its path alone is shown from its top.
        let is_opening = passage.lines.start < PASSAGE_LINES.end;
        let own = words + f32::from(is_named);
        (passage, if own > 0.0 || is_opening { passage.file_score * (FILE_SHARE + own).sqrt() } else { 0.0 })
    });
    let most = page.room() / 2;
    for (Passage { file, lines, text, .. }, _) in best(scored) {
        if !page.cite(
            &file.path,
            &format!("{}, lines {}-{}:", file.path, lines.start + 1, lines.end),
            text,
            most,
        ) {
            break;
        }
    }
    page.or_note("Nothing in the workspace matches.");
}

fn split<'a>(file: &'a File, file_score: f32, text: &str) -> Vec<Passage<'a>> {
    let lines: Vec<&str> = text.lines().collect();
    let is_preamble =
        |line: &&&str| ["//", "/*", "*", "#", "@"].iter().any(|mark| line.trim_start().starts_with(mark));
    let mut begins = vec![false; lines.len()];
    for line in
        file.outline.symbols.iter().map(|symbol| symbol.line as usize).filter(|line| *line < lines.len())
    {
        begins[line - lines[..line].iter().rev().take_while(is_preamble).count()] = true;
    }
    let mut passages = Vec::new();
    let mut start = 0;
    for end in 1..=lines.len() {
        let length = end - start;
        if begins
            .get(end)
            .is_none_or(|begins| (*begins && length >= PASSAGE_LINES.start) || length == PASSAGE_LINES.end)
        {
            let defined =
                file.outline.symbols.iter().filter(|symbol| (start..end).contains(&(symbol.line as usize)));
            let names = defined.map(|symbol| &*symbol.name).collect::<Vec<_>>().join(" ");
            passages.push(Passage {
                file,
                file_score,
                lines: start..end,
                text: lines[start..end].join("\n"),
                names,
            });
            start = end;
        }
    }
    passages
}
