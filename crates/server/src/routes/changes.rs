//! What a run did to files, and undoing it.

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::{Extension, Json};
use serde::Deserialize;
use skillwire_protocol::{FileDiff, RunChanges, UndoRequest};
use utoipa::IntoParams;

use super::{Routes, optional_json, routes};
use crate::caller::Need;
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![run_changes: AnyToken, run_diff: AnyToken, undo_run: AnyToken]
}

/// The files that the run made, changed or deleted, and its effects that cannot be undone.
#[utoipa::path(get, path = "/api/runs/{id}/changes", responses((status = OK, body = RunChanges)))]
async fn run_changes(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<RunChanges> {
    caller.reach_run(&server, &id).await?;
    Ok(Json(server.engine.changes(&id).await?))
}

#[derive(Deserialize, IntoParams)]
struct Which {
    /// As the run's changes list it.
    path: String,
}

/// How one file differs from what it was before the run.
#[utoipa::path(get, path = "/api/runs/{id}/diff", params(Which), responses((status = OK, body = FileDiff)))]
async fn run_diff(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(Which { path }): Query<Which>,
) -> Answer<FileDiff> {
    caller.reach_run(&server, &id).await?;
    Ok(Json(server.engine.diff(&id, &path).await?))
}

/// Puts files back as they were before the run. If one has changed since, nothing is undone and the answer is 409.
/// It needs the scope `manage`, or `chat` for the token's own run.
#[utoipa::path(post, path = "/api/runs/{id}/undo", request_body = Option<UndoRequest>, responses(
    (status = OK, body = RunChanges)
))]
async fn undo_run(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer<RunChanges> {
    caller.reach_run(&server, &id).await?;
    let is_own = caller.may(Need::Chat) && server.engine.run(&id).await?.started_by == caller.identity();
    if !is_own && !caller.may(Need::Manage) {
        return Err(Failure::missing_scope(
            "Undoing needs the scope `manage`, or `chat` for the token's own run.",
        ));
    }
    let UndoRequest { paths } = optional_json(&body)?;
    Ok(Json(server.engine.undo(&id, paths).await?))
}
