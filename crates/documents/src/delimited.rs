//! The rows of a CSV or TSV file, whose separator depends on the country of the spreadsheet that saved it.

use std::collections::HashMap;

/// The earlier wins a tie: a file with semicolons has commas in its numbers.
const SEPARATORS: [u8; 4] = *b"\t;,|";
const SAMPLE_ROWS: usize = 50;

pub(crate) fn rows(text: &str) -> impl Iterator<Item = Vec<String>> {
    // Excel takes the separator from a first line such as `sep=;`.
    let first = text.lines().next().unwrap_or_default();
    match first.trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator] => split(&text[first.len()..], *separator),
        _ => {
            let best = SEPARATORS.into_iter().rev().max_by_key(|separator| agreement(text, *separator));
            split(text, best.unwrap_or(b','))
        }
    }
}

fn split(text: &str, separator: u8) -> impl Iterator<Item = Vec<String>> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    // Reading text from memory cannot fail when rows may differ in length.
    reader.into_records().flatten().map(|row| row.iter().map(str::to_owned).collect())
}

/// How many rows have the commonest number of cells, if that is more than one. Titles and notes have another.
fn agreement(text: &str, separator: u8) -> usize {
    let mut counts = HashMap::<usize, usize>::new();
    // A wrong separator also splits inside quotes, and leaves those in the cells.
    let is_clean = |row: &Vec<String>| row.iter().all(|cell| cell.matches('"').count() % 2 == 0);
    for row in split(text, separator).take(SAMPLE_ROWS).filter(|row| row.len() > 1).filter(is_clean) {
        *counts.entry(row.len()).or_default() += 1;
    }
    counts.into_values().max().unwrap_or(0)
}
