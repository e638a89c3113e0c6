//! From the bytes of a page to its main text.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use dom_query::Document;
use dom_smoothie::{Config, Readability, TextMode};
use encoding_rs::{Encoding, UTF_8};
use html5ever::tendril::TendrilSink;
use regex::bytes::Regex;
use url::Url;

/// Parsing and extraction cost more than linear time in these, so pages beyond them are refused.
const MAX_ELEMENTS: usize = 100_000;
const MAX_DEPTH: usize = 200;
const MAX_PARSING: Duration = Duration::from_secs(20);
const PIECE_BYTES: usize = 2048;
/// The HTML standard wants a page's `<meta>` to declare its encoding within this many bytes.
const DECLARATION_BYTES: usize = 1024;

const UNSEEN: &[&str] = &["head", "meta", "script", "style", "template"];

/// Parts of the types under which images and documents are served.
const MAY_BE_READ: &[&str] =
    &["image/", "pdf", "officedocument", "opendocument", "vnd.ms-", "msword", "octet-stream", "download"];

pub struct Text {
    pub text: String,
    /// The page has other text besides.
    pub is_part: bool,
    /// Some of its bytes are not text in its encoding.
    pub is_damaged: bool,
}

pub struct ContentType {
    pub name: String,
    /// Otherwise it may be an image or a document, and its bytes tell.
    pub is_text: bool,
    html: bool,
    encoding: Option<&'static Encoding>,
}

impl ContentType {
    /// Refuses what cannot be read before it is downloaded.
    pub fn parse(header: Option<&str>) -> Result<Self, String> {
        let header = header.unwrap_or("text/html").to_ascii_lowercase();
        let kind = header.split(';').next().unwrap_or_default().trim();
        let textual = ["json", "xml", "yaml", "javascript", "toml"].iter().any(|end| kind.ends_with(end));
        let is_text = textual || kind.starts_with("text/");
        if !is_text && !MAY_BE_READ.iter().any(|part| kind.contains(part)) {
            return Err(unreadable(kind));
        }
        let encoding = declared(header.as_bytes());
        Ok(Self { name: kind.to_owned(), is_text, html: kind.contains("html"), encoding })
    }

    pub fn text(&self, bytes: &[u8], url: &Url, whole_page: bool) -> Result<Text, String> {
        let in_page = || declared(&bytes[..bytes.len().min(DECLARATION_BYTES)]).filter(|_| self.html);
        let (text, _, is_damaged) = self.encoding.or_else(in_page).unwrap_or(UTF_8).decode(bytes);
        if !self.html {
            return Ok(Text { text: text.into_owned(), is_part: false, is_damaged });
        }
        let document = parse(&text)?;
        if whole_page {
            let title = document.select_single("head > title").text();
            return Ok(Text { text: titled(&title, &document.md(Some(UNSEEN))), is_part: false, is_damaged });
        }
        let all = letters(&document);
        let config = Config {
            text_mode: TextMode::Markdown,
            max_elements_to_parse: MAX_ELEMENTS,
            ..Config::default()
        };
        let article = Readability::with_document(document, Some(url.as_str()), Some(config))
            .and_then(|mut page| page.parse())
            .map_err(|error| {
                format!("The page has no main text ({error}). Try whole_page. It may need JavaScript.")
            })?;
        let is_part = letters(&Document::from(article.content)) < all;
        Ok(Text { text: titled(&article.title, &article.text_content), is_part, is_damaged })
    }
}

pub fn unreadable(kind: &str) -> String {
    format!("The page is {kind}, which web_fetch cannot read.")
}

fn titled(title: &str, body: &str) -> String {
    match title.trim() {
        "" => body.to_owned(),
        title => format!("# {title}\n\n{body}"),
    }
}

/// How many letters and digits a reader of the page sees.
fn letters(document: &Document) -> usize {
    let mut count = 0;
    let mut waiting = vec![document.root()];
    while let Some(node) = waiting.pop() {
        if node.is_text() {
            count += node.text().chars().filter(|c| c.is_alphanumeric()).count();
        } else if !UNSEEN.iter().any(|tag| node.has_name(tag)) {
            waiting.extend(node.children_it(false));
        }
    }
    count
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
