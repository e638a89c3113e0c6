//! A Word document as Markdown, with its tracked changes accepted.

use roxmltree::Node;

use super::numbering::{LEVELS, Numbering};
use super::package::{Links, Package, attribute, children, descendants, parse, tag, value};
use crate::{Problem, markdown};

/// Each kind of note: its part, its element, and the start of its label.
const NOTES: [(&str, &str, &str); 3] =
    [("footnotes", "footnote", ""), ("endnotes", "endnote", "end"), ("comments", "comment", "comment")];
/// How far a chain of styles is followed, since it may be a circle.
const STYLE_DEPTH: usize = 10;
/// Word's own limit on a table's columns.
const WIDEST_SPAN: usize = 63;

struct Writer<'a> {
    styles: Node<'a, 'a>,
    numbering: Numbering<'a>,
    links: Links,
}

pub(super) fn read(package: &mut Package, main: &str) -> Result<String, Problem> {
    let links = package.links(main)?;
    let (styles, numbering) = (package.linked(&links, "styles")?, package.linked(&links, "numbering")?);
    let (styles, numbering) = (parse(&styles)?, parse(&numbering)?);
    let mut writer = Writer {
        styles: styles.root_element(),
        numbering: Numbering::new(numbering.root_element()),
        links: package.links(main)?,
    };
    let mut blocks = writer.blocks(parse(&package.text(main)?)?.root_element());

    for (kind, label) in [("header", "Page header"), ("footer", "Page footer")] {
        for path in links.of_kind(kind) {
            writer.links = package.links(path)?;
            let text = writer.on_one_line(parse(&package.text(path)?)?.root_element());
            let block = markdown::placeholder(label, Some(&text));
            if !text.is_empty() && !blocks.contains(&block) {
                blocks.push(block);
            }
        }
    }
    for (kind, element, label) in NOTES {
        let Some(path) = links.of_kind(kind).next() else { continue };
        writer.links = package.links(path)?;
        let text = package.text(path)?;
        for note in children(parse(&text)?.root_element(), element) {
            let (id, text) = (attribute(note, "id").unwrap_or_default(), writer.on_one_line(note));
            let author = attribute(note, "author").map(|author| format!("{author}: ")).unwrap_or_default();
            blocks.extend((!text.is_empty()).then(|| format!("[^{label}{id}]: {author}{text}")));
        }
    }
    Ok(markdown::blocks(blocks))
}

/// Deleted text, and the second form in which a drawing is stored for old programs.
fn is_unseen(node: Node) -> bool {
    matches!(tag(node), "del" | "moveFrom" | "Fallback")
}

/// The nearest elements of this name, which may be wrapped in content controls.
fn nearest<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Vec<Node<'a, 'x>> {
    node.children()
        .flat_map(|child| if tag(child) == name { vec![child] } else { nearest(child, name) })
        .collect()
}

impl Writer<'_> {
    fn blocks(&mut self, parent: Node) -> Vec<String> {
        let mut blocks = Vec::new();
        for node in parent.children().filter(|node| !is_unseen(*node)) {
            match tag(node) {
                "p" => blocks.push(self.paragraph(node)),
                "tbl" => blocks.push(self.table(node)),
                _ => blocks.extend(self.blocks(node)),
            }
        }
        blocks.retain(|block| !block.is_empty());
        blocks
    }

    fn on_one_line(&mut self, parent: Node) -> String {
        self.blocks(parent).join(" ").replace('\n', " ")
    }

    fn table(&mut self, table: Node) -> String {
        let mut rows = Vec::new();
        for row in nearest(table, "tr") {
            let mut cells = Vec::new();
            for cell in nearest(row, "tc") {
                let span = value(cell, &["tcPr", "gridSpan"]).and_then(|span| span.parse().ok()).unwrap_or(1);
                cells.push(self.blocks(cell).join("\n"));
                cells.extend((1..WIDEST_SPAN.min(span)).map(|_| String::new()));
            }
            rows.push(cells);
        }
        markdown::table(&rows)
    }

    fn paragraph(&mut self, paragraph: Node) -> String {
        let text = self.inline(paragraph);
        let text = text.trim();
        if text.is_empty() {
            return String::new();
        }
        // The paragraph's own settings come first, and then those of its style and of the styles under that.
        let all_styles = self.styles;
        let style = |id| children(all_styles, "style").find(|style| attribute(*style, "styleId") == Some(id));
        let own = value(paragraph, &["pPr", "pStyle"]).and_then(style);
        let styles: Vec<Node> = std::iter::successors(own, |above| style(value(*above, &["basedOn"])?))
            .take(STYLE_DEPTH)
            .collect();
        let setting =
            |path| value(paragraph, path).or_else(|| styles.iter().find_map(|style| value(*style, path)));
        let level = |path| setting(path).and_then(|level| level.parse().ok()).filter(|level| *level < LEVELS);

        let depth = level(&["pPr", "numPr", "ilvl"]).unwrap_or(0);
        let label = setting(&["pPr", "numPr", "numId"]).and_then(|list| self.numbering.next(list, depth));
        let label = label.filter(|label| !label.is_empty()).map(|label| label + " ").unwrap_or_default();
        // Built-in styles have English names in every language.
        let name = own.and_then(|style| value(style, &["name"])).unwrap_or_default().to_lowercase();
        let named = if name == "title" {
            Some(1)
        } else {
            name.strip_prefix("heading ").and_then(|n| n.parse().ok())
        };
        match named.or(level(&["pPr", "outlineLvl"]).map(|level| level + 1)) {
            Some(rank) => format!("{} {label}{text}", "#".repeat(usize::clamp(rank, 1, 6))),
            None if label.is_empty() => text.to_owned(),
            None => format!("{}{label}{text}", "   ".repeat(depth)),
        }
    }

    fn inline(&mut self, parent: Node) -> String {
        let mut text = String::new();
        for node in parent.children().filter(|node| !is_unseen(*node)) {
            let note =
                NOTES.iter().find(|(_, element, _)| tag(node).strip_suffix("Reference") == Some(element));
            if let Some((_, _, label)) = note {
                text += &format!("[^{label}{}]", attribute(node, "id").unwrap_or_default());
            }
            match tag(node) {
                "pPr" | "rPr" => {}
                "t" => text += node.text().unwrap_or_default(),
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "txbxContent" => text += &format!("\n{}\n", self.blocks(node).join("\n")),
                "drawing" if descendants(node, "txbxContent").next().is_none() => {
                    let what = if descendants(node, "chart").next().is_some() { "Chart" } else { "Image" };
                    let description = descendants(node, "docPr").find_map(|about| attribute(about, "descr"));
                    text += &markdown::placeholder(what, description);
                }
                "hyperlink" => match (self.inline(node), self.links.target(node)) {
                    (words, Some(address)) if words != address => text += &format!("[{words}]({address})"),
                    (words, _) => text += &words,
                },
                _ => text += &self.inline(node),
            }
        }
        text
    }
}
