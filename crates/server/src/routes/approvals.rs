//! Approvals that wait, and approvals that stand.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::{Extension, Json};
use skillwire_engine::EngineError;
use skillwire_protocol::{ApprovalList, Decision, Run, StandingApprovalList};

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![list_approvals: Read, decide: Approve, list_standing: Read, revoke: Approve]
}

/// Everything that waits for a person, oldest first.
#[utoipa::path(get, path = "/api/approvals", responses((status = OK, body = ApprovalList)))]
async fn list_approvals(server: State) -> Answer<ApprovalList> {
    Ok(Json(ApprovalList { approvals: server.store.approvals().await? }))
}

/// Answers an approval, and its run goes on. A token that may not read the run gets it without its texts.
#[utoipa::path(post, path = "/api/approvals/{id}", responses((status = OK, body = Run)))]
async fn decide(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(decision): Json<Decision>,
) -> Answer<Run> {
    let run = server.engine.decide(&id, decision, caller.identity()).await?;
    if caller.reach_run(&server, &run.id).await.is_ok() {
        return Ok(Json(run));
    }
    Ok(Json(Run { message: String::new(), output: None, error: None, ..run }))
}

#[utoipa::path(get, path = "/api/standing-approvals", responses((status = OK, body = StandingApprovalList)))]
async fn list_standing(server: State) -> Answer<StandingApprovalList> {
    Ok(Json(StandingApprovalList { standing: server.store.standing_approvals().await? }))
}

#[utoipa::path(delete, path = "/api/standing-approvals/{id}", responses((status = NO_CONTENT)))]
async fn revoke(server: State, Path(id): Path<String>) -> Result<StatusCode, Failure> {
    let revoked = server.store.revoke_standing_approval(&id).await?;
    revoked
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| EngineError::not_found("standing approval", &id).into())
}
