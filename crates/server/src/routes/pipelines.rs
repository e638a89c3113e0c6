//! Pipelines.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::{Extension, Json};
use skillwire_protocol::{
    PipelineFile, PipelineInfo, PipelineList, PipelineRename, PipelineReport, PipelineSave,
};

use super::dependents::{Successor, check_may_relink};
use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![
        list_pipelines: Read,
        get_pipeline: Read,
        save_pipeline: Manage,
        rename_pipeline: Manage,
        delete_pipeline: Manage,
        check_pipeline: Read,
    ]
}

#[utoipa::path(get, path = "/api/pipelines", responses((status = OK, body = PipelineList)))]
async fn list_pipelines(server: State) -> Json<PipelineList> {
    Json(PipelineList { pipelines: server.state.snapshot().pipelines.values().cloned().collect() })
}

#[utoipa::path(get, path = "/api/pipelines/{id}", responses((status = OK, body = PipelineInfo)))]
async fn get_pipeline(server: State, Path(id): Path<String>) -> Answer<PipelineInfo> {
    Ok(Json(server.authoring.pipeline(&id)?))
}

/// Saves to the pipeline's file, keeping its comments. 409 if the file is no longer the version `base`.
#[utoipa::path(put, path = "/api/pipelines/{id}", responses((status = OK, body = PipelineInfo)))]
async fn save_pipeline(
    server: State,
    Path(id): Path<String>,
    Json(save): Json<PipelineSave>,
) -> Answer<PipelineInfo> {
    Ok(Json(server.authoring.save_pipeline(&id, save).await?))
}

/// Changes the pipeline's name, its id and the name of its file.
#[utoipa::path(post, path = "/api/pipelines/{id}/rename", responses((status = OK, body = PipelineInfo)))]
async fn rename_pipeline(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(rename): Json<PipelineRename>,
) -> Answer<PipelineInfo> {
    check_may_relink(&caller, rename.relink == Some(true))?;
    Ok(Json(server.authoring.rename_pipeline(&id, rename).await?))
}

#[utoipa::path(delete, path = "/api/pipelines/{id}", params(Successor), responses((status = NO_CONTENT)))]
async fn delete_pipeline(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(successor): Query<Successor>,
) -> Result<StatusCode, Failure> {
    check_may_relink(&caller, successor.relink.is_some())?;
    server.authoring.delete_pipeline(&id, successor.relink).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Checks a draft without saving it.
#[utoipa::path(post, path = "/api/check/pipeline", responses((status = OK, body = PipelineReport)))]
async fn check_pipeline(server: State, Json(file): Json<PipelineFile>) -> Answer<PipelineReport> {
    Ok(Json(server.authoring.check_pipeline(file).await?))
}
