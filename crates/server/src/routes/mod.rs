//! The routes, and the OpenAPI document.

mod access;
mod approvals;
mod changes;
mod channels;
mod conversations;
mod dependents;
mod editing;
mod environments;
mod files;
mod journal;
mod memory;
mod needs;
mod pipelines;
mod previews;
mod processes;
mod runs;
mod skills;
mod spending;
mod system;
mod table;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use serde::de::DeserializeOwned;
use skillwire_protocol::ApiError;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};

pub(crate) use table::{Route, Routes, routes};

use crate::caller::Need;
use crate::error::Failure;
use crate::{Server, socket};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Skillwire", description = "Skills, routing, runs and pipelines."),
    components(schemas(ApiError))
)]
struct Document;

fn all() -> impl Iterator<Item = Route> {
    let areas = [
        own_routes,
        socket::routes,
        system::routes,
        access::routes,
        crate::metrics::routes,
        crate::openai::routes,
        skills::routes,
        editing::routes,
        needs::routes,
        dependents::routes,
        journal::routes,
        runs::routes,
        spending::routes,
        processes::routes,
        files::routes,
        changes::routes,
        previews::routes,
        environments::routes,
        approvals::routes,
        channels::routes,
        conversations::routes,
        memory::routes,
        pipelines::routes,
    ];
    areas.into_iter().flat_map(|area| area())
}

/// The routes that are open to all, and those that need credentials.
pub fn routers() -> (Router<Arc<Server>>, Router<Arc<Server>>) {
    let (public, guarded) = all().partition(|route| route.need == Need::Nothing);
    (table::router(public), table::router(guarded))
}

fn own_routes() -> Routes {
    routes![openapi: Read]
}

/// This document.
#[utoipa::path(get, path = "/api/openapi.json", responses((status = OK, body = Object)))]
async fn openapi() -> axum::Json<utoipa::openapi::OpenApi> {
    axum::Json(document())
}

/// A body that may be left out, whatever the request says of its type.
fn optional_json<T: DeserializeOwned + Default>(body: &[u8]) -> Result<T, Failure> {
    let parsed = if body.is_empty() { Ok(None) } else { serde_json::from_slice::<Option<T>>(body) };
    let invalid = |error| Failure::plain(StatusCode::BAD_REQUEST, format!("the body is not valid: {error}"));
    Ok(parsed.map_err(invalid)?.unwrap_or_default())
}

fn document() -> utoipa::openapi::OpenApi {
    let mut document = table::describe(<Document as utoipa::OpenApi>::openapi(), all());
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    let failure = ResponseBuilder::new()
        .description("The cause of the failure")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ApiError"))))
        .build();
    for operation in table::operations(&mut document.paths) {
        operation.responses.responses.insert("default".into(), failure.clone().into());
    }
    document
}
