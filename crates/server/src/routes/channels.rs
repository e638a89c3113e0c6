//! Schedules, webhooks, and the people who may talk to the bots.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use futures_util::{StreamExt, TryStreamExt};
use serde::Deserialize;
use skillwire_channels::{Delivery, WebhookError};
use skillwire_protocol::{PersonList, Run, RunStatus, ScheduleList, WebhookList, WebhookReceipt};
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{State, guard};

pub fn routes() -> Routes {
    routes![
        list_schedules: Read,
        run_schedule: Manage,
        list_webhooks: Read,
        list_people: Read,
        // A paired person can approve.
        pair: Owner,
        unpair: Owner,
        // A webhook's own secret stands in for a token.
        call_webhook: Nothing,
    ]
}

#[utoipa::path(get, path = "/api/schedules", responses((status = OK, body = ScheduleList)))]
async fn list_schedules(server: State) -> Answer<ScheduleList> {
    Ok(Json(ScheduleList { schedules: server.channels.schedules().await? }))
}

/// Fires a schedule now. It is a conflict while its last run has not ended.
#[utoipa::path(post, path = "/api/schedules/{name}/run", responses((status = OK, body = Run)))]
async fn run_schedule(server: State, Path(name): Path<String>) -> Answer<Run> {
    Ok(Json(server.channels.run_schedule(&name).await?))
}

#[utoipa::path(get, path = "/api/webhooks", responses((status = OK, body = WebhookList)))]
async fn list_webhooks(server: State) -> Answer<WebhookList> {
    Ok(Json(WebhookList { webhooks: server.channels.webhooks().await? }))
}

/// Those who have asked to talk to a bot, and those who may.
#[utoipa::path(get, path = "/api/people", responses((status = OK, body = PersonList)))]
async fn list_people(server: State) -> Answer<PersonList> {
    Ok(Json(PersonList { people: server.channels.people().await? }))
}

/// Lets someone who has written to a bot talk to it, and answer its approvals.
#[utoipa::path(put, path = "/api/people/{channel}/{id}", responses((status = NO_CONTENT)))]
async fn pair(server: State, Path((channel, id)): Path<(String, String)>) -> Result<StatusCode, Failure> {
    server.channels.pair(&channel, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Revokes a pairing, or dismisses a request.
#[utoipa::path(delete, path = "/api/people/{channel}/{id}", responses((status = NO_CONTENT)))]
async fn unpair(server: State, Path((channel, id)): Path<(String, String)>) -> Result<StatusCode, Failure> {
    server.channels.unpair(&channel, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
struct Options {
    /// Answer when the run ends or waits for a person.
    wait: Option<bool>,
    /// Attach the body as a file of this name.
    filename: Option<String>,
}

/// Starts the webhook's pipeline with the body, which is a message, a file, or a form with both. The bearer token is
/// the webhook's secret, or else `X-Hub-Signature-256` signs the body with it. A repeated `Idempotency-Key` gives the
/// earlier run.
#[utoipa::path(
    post,
    path = "/hooks/{name}",
    params(Options),
    request_body(content((String = "text/plain"), (String = "application/octet-stream"), (Object = "multipart/form-data"))),
    responses((status = ACCEPTED, body = WebhookReceipt), (status = OK, body = WebhookReceipt))
)]
async fn call_webhook(
    server: State,
    Path(name): Path<String>,
    Query(Options { wait, filename }): Query<Options>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<WebhookReceipt>), Failure> {
    let header = |name| {
        headers
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .filter(|text| !text.is_empty())
    };
    // The same for a webhook that does not exist, so that its names cannot be guessed one by one.
    let refused = || {
        let cause = "Send `Authorization: Bearer SECRET` with the webhook's secret, or sign the body in `X-Hub-Signature-256`.";
        Failure::plain(StatusCode::UNAUTHORIZED, cause)
    };
    let hook = server.channels.webhook(&name).ok_or_else(refused)?;
    let signature = match guard::bearer(&headers) {
        Some(secret) if hook.has_secret(secret) => None,
        _ => Some(header("x-hub-signature-256").ok_or_else(refused)?),
    };
    let (content_type, key) =
        (header("content-type"), header("idempotency-key").or_else(|| header("x-github-delivery")));
    let delivery = Delivery {
        body: body.into_data_stream().map_err(std::io::Error::other).boxed(),
        content_type: content_type.as_deref(),
        file_name: filename.as_deref(),
        signature: signature.as_deref(),
        key: key.as_deref(),
    };
    let started = hook.start(delivery).await.map_err(|error| match error {
        WebhookError::BadSignature => refused(),
        WebhookError::TooLarge(cause) => Failure::plain(StatusCode::PAYLOAD_TOO_LARGE, cause),
        WebhookError::Engine(error) => error.into(),
    })?;
    let Run { id, status, output, .. } = started.answer(wait == Some(true)).await?;
    let (code, notices) = if matches!(status, RunStatus::Running | RunStatus::Waiting) {
        (StatusCode::ACCEPTED, Vec::new())
    } else {
        (StatusCode::OK, skillwire_engine::notices(&server.engine.follow(&id, None).await?.events))
    };
    Ok((code, Json(WebhookReceipt { id, status, output, notices })))
}
