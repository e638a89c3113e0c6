//! What uses a skill or a pipeline.

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use skillwire_protocol::{DependentList, JournalEntry, JournalKind, RelinkRequest};
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::State;
use crate::caller::{Caller, Need};
use crate::error::{Answer, Failure};

pub fn routes() -> Routes {
    routes![list_dependents: Read, relink: Owner]
}

#[derive(Deserialize, IntoParams)]
struct Subject {
    #[param(inline)]
    kind: JournalKind,
    /// The id of a skill or pipeline, which need not exist any more.
    target: String,
    /// Takes the skill as this agent sees it.
    agent: Option<String>,
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Successor {
    /// Point what uses it to this other one, in the same change.
    pub relink: Option<String>,
}

/// Relinking may edit the configuration, which no named token can.
pub(super) fn check_may_relink(caller: &Caller, relinks: bool) -> Result<(), Failure> {
    if relinks && !caller.may(Need::Owner) {
        return Err(Failure::missing_scope(
            "Updating what uses a skill or a pipeline needs the home's own token.",
        ));
    }
    Ok(())
}

/// The pipelines, schedules, webhooks, skills, commands and roles that use it.
#[utoipa::path(get, path = "/api/dependents", params(Subject), responses((status = OK, body = DependentList)))]
async fn list_dependents(server: State, Query(subject): Query<Subject>) -> Answer<DependentList> {
    let Subject { kind, target, agent } = subject;
    Ok(Json(DependentList { dependents: server.authoring.dependents(kind, target, agent).await? }))
}

/// Points all that names one skill or pipeline to another, as one change that can be reverted.
#[utoipa::path(post, path = "/api/dependents/relink", responses((status = OK, body = JournalEntry)))]
async fn relink(server: State, Json(request): Json<RelinkRequest>) -> Answer<JournalEntry> {
    Ok(Json(server.authoring.relink(request).await?))
}
