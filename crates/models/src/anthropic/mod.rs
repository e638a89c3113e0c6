//! Anthropic's Messages API.

mod reply;
mod request;
mod schema;

use async_openai::config::Config;
use reqwest::Response;

pub(crate) use reply::decode;

use crate::{http::Fault, remote::Call};

/// The field of a turn's echo that holds its signed thinking blocks.
const THINKING: &str = "thinking";

pub(crate) async fn send(call: Call<'_>) -> Result<Response, Fault> {
    let clients = call.provider.clients().await?;
    let address = clients.openai.config();
    let request =
        clients.http.post(address.url("/messages")).query(&address.query()).headers(address.headers());
    let request = request.json(&request::Body::new(call)?);
    Ok(request.send().await?)
}
