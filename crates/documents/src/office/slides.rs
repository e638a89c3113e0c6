//! A presentation as Markdown, slide by slide.

use roxmltree::Node;

use super::package::{Links, Package, attribute, children, descendants, parse, tag};
use crate::{Problem, markdown};

pub(super) fn read(package: &mut Package, main: &str) -> Result<String, Problem> {
    let (links, text) = (package.links(main)?, package.text(main)?);
    // The order of the files is that in which the slides were made.
    let presentation = parse(&text)?;
    let order = children(presentation.root_element(), "sldIdLst").flat_map(|list| list.children());
    let mut blocks = Vec::new();
    for (path, number) in order.filter_map(|slide| links.target(slide)).zip(1..) {
        let (links, text) = (package.links(path)?, package.text(path)?);
        let slide = parse(&text)?;
        let slide = slide.root_element();
        let is_title = |shape: &Node| matches!(role(*shape), Some("title" | "ctrTitle"));
        let title = descendants(slide, "sp").find(is_title);
        let mut heading = format!("## Slide {number}");
        if matches!(attribute(slide, "show"), Some("0" | "false")) {
            heading += " (hidden)";
        }
        if let Some(title) = title.map(paragraphs).filter(|title| !title.is_empty()) {
            heading += &format!(": {}", title.replace('\n', " "));
        }
        blocks.push(heading);
        let is_fallback = |node: Node| node.ancestors().any(|above| tag(above) == "Fallback");
        for node in slide.descendants().filter(|node| Some(*node) != title) {
            match tag(node) {
                "sp" | "tbl" | "pic" | "chart" if is_fallback(node) => {}
                "sp" if role(node) != Some("sldNum") => blocks.push(paragraphs(node)),
                "tbl" => {
                    let cells = |row| children(row, "tc").map(paragraphs).collect();
                    blocks.push(markdown::table(&children(node, "tr").map(cells).collect::<Vec<_>>()));
                }
                "pic" => {
                    let description = descendants(node, "cNvPr").find_map(|about| attribute(about, "descr"));
                    blocks.push(markdown::placeholder("Image", description));
                }
                "chart" => blocks.push(chart(package, &links, node)?),
                _ => {}
            }
        }
        // SmartArt keeps its words in a part of its own.
        for path in links.of_kind("diagramData") {
            blocks.push(paragraphs(parse(&package.text(path)?)?.root_element()));
        }
        let notes = package.linked(&links, "notesSlide")?;
        let notes = parse(&notes)?;
        let notes =
            descendants(notes.root(), "sp").filter(|shape| role(*shape) == Some("body")).map(paragraphs);
        blocks.extend(notes.filter(|text| !text.is_empty()).map(|text| format!("Notes: {text}")));
    }
    Ok(markdown::blocks(blocks))
}

/// Which of the layout's places a shape fills.
fn role<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    attribute(descendants(shape, "ph").next()?, "type")
}

fn paragraphs(shape: Node) -> String {
    let line = |paragraph: Node| {
        let pieces = paragraph.descendants().map(|node| match tag(node) {
            "t" => node.text().unwrap_or_default(),
            "br" => "\n",
            _ => "",
        });
        let text: String = pieces.collect();
        let level = children(paragraph, "pPr").find_map(|settings| attribute(settings, "lvl")?.parse().ok());
        let indent = "  ".repeat(level.unwrap_or(0).min(8));
        (!text.trim().is_empty()).then(|| indent + text.trim())
    };
    descendants(shape, "p").filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A chart's title, and its series as the rows of a table.
fn chart(package: &mut Package, links: &Links, reference: Node) -> Result<String, Problem> {
    let Some(path) = links.target(reference) else { return Ok(markdown::placeholder("Chart", None)) };
    let text = package.text(path)?;
    let chart = parse(&text)?;
    let title = descendants(chart.root(), "title").next().map(paragraphs);
    let values = |series: Node, names: &[&str]| {
        let mut values = Vec::new();
        let lists = series.children().filter(|list| names.contains(&tag(*list)));
        for value in lists.flat_map(|list| descendants(list, "v")) {
            // A point with no value is left out, and those after it keep their index.
            let index = value.parent().and_then(|point| attribute(point, "idx")?.parse::<u16>().ok());
            values.resize(values.len().max(index.unwrap_or(0).into()), String::new());
            values.push(value.text().unwrap_or_default().to_owned());
        }
        values
    };
    let mut rows = Vec::new();
    for series in descendants(chart.root(), "ser") {
        let categories = [vec![String::new()], values(series, &["cat", "xVal"])].concat();
        if rows.first() != Some(&categories) {
            rows.push(categories);
        }
        rows.push([vec![values(series, &["tx"]).join(" ")], values(series, &["val", "yVal"])].concat());
    }
    Ok(markdown::blocks([markdown::placeholder("Chart", title.as_deref()), markdown::table(&rows)]))
}
