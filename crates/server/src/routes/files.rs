//! Uploading and downloading files.

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use skillwire_files::{FileError, FileRow};
use skillwire_protocol::FileInfo;
use tokio_util::io::ReaderStream;
use utoipa::IntoParams;
use utoipa::openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type};

use super::{Routes, routes};
use crate::error::{Answer, Failure};
use crate::keys::Checked;
use crate::{Caller, Server, State};

/// Whatever a browser makes of a download, it has no origin, runs nothing and loads nothing.
const DOWNLOAD_POLICY: &str = "sandbox; default-src 'none'";
/// What a page needs to look right with nothing but itself.
const FRAME_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; font-src data:; \
    media-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

pub fn routes() -> Routes {
    routes![upload_file: Chat, download_file: AnyToken, frame_file: AnyToken]
}

#[derive(Deserialize, IntoParams)]
struct Naming {
    /// The file's name. Its extension tells the type.
    name: String,
}

struct FileBytes;

impl utoipa::ToSchema for FileBytes {}

impl utoipa::PartialSchema for FileBytes {
    fn schema() -> RefOr<Schema> {
        let binary = SchemaFormat::KnownFormat(KnownFormat::Binary);
        ObjectBuilder::new().schema_type(Type::String).format(Some(binary)).into()
    }
}

/// Stores a file, to attach to a run. It is deleted after a day if no run has it.
#[utoipa::path(post, path = "/api/files", params(Naming),
    request_body(content = inline(FileBytes), content_type = "application/octet-stream"),
    responses((status = OK, body = FileInfo))
)]
async fn upload_file(
    server: State,
    Extension(caller): Extension<Caller>,
    Query(Naming { name }): Query<Naming>,
    headers: HeaderMap,
    body: Body,
) -> Answer<FileInfo> {
    let limit = server.state.snapshot().settings().limits.file_bytes;
    let announced = headers.get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    if announced > Some(limit) {
        return Err(FileError::TooLarge { name, limit }.into());
    }
    Ok(Json(server.engine.files().receive(&name, &caller.identity(), limit, body.into_data_stream()).await?))
}

/// The file's bytes.
#[utoipa::path(get, path = "/api/files/{id}", responses((status = OK, body = inline(FileBytes), content_type = "*/*")))]
async fn download_file(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Result<Response, Failure> {
    let file = caller.reach_bytes(&server, &id).await?;
    let name = utf8_percent_encode(&file.info.name, NON_ALPHANUMERIC).to_string().replace("%2E", ".");
    let headers = [
        (header::CONTENT_TYPE, file.info.media_type.as_str()),
        (header::CONTENT_DISPOSITION, &format!("attachment; filename*=UTF-8''{name}")),
        (header::CONTENT_SECURITY_POLICY, DOWNLOAD_POLICY),
    ];
    Ok((headers, stream(&server, &file).await?).into_response())
}

#[derive(Deserialize, IntoParams)]
struct Framing {
    /// Let the file's own scripts run.
    scripts: Option<bool>,
}

/// The file as HTML for a frame of the page, where it has no origin and can load nothing.
#[utoipa::path(get, path = "/api/files/{id}/frame", params(Framing), responses(
    (status = OK, body = String, content_type = "text/html")
))]
async fn frame_file(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(Framing { scripts }): Query<Framing>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    let file = caller.reach_bytes(&server, &id).await?;
    // In a tab of its own it could go to any address, and no policy would stop it.
    if request.get("sec-fetch-dest").is_some_and(|destination| destination != "iframe") {
        return Err(Failure::plain(StatusCode::FORBIDDEN, "This address is only for a frame of the page."));
    }
    let sandbox = match scripts {
        Some(true) => "sandbox allow-scripts; script-src 'unsafe-inline' 'unsafe-eval'",
        _ => "sandbox",
    };
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, &format!("{sandbox}; {FRAME_POLICY}")),
        (header::X_DNS_PREFETCH_CONTROL, "off"),
        // Chromium connects to the host of a link or an inner frame before the policy refuses it.
        (header::HeaderName::from_static("connection-allowlist"), "()"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    Ok((headers, stream(&server, &file).await?).into_response())
}

async fn stream(server: &Server, file: &FileRow) -> Result<impl IntoResponse + use<>, FileError> {
    let opened = tokio::fs::File::open(server.engine.files().path(file).await?).await?;
    let headers = [
        ("content-length", file.info.size.to_string()),
        ("cross-origin-resource-policy", "same-origin".into()),
    ];
    Ok((headers, Extension(Checked), Body::from_stream(ReaderStream::with_capacity(opened, 256 << 10))))
}
