//! From the bytes of a page to its main text.

use dom_smoothie::{Config, Readability, TextMode};
use encoding_rs::{Encoding, UTF_8};
use url::Url;

use crate::call::Outcome;

/// Extraction costs more than linear time in both, so pages beyond them are refused.
const MAX_ELEMENTS: usize = 100_000;
const MAX_DEPTH: usize = 256;

pub struct ContentType {
    html: bool,
    encoding: &'static Encoding,
}

impl ContentType {
    /// Refuses what is not text before it is downloaded.
    pub fn parse(header: Option<&str>) -> Result<Self, String> {
        let header = header.unwrap_or("text/html").to_ascii_lowercase();
        let (kind, parameters) = header.split_once(';').unwrap_or((&header, ""));
        let kind = kind.trim();
        let textual = ["json", "xml", "yaml", "javascript", "toml"].iter().any(|end| kind.ends_with(end));
        if !textual && !kind.starts_with("text/") {
            return Err(format!("The page is {kind}, which web_fetch cannot read as text."));
        }
        let charset = parameters.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="));
        let encoding = charset.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
        Ok(Self { html: kind.contains("html"), encoding: encoding.unwrap_or(UTF_8) })
    }

    pub fn text(&self, bytes: &[u8], url: &Url) -> Outcome {
        let (text, ..) = self.encoding.decode(bytes);
        if !self.html {
            return Ok(text.into_owned());
        }
        let config = Config {
            text_mode: TextMode::Markdown,
            max_elements_to_parse: MAX_ELEMENTS,
            ..Config::default()
        };
        let unreadable = |error| format!("The page has no readable text ({error}). It may need JavaScript.");
        let mut page = Readability::new(&*text, Some(url.as_str()), Some(config)).map_err(unreadable)?;
        let mut level = vec![page.doc.root()];
        for _ in 0..MAX_DEPTH {
            level = level.iter().flat_map(|node| node.element_children()).collect();
        }
        if !level.is_empty() {
            return Err(format!("The page nests more than {MAX_DEPTH} elements deep."));
        }
        let article = page.parse().map_err(unreadable)?;
        Ok(match article.title.trim() {
            "" => article.text_content.to_string(),
            title => format!("# {title}\n\n{}", article.text_content),
        })
    }
}
