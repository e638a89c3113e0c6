//! From the bytes of a page to its main text.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use dom_query::Document;
use dom_smoothie::{Config, Readability, TextMode};
use encoding_rs::{Encoding, UTF_8};
use html5ever::tendril::TendrilSink;
use regex::bytes::Regex;
use url::Url;

use crate::call::Outcome;

/// Parsing and extraction cost more than linear time in these, so pages beyond them are refused.
const MAX_ELEMENTS: usize = 100_000;
const MAX_DEPTH: usize = 200;
const MAX_PARSING: Duration = Duration::from_secs(20);
const PIECE_BYTES: usize = 2048;
/// The HTML standard wants a page's `<meta>` to declare its encoding within this many bytes.
const DECLARATION_BYTES: usize = 1024;

pub struct ContentType {
    html: bool,
    encoding: Option<&'static Encoding>,
}

impl ContentType {
    /// Refuses what is not text before it is downloaded.
    pub fn parse(header: Option<&str>) -> Result<Self, String> {
        let header = header.unwrap_or("text/html").to_ascii_lowercase();
        let kind = header.split(';').next().unwrap_or_default().trim();
        let textual = ["json", "xml", "yaml", "javascript", "toml"].iter().any(|end| kind.ends_with(end));
        if !textual && !kind.starts_with("text/") {
            return Err(format!("The page is {kind}, which web_fetch cannot read as text."));
        }
        Ok(Self { html: kind.contains("html"), encoding: declared(header.as_bytes()) })
    }

    pub fn text(&self, bytes: &[u8], url: &Url) -> Outcome {
        let in_page = || declared(&bytes[..bytes.len().min(DECLARATION_BYTES)]).filter(|_| self.html);
        let (text, ..) = self.encoding.or_else(in_page).unwrap_or(UTF_8).decode(bytes);
        if !self.html {
            return Ok(text.into_owned());
        }
        let config = Config {
            text_mode: TextMode::Markdown,
            max_elements_to_parse: MAX_ELEMENTS,
            ..Config::default()
        };
        let article = Readability::with_document(parse(&text)?, Some(url.as_str()), Some(config))
            .and_then(|mut page| page.parse())
            .map_err(|error| format!("The page has no readable text ({error}). It may need JavaScript."))?;
        Ok(match article.title.trim() {
            "" => article.text_content.to_string(),
            title => format!("# {title}\n\n{}", article.text_content),
        })
    }
}

fn declared(text: &[u8]) -> Option<&'static Encoding> {
    static CHARSET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)(?:^|<meta)[^<>]*charset\s*=\s*["']?([\w-]+)"#).expect("a valid pattern")
    });
    Encoding::for_label(&CHARSET.captures(text)?[1])
}

/// Piece by piece, so that a page is refused as soon as it goes too deep.
fn parse(mut html: &str) -> Result<Document, String> {
    let too_deep = || format!("The page nests more than {MAX_DEPTH} elements deep.");
    let mut options = html5ever::ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let mut parser = html5ever::parse_document(Document::default(), options);
    let started = Instant::now();
    while !html.is_empty() {
        let (piece, rest) = html.split_at(html.floor_char_boundary(PIECE_BYTES));
        parser.process(piece.into());
        html = rest;
        let root = parser.tokenizer.sink.sink.root();
        if std::iter::successors(Some(root), |node| node.last_child()).nth(MAX_DEPTH).is_some() {
            return Err(too_deep());
        }
        if started.elapsed() > MAX_PARSING {
            return Err("The page is too complex to read.".into());
        }
    }
    let document = parser.finish();
    let mut level = vec![document.root()];
    for _ in 0..MAX_DEPTH {
        level = level.iter().flat_map(|node| node.element_children()).collect();
    }
    if level.is_empty() { Ok(document) } else { Err(too_deep()) }
}
