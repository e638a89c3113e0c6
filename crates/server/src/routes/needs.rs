//! What a skill needs, and the keys that are its alone.

use std::path::PathBuf;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use skillwire_common::keys::SHORTEST_SECRET;
use skillwire_common::threads::blocking;
use skillwire_engine::EngineError;
use skillwire_protocol::{Run, SkillKeyList, SkillKeyValue, SkillNeeds};
use skillwire_state::DEFAULT_AGENT;

use super::skills::Whose;
use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{Server, State};

pub fn routes() -> Routes {
    routes![skill_needs: Read, set_up_skill: Owner, list_skill_keys: Read, set_skill_key: Owner, remove_skill_key: Owner]
}

/// The programs, packages and keys that the skill asks for, and whether its commands would find them.
#[utoipa::path(get, path = "/api/skills/{id}/needs", params(Whose), responses((status = OK, body = SkillNeeds)))]
async fn skill_needs(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Answer<SkillNeeds> {
    let skill = whose.skill(id);
    let (entry, snapshot) = (server.authoring.entry(&skill)?, server.state.snapshot());
    let agent = Some(skill.agent).filter(|agent| agent != DEFAULT_AGENT);
    Ok(Json(blocking(move || snapshot.tools.needs(&entry).report(agent.as_deref())).await))
}

/// Starts a run that installs the skill's packages into its environment. 409 if there are none that it could install.
#[utoipa::path(post, path = "/api/skills/{id}/setup", params(Whose), responses((status = OK, body = Run)))]
async fn set_up_skill(server: State, Path(id): Path<String>, Query(whose): Query<Whose>) -> Answer<Run> {
    let skill = whose.skill(id);
    let entry = server.authoring.entry(&skill)?;
    Ok(Json(server.engine.set_up(skill.agent, entry).await?.accepted().await?))
}

fn file_of(server: &Server, id: String, whose: Whose) -> Result<PathBuf, Failure> {
    Ok(server.authoring.entry(&whose.skill(id))?.skill.path.clone())
}

fn keys_of(server: &Server, file: &std::path::Path) -> Vec<String> {
    server.state.snapshot().tools.skill_keys().names(file)
}

/// The names of the keys that only this skill's commands get.
#[utoipa::path(get, path = "/api/skills/{id}/keys", params(Whose), responses((status = OK, body = SkillKeyList)))]
async fn list_skill_keys(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Answer<SkillKeyList> {
    Ok(Json(SkillKeyList { keys: keys_of(&server, &file_of(&server, id, whose)?), warning: None }))
}

/// Gives the skill's commands this variable, from their next call. Space around the value is dropped.
#[utoipa::path(put, path = "/api/skills/{id}/keys/{name}", params(Whose), responses((status = OK, body = SkillKeyList)))]
async fn set_skill_key(
    server: State,
    Path((id, name)): Path<(String, String)>,
    Query(whose): Query<Whose>,
    Json(SkillKeyValue { value }): Json<SkillKeyValue>,
) -> Answer<SkillKeyList> {
    let file = file_of(&server, id, whose)?;
    let value = value.trim();
    let warning = (value.len() < SHORTEST_SECRET).then(|| {
        format!("{name} has fewer than {SHORTEST_SECRET} characters, so it is not hidden in results.")
    });
    server.configuration.set_skill_key(file.clone(), name, Some(value.into())).await?;
    Ok(Json(SkillKeyList { keys: keys_of(&server, &file), warning }))
}

#[utoipa::path(delete, path = "/api/skills/{id}/keys/{name}", params(Whose), responses((status = NO_CONTENT)))]
async fn remove_skill_key(
    server: State,
    Path((id, name)): Path<(String, String)>,
    Query(whose): Query<Whose>,
) -> Result<StatusCode, Failure> {
    let file = file_of(&server, id, whose)?;
    if !keys_of(&server, &file).contains(&name) {
        return Err(EngineError::not_found("key", &name).into());
    }
    server.configuration.set_skill_key(file, name, None).await?;
    Ok(StatusCode::NO_CONTENT)
}
