//! The Markdown that the readers of Office files share.

/// With the first row as its heading. Nothing if no cell has text.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    let Some((first, rest)) =
        rows.split_first().filter(|_| rows.iter().flatten().any(|cell| !cell.is_empty()))
    else {
        return String::new();
    };
    let width = rows.iter().map(Vec::len).max().unwrap_or_default();
    let mut text = heading_row((0..width).map(|column| first.get(column).map_or("", String::as_str)));
    text.extend(rest.iter().map(|cells| row(cells.iter().map(String::as_str))));
    text
}

pub(crate) fn heading_row<'a>(cells: impl ExactSizeIterator<Item = &'a str>) -> String {
    let rule = "|---".repeat(cells.len());
    format!("{}{rule}|\n", row(cells))
}

pub(crate) fn row<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let one_line = |cell: &str| cell.replace('|', "\\|").replace("\r\n", "\n").replace(['\n', '\r'], "<br>");
    cells.map(|cell| format!("| {} ", one_line(cell))).chain(["|\n".to_owned()]).collect()
}

/// Joins those that are not blank, with an empty line between them.
pub(crate) fn blocks(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<String> = blocks.into_iter().filter(|block| !block.trim().is_empty()).collect();
    blocks.iter().map(|block| block.trim_end()).collect::<Vec<_>>().join("\n\n")
}

/// What stands for a picture or a chart.
pub(crate) fn placeholder(what: &str, description: Option<&str>) -> String {
    match description.map(str::trim).filter(|text| !text.is_empty()) {
        Some(description) => format!("[{what}: {description}]"),
        None => format!("[{what}]"),
    }
}
