//! The history of changes, and undoing them.

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::{Extension, Json};

use serde::Deserialize;
use skillwire_authoring::AuthoringError;
use skillwire_protocol::{
    Comparison, JournalDetail, JournalEntry, JournalKind, JournalList, RestoreRequest, RevertRequest,
};
use skillwire_store::JournalFilter;
use utoipa::IntoParams;

use super::dependents::check_may_relink;
use super::{Routes, optional_json, routes};
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![
        list_entries: Read,
        compare: Read,
        get_entry: Read,
        preview_revert: Read,
        revert: Manage,
        restore: Manage,
    ]
}

#[derive(Deserialize, IntoParams)]
struct Listing {
    #[param(inline)]
    kind: Option<JournalKind>,
    /// The id of a skill or pipeline. It is followed back through its earlier names.
    target: Option<String>,
    /// Only the changes to this agent's own files. Those of `default` include the shared ones.
    agent: Option<String>,
    /// Only entries older than this one.
    before: Option<u64>,
    /// 100 unless given, and at most 1,000.
    limit: Option<u32>,
}

/// Newest first.
#[utoipa::path(get, path = "/api/journal", params(Listing), responses((status = OK, body = JournalList)))]
async fn list_entries(server: State, Query(listing): Query<Listing>) -> Answer<JournalList> {
    let Listing { kind, target, agent, before, limit } = listing;
    let filter = JournalFilter { kind, target, before, after: None, limit: limit.unwrap_or(100).min(1000) };
    Ok(Json(JournalList { entries: server.authoring.history(filter, agent).await? }))
}

#[derive(Deserialize, IntoParams)]
struct Versions {
    /// `12.before`, `12.after` or `current`.
    from: String,
    /// The same. The default is `current`.
    to: Option<String>,
}

/// The difference between any two versions.
#[utoipa::path(get, path = "/api/journal/compare", params(Versions), responses((status = OK, body = Comparison)))]
async fn compare(server: State, Query(Versions { from, to }): Query<Versions>) -> Answer<Comparison> {
    let from = from.parse()?;
    let to = to.as_deref().unwrap_or("current").parse()?;
    Ok(Json(Comparison { diff: server.authoring.compare(from, to).await? }))
}

#[utoipa::path(get, path = "/api/journal/{id}", responses((status = OK, body = JournalDetail)))]
async fn get_entry(server: State, Path(id): Path<String>) -> Answer<JournalDetail> {
    Ok(Json(server.authoring.history_entry(number(id)?).await?))
}

/// What a forced revert would do to the files as they are now.
#[utoipa::path(get, path = "/api/journal/{id}/revert", responses((status = OK, body = Comparison)))]
async fn preview_revert(server: State, Path(id): Path<String>) -> Answer<Comparison> {
    Ok(Json(Comparison { diff: server.authoring.preview_revert(number(id)?).await? }))
}

/// Undoes an entry, once. 409 with the code `spent`, or `changed` when the file has changed since.
#[utoipa::path(post, path = "/api/journal/{id}/revert", request_body = Option<RevertRequest>,
    responses((status = OK, body = JournalEntry)))]
async fn revert(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(query): Query<RevertRequest>,
    body: Bytes,
) -> Answer<JournalEntry> {
    let request: RevertRequest = optional_json(&body)?;
    let id = changeable(&server, &caller, id).await?;
    Ok(Json(server.authoring.revert(id, request.force.or(query.force).unwrap_or_default()).await?))
}

/// Puts one of an entry's two versions back. What it overwrites is journalled.
#[utoipa::path(post, path = "/api/journal/{id}/restore", responses((status = OK, body = JournalEntry)))]
async fn restore(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(request): Json<RestoreRequest>,
) -> Answer<JournalEntry> {
    let id = changeable(&server, &caller, id).await?;
    Ok(Json(server.authoring.restore(id, request.version).await?))
}

/// The entry's number, if the caller may repeat or undo all that it did.
async fn changeable(server: &State, caller: &Caller, id: String) -> Result<u64, Failure> {
    let id = number(id)?;
    let record = server.store.journal_record(id).await?;
    check_may_relink(caller, record.is_some_and(|record| !record.entry.relinked.is_empty()))?;
    Ok(id)
}

fn number(id: String) -> Result<u64, AuthoringError> {
    id.parse().map_err(|_| AuthoringError::NotFound { kind: "journal entry", id })
}
