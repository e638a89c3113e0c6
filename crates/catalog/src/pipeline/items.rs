//! Splits a stage's input into the items that a `for_each` runs on.

use skillwire_protocol::ForEach;

use super::{Json, MAX_ITEMS, ValueError};

/// The items of a JSON list, or else the lines that are not blank.
pub fn items(for_each: &ForEach, text: &str) -> Result<Vec<String>, ValueError> {
    let items = match &for_each.field {
        Some(path) => listed(Json::find(text)?.field(path).ok_or_else(|| ValueError::NoField(path.clone()))?),
        None => unnamed(text.trim_start_matches('\u{feff}')),
    }?;
    if items.len() > MAX_ITEMS { Err(ValueError::TooManyItems(items.len())) } else { Ok(items) }
}

fn listed(json: &Json) -> Result<Vec<String>, ValueError> {
    Ok(json.items().ok_or(ValueError::NotAList)?.iter().map(Json::as_text).collect())
}

fn unnamed(text: &str) -> Result<Vec<String>, ValueError> {
    match Json::parse(text) {
        Ok(json) if json.is_list_or_object() => return listed(&json),
        Err(error) if is_cut_json(text) => return Err(error),
        _ => {}
    }
    let pieces = pieces(text);
    let is_list_entry = |piece: &Piece| matches!(piece, Piece::Line(line) if has_bullet(line));
    let all_lines_are_entries = pieces.iter().any(is_list_entry)
        && pieces.iter().all(|piece| is_list_entry(piece) || matches!(piece, Piece::Fenced(_)));
    // Models like to say a sentence before their list, and one after it.
    let only_introduces = !pieces.iter().any(is_list_entry)
        && pieces.windows(2).all(|pair| !matches!(pair, [Piece::Line(_), Piece::Line(_)]));
    match Json::find(text) {
        _ if all_lines_are_entries => {}
        Ok(json) if json.is_list_or_object() && only_introduces => return listed(&json),
        Ok(json) if json.items().is_some() => return Err(ValueError::LinesAndList),
        Err(error) if only_introduces && text.contains("```json") => return Err(error),
        _ => {}
    }
    if let [Piece::Fenced(block)] = pieces.as_slice() {
        let inside = block[1..].iter().map(|line| line.trim());
        return Ok(inside.filter(|line| !line.is_empty() && !is_fence(line)).map(String::from).collect());
    }
    let mut items: Vec<String> = Vec::new();
    for piece in pieces {
        match (piece, items.last_mut()) {
            (Piece::Line(line), _) => items.push(line.to_owned()),
            // Code belongs to the line that it follows.
            (Piece::Fenced(block), Some(item)) => item.extend(["\n", &block.join("\n")]),
            (Piece::Fenced(block), None) => items.push(block.join("\n")),
        }
    }
    Ok(items)
}

enum Piece<'a> {
    Line(&'a str),
    /// Its lines, with the fences.
    Fenced(Vec<&'a str>),
}

fn pieces(text: &str) -> Vec<Piece<'_>> {
    let mut lines = text.lines();
    let mut pieces = Vec::new();
    while let Some(line) = lines.next() {
        if is_fence(line) {
            let mut block = vec![line];
            for line in lines.by_ref() {
                block.push(line);
                if is_fence(line) {
                    break;
                }
            }
            pieces.push(Piece::Fenced(block));
        } else if !line.trim().is_empty() {
            pieces.push(Piece::Line(line.trim()));
        }
    }
    pieces
}

fn is_fence(line: &str) -> bool {
    line.trim().strip_prefix("```").is_some_and(|language| !language.trim_start_matches('`').contains('`'))
}

fn has_bullet(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] =
        if after_number.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ ", "• "] };
    marks.iter().any(|mark| after_number.starts_with(mark))
}

/// Detects a truncated JSON list, which must not be split into lines of brackets and commas. Lines that are each JSON
/// are items.
fn is_cut_json(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix(['[', '{']);
    rest.is_some_and(|rest| rest.trim_start().starts_with(['"', '{', '[']) || rest.starts_with(['\r', '\n']))
        && !text.lines().all(|line| line.trim().is_empty() || Json::parse(line).is_ok())
}
