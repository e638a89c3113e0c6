//! Seeing and deleting the folders in which skills' packages last.

use std::io;

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use skillwire_protocol::EnvironmentList;

use super::{Routes, routes};
use crate::State;
use crate::error::{Answer, Failure};

pub fn routes() -> Routes {
    routes![list_environments: Read, delete_environment: Owner]
}

#[utoipa::path(get, path = "/api/environments", responses((status = OK, body = EnvironmentList)))]
async fn list_environments(server: State) -> Answer<EnvironmentList> {
    let snapshot = server.state.snapshot();
    let environments = on_disk(move || snapshot.tools.environments().list()).await?;
    Ok(Json(EnvironmentList { environments }))
}

/// Deletes all that the skill's code has installed. Its next command starts with an empty environment.
#[utoipa::path(delete, path = "/api/environments/{id}", responses((status = NO_CONTENT)))]
async fn delete_environment(server: State, Path(id): Path<String>) -> Result<StatusCode, Failure> {
    let snapshot = server.state.snapshot();
    let unknown = format!("There is no environment {id:?}. `skillwire environments` lists them.");
    match on_disk(move || snapshot.tools.environments().delete(&id)).await? {
        true => Ok(StatusCode::NO_CONTENT),
        false => Err(Failure::plain(StatusCode::NOT_FOUND, unknown)),
    }
}

async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(work).await.map_err(io::Error::other).flatten();
    done.map_err(|error| {
        Failure::plain(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("The folder of environments cannot be used: {error}"),
        )
    })
}
