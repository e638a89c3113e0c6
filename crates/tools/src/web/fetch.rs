//! `web_fetch`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::redirect::Policy;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_protocol::{Preview, PreviewFormat};
use url::Url;

use super::address::Guard;
use super::readable::Text;
use super::{GROUP, LazyClient, body, explain, parse_url, readable};
use crate::WebConfig;
use crate::call::{Caution, Job, Outcome, Rejection, ToolOutput, blocking};
use crate::text::{MAX_OUTPUT_BYTES, page_of, whole};
use crate::tool::Tool;

const MAX_REDIRECTS: usize = 10;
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
    Tool::built_in(GROUP, "web_fetch", "Read a web page as text.", move |arguments: Arguments, bounds| {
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
    })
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
    async fn text(self) -> Outcome {
        let request =
            self.client.get().await?.get(self.url).header(ACCEPT, "text/html, text/*;q=0.9, */*;q=0.5");
        let response = request.send().await.map_err(explain)?;
        if !response.status().is_success() {
            return Err(format!("The server answered {}.", response.status()));
        }
        let url = response.url().clone();
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let content_type = readable::ContentType::parse(content_type)?;
        let bytes = body(response).await?;
        let reading = blocking(move || content_type.text(&bytes, &url, self.whole_page));
        let Text { text, is_part, is_damaged } = tokio::time::timeout(self.timeout, reading)
            .await
            .map_err(|_| "The page is too complex to read.")??;

        let Some(page) = self.page else {
            if is_damaged {
                return Err(DAMAGED.into());
            }
            return whole(text[text.floor_char_boundary(self.offset)..].to_owned());
        };
        if text.trim().is_empty() {
            return Ok("The page has no text. It may need JavaScript.".into());
        }
        let mut shown = page_of(&text, self.offset, page)?;
        if is_part {
            shown += "\n[This is the page's main part. For its other text too, set whole_page and start at offset 0.]";
        }
        if is_damaged {
            shown += &format!("\n[{DAMAGED} \u{fffd} stands for bytes that cannot be shown.]");
        }
        Ok(shown)
    }
}

impl Job for Fetch {
    fn run(self: Box<Self>) -> BoxFuture<'static, ToolOutput> {
        self.text().map(Into::into).boxed()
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
