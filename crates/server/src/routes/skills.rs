//! Skills, and which of them a message would reach.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Deserialize;
use skillwire_authoring::SkillRef;
use skillwire_engine::Explainer;
use skillwire_protocol::{FileContent, NewExample, RouteAnswer, RouteRequest, SkillDetail, SkillList};
use skillwire_state::{DEFAULT_AGENT, describe};
use utoipa::IntoParams;

use super::dependents::{Successor, check_may_relink};
use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![
        list_skills: Read,
        get_skill: Read,
        create_skill: Manage, save_skill: Manage,
        delete_skill: Manage,
        enable_skill: Manage,
        disable_skill: Manage,
        add_example: Manage,
        route: Read,
    ]
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Whose {
    /// Takes the skill as this agent sees it. A change then reaches only the agent's own skills.
    agent: Option<String>,
}

impl Whose {
    pub(super) fn skill(self, id: String) -> SkillRef {
        SkillRef { agent: self.agent(), id }
    }

    fn agent(self) -> String {
        self.agent.unwrap_or_else(|| DEFAULT_AGENT.into())
    }
}

/// The winning skills, usable now or not, and the diagnostics of every file.
#[utoipa::path(get, path = "/api/skills", responses((status = OK, body = SkillList)))]
async fn list_skills(server: State) -> Json<SkillList> {
    let snapshot = server.state.snapshot();
    Json(skillwire_common::threads::blocking(move || describe::skill_list(&snapshot)).await)
}

#[utoipa::path(get, path = "/api/skills/{id}", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn get_skill(server: State, Path(id): Path<String>, Query(whose): Query<Whose>) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.skill(&whose.skill(id))?))
}

/// Makes a new skill under the name in its text. 409 if a file has that name, even one that does not load.
#[utoipa::path(post, path = "/api/skills", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn create_skill(
    server: State,
    Query(whose): Query<Whose>,
    Json(file): Json<FileContent>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.create_skill(whose.agent(), file.content).await?))
}

/// Creates or replaces a skill. Text that does not load is refused with its diagnostics.
#[utoipa::path(put, path = "/api/skills/{id}", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn save_skill(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
    Json(file): Json<FileContent>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.save_skill(whose.skill(id), file).await?))
}

/// Deletes the skill, or a file that claims the id and has never loaded.
#[utoipa::path(delete, path = "/api/skills/{id}", params(Whose, Successor), responses((status = NO_CONTENT)))]
async fn delete_skill(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
    Query(successor): Query<Successor>,
) -> Result<StatusCode, Failure> {
    check_may_relink(&caller, successor.relink.is_some())?;
    server.authoring.delete_skill(whose.skill(id), successor.relink).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[utoipa::path(post, path = "/api/skills/{id}/enable", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn enable_skill(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.set_enabled(whose.skill(id), true).await?))
}

#[utoipa::path(post, path = "/api/skills/{id}/disable", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn disable_skill(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.set_enabled(whose.skill(id), false).await?))
}

/// Adds a message to the `examples` in the skill's file.
#[utoipa::path(post, path = "/api/skills/{id}/examples", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn add_example(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
    Json(example): Json<NewExample>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.add_example(whose.skill(id), example.message).await?))
}

/// What a message would set off, and why. No model is called.
#[utoipa::path(post, path = "/api/route", responses((status = OK, body = RouteAnswer)))]
async fn route(server: State, Json(request): Json<RouteRequest>) -> Answer<RouteAnswer> {
    Ok(Json(Explainer::new(&server.engine).route(request).await?))
}
