//! A key may be written into a skill or a pipeline. The owner edits those files as they are. A named token is
//! shown the mark in the key's place, and so cannot save it there.

use axum::Extension;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::caller::Need;
use crate::error::{Failure, is_json};
use crate::{Caller, Server, State};

/// Marks a response that is known to hold no key, and is passed on as it streams.
#[derive(Clone)]
pub struct Checked;

impl Caller {
    /// The JSON as this caller may see it.
    pub(crate) fn view(&self, server: &Server, json: Bytes) -> Bytes {
        if self.may(Need::Owner) {
            return json;
        }
        server.state.snapshot().json_without_keys(&json).map_or(json, Bytes::from)
    }
}

pub async fn hide_from_named_tokens(
    server: State,
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Response {
    let response = next.run(request).await;
    if caller.may(Need::Owner) || !is_json(&response) || response.extensions().get::<Checked>().is_some() {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    parts.headers.remove(header::CONTENT_LENGTH);
    match to_bytes(body, usize::MAX).await {
        Ok(json) => Response::from_parts(parts, caller.view(&server, json).into()),
        Err(error) => Failure::plain(StatusCode::INTERNAL_SERVER_ERROR, error).into_response(),
    }
}

pub async fn refuse_marks(request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    if skillwire_common::keys::holds_mark(&String::from_utf8_lossy(&body)) {
        let cause = "The text holds `[redacted key]`, which may stand for a key that this token is not shown. Patch \
                     the other parts, or save it with the home's own token.";
        return Failure::plain(StatusCode::UNPROCESSABLE_ENTITY, cause).into_response();
    }
    next.run(Request::from_parts(parts, Body::from(body))).await
}
