//! The commands that are running.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::{Extension, Json};
use skillwire_engine::EngineError;
use skillwire_protocol::ProcessList;

use super::{Routes, routes};
use crate::error::Failure;
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![list_processes: Read, stop_process: Chat]
}

/// The commands that run on this server, in the background or for a call.
#[utoipa::path(get, path = "/api/processes", responses((status = OK, body = ProcessList)))]
async fn list_processes(server: State) -> Json<ProcessList> {
    Json(ProcessList { processes: server.engine.processes() })
}

/// Ends the command, with all that it has started.
#[utoipa::path(delete, path = "/api/processes/{id}", responses((status = NO_CONTENT)))]
async fn stop_process(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Result<StatusCode, Failure> {
    let found = server.engine.processes().into_iter().find(|process| process.id == id);
    caller.reach_run(&server, &found.ok_or_else(|| EngineError::not_found("process", &id))?.run).await?;
    server.engine.stop_processes(|process| process.id == id);
    Ok(StatusCode::NO_CONTENT)
}
