//! `web_fetch`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::redirect::Policy;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_documents::Kind;
use skillwire_protocol::{Content, Preview, PreviewFormat};
use url::Url;

use super::address::Guard;
use super::readable::Text;
use super::{GROUP, LazyClient, MAX_BODY_BYTES, body, explain, parse_url, readable};
use crate::call::{Caution, Job, Outcome, Rejection, ToolOutput, blocking};
use crate::text::{MAX_OUTPUT_BYTES, page_of, whole};
use crate::tool::Tool;
use crate::{WebConfig, content};

const MAX_REDIRECTS: usize = 10;
const MAX_DOCUMENT_BYTES: usize = 32 << 20;
const DAMAGED: &str = "The page is neither UTF-8 nor in an encoding that it declares.";

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    url: String,
    /// Where to continue in a long page.
    #[serde(default)]
    offset: usize,
    /// All of the page's text, and not only its main part.
    #[serde(default)]
    whole_page: bool,
}

pub fn tool(config: &WebConfig, timeout: Duration) -> Tool {
    let guard = Guard::new(config);
    let client = Arc::new(client(guard.clone(), timeout));
    Tool::built_in(
        GROUP,
        "web_fetch",
        "Read a web page, PDF, Office file or image.",
        move |arguments: Arguments, bounds| {
            let url = parse_url(&arguments.url).map_err(Rejection::invalid)?;
            guard.check_literal(&url).map_err(|private| Rejection::Refused(private.to_string()))?;
            Ok(Fetch {
                client: Arc::clone(&client),
                url,
                offset: arguments.offset,
                timeout,
                whole_page: arguments.whole_page,
                page: bounds.page_up_to(MAX_OUTPUT_BYTES / 2),
            })
        },
    )
}

fn client(guard: Guard, timeout: Duration) -> LazyClient {
    LazyClient::new(move |builder| {
        let on_redirect = guard.clone();
        let redirects = Policy::custom(move |attempt| match on_redirect.check_literal(attempt.url()) {
            Err(private) => attempt.error(private),
            Ok(()) if attempt.previous().len() > MAX_REDIRECTS => attempt.error("too many redirects"),
            Ok(()) => attempt.follow(),
        });
        // A proxy would resolve names itself, out of the guard's sight.
        builder.no_proxy().dns_resolver(guard.clone()).redirect(redirects).referer(false).timeout(timeout)
    })
}

struct Fetch {
    client: Arc<LazyClient>,
    url: Url,
    offset: usize,
    timeout: Duration,
    whole_page: bool,
    page: Option<usize>,
}

impl Fetch {
    async fn read(self) -> Result<Content, String> {
        let request = self
            .client
            .get()
            .await?
            .get(self.url.clone())
            .header(ACCEPT, "text/html, text/*;q=0.9, */*;q=0.5");
        let response = request.send().await.map_err(explain)?;
        if !response.status().is_success() {
            return Err(format!("The server answered {}.", response.status()));
        }
        let url = response.url().clone();
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = readable::ContentType::parse(content_type)?;
        let bytes =
            body(response, if content_type.is_text { MAX_BODY_BYTES } else { MAX_DOCUMENT_BYTES }).await?;
        // Servers mislabel files, and an address's ending says little about what answers.
        match skillwire_documents::kind("", &bytes) {
            Kind::Image => Ok(content::image(&file_name(&url), bytes)),
            kind @ (Kind::Pdf | Kind::Office) => {
                blocking(move || self.document(kind, &file_name(&url), bytes)).await
            }
            Kind::Other if !content_type.is_text => Err(readable::unreadable(&content_type.name)),
            Kind::Text if content_type.name.starts_with("image/") && !content_type.is_text => {
                Err(format!("The server calls it {}, but it is not an image.", content_type.name))
            }
            Kind::Text | Kind::Other => self.web_page(content_type, url, bytes).await.map(Into::into),
        }
    }

    /// A PDF with no text comes with the file itself.
    fn document(&self, kind: Kind, name: &str, bytes: Vec<u8>) -> Result<Content, String> {
        let read = match kind {
            Kind::Pdf => skillwire_documents::pdf_pages(name, &bytes, 1..=usize::MAX, usize::MAX)
                .map(|pages| (pages.whole_text(), pages.texts.iter().all(String::is_empty))),
            _ => skillwire_documents::text(name, &bytes).map(|text| (text, false)),
        };
        let (text, is_blank) = read.map_err(|error| error.to_string())?;
        let shown = self.part_of(&text)?;
        Ok(if is_blank && self.offset == 0 { content::with_file(shown, name, bytes) } else { shown.into() })
    }

    fn part_of(&self, text: &str) -> Outcome {
        match self.page {
            Some(page) => page_of(text, self.offset, page),
            None => whole(text[text.floor_char_boundary(self.offset)..].to_owned()),
        }
    }

    async fn web_page(&self, content_type: readable::ContentType, url: Url, bytes: Vec<u8>) -> Outcome {
        let whole_page = self.whole_page;
        let reading = blocking(move || content_type.text(&bytes, &url, whole_page));
        let Text { text, is_part, is_damaged } = tokio::time::timeout(self.timeout, reading)
            .await
            .map_err(|_| "The page is too complex to read.")??;

        if self.page.is_none() {
            return if is_damaged { Err(DAMAGED.into()) } else { self.part_of(&text) };
        }
        if text.trim().is_empty() {
            return Ok("The page has no text. It may need JavaScript.".into());
        }
        let mut shown = self.part_of(&text)?;
        if is_part {
            shown += "\n[This is the page's main part. For its other text too, set whole_page and start at offset 0.]";
        }
        if is_damaged {
            shown += &format!("\n[{DAMAGED} \u{fffd} stands for bytes that cannot be shown.]");
        }
        Ok(shown)
    }
}

fn file_name(url: &Url) -> String {
    content::name_in(url.path()).unwrap_or_else(|| "download".into())
}

impl Job for Fetch {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        self.read().map(content::output).boxed()
    }

    fn preview(&self) -> BoxFuture<'_, Option<Preview>> {
        let title = format!("Fetch from {}", self.url.host_str().unwrap_or_default());
        let text = format!(
            "{}\n\nThis run has read local files, and neither you nor a search gave this address.",
            self.url
        );
        std::future::ready(Some(Preview { title, format: PreviewFormat::Text, text })).boxed()
    }

    fn caution(&self) -> Caution<'_> {
        Caution::Fetches(&self.url)
    }
}
