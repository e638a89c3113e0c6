//! Patching, renaming, mending, checking and installing skills.

use axum::extract::{Path, Query};
use axum::{Extension, Json};
use serde::Deserialize;
use skillwire_protocol::{
    FileContent, InstallPreview, InstallRequest, SkillDetail, SkillDraft, SkillPatch, SkillProvenance,
    SkillRename, SkillReport,
};
use utoipa::IntoParams;

use super::dependents::check_may_relink;
use super::skills::Whose;
use super::{Routes, routes};
use crate::error::Answer;
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![
        patch_skill: Manage,
        rename_skill: Manage,
        get_skill_file: Read,
        save_skill_file: Manage,
        check_skill: Read,
        preview_install: Manage,
        install: Manage,
        provenance: Read,
    ]
}

/// Replaces a piece of the file's text.
#[utoipa::path(patch, path = "/api/skills/{id}", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn patch_skill(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
    Json(patch): Json<SkillPatch>,
) -> Answer<SkillDetail> {
    Ok(Json(server.authoring.patch_skill(whose.skill(id), patch).await?))
}

/// Changes the skill's name, and that of a file or folder which is named after it.
#[utoipa::path(post, path = "/api/skills/{id}/rename", params(Whose), responses((status = OK, body = SkillDetail)))]
async fn rename_skill(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
    Json(rename): Json<SkillRename>,
) -> Answer<SkillDetail> {
    check_may_relink(&caller, rename.relink == Some(true))?;
    Ok(Json(server.authoring.rename_skill(whose.skill(id), rename).await?))
}

#[derive(Deserialize, IntoParams)]
struct File {
    /// As a skill or a diagnostic gives it.
    path: String,
}

/// The text on disk of a skill's file, also of one that is broken or shadowed.
#[utoipa::path(get, path = "/api/skill-file", params(File), responses((status = OK, body = FileContent)))]
async fn get_skill_file(server: State, Query(file): Query<File>) -> Answer<FileContent> {
    Ok(Json(server.authoring.skill_file(file.path).await?))
}

/// Replaces that text with one that loads.
#[utoipa::path(put, path = "/api/skill-file", params(File), responses((status = OK, body = FileContent)))]
async fn save_skill_file(
    server: State,
    Query(file): Query<File>,
    Json(content): Json<FileContent>,
) -> Answer<FileContent> {
    Ok(Json(server.authoring.save_skill_file(file.path, content).await?))
}

/// Checks a draft without saving it.
#[utoipa::path(post, path = "/api/check/skill", responses((status = OK, body = SkillReport)))]
async fn check_skill(server: State, Json(draft): Json<SkillDraft>) -> Answer<SkillReport> {
    Ok(Json(server.authoring.check_skill(draft).await?))
}

/// Fetches a source and tells what installing it would do.
#[utoipa::path(post, path = "/api/install/preview", responses((status = OK, body = InstallPreview)))]
async fn preview_install(server: State, Json(request): Json<InstallRequest>) -> Answer<InstallPreview> {
    Ok(Json(server.authoring.preview_install(request).await?))
}

/// Installs from git or a path. 409 on an objection, or if `hash` is no longer the preview's.
#[utoipa::path(post, path = "/api/install", responses((status = OK, body = InstallPreview)))]
async fn install(server: State, Json(request): Json<InstallRequest>) -> Answer<InstallPreview> {
    Ok(Json(server.authoring.install(request).await?))
}

/// Where the skill came from, and whether its files still match.
#[utoipa::path(get, path = "/api/skills/{id}/provenance", params(Whose), responses((status = OK, body = SkillProvenance)))]
async fn provenance(
    server: State,
    Path(id): Path<String>,
    Query(whose): Query<Whose>,
) -> Answer<SkillProvenance> {
    Ok(Json(server.authoring.provenance(whose.skill(id)).await?))
}
