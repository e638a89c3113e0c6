//! The start of a stored file, as tables or text.

use std::io::{self, Read};

use axum::extract::Path;
use axum::{Extension, Json};
use skillwire_documents::{START_BYTES, bytes_for_preview, preview};
use skillwire_files::FileError;
use skillwire_protocol::FilePreview;

use super::{Routes, routes};
use crate::error::Answer;
use crate::{Caller, State};

pub fn routes() -> Routes {
    routes![preview_file: AnyToken]
}

/// The start of a table, a document or a text, with configured keys hidden. If the file cannot be read, the note
/// says why.
#[utoipa::path(get, path = "/api/files/{id}/preview", responses((status = OK, body = FilePreview)))]
async fn preview_file(
    server: State,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Answer<FilePreview> {
    let file = caller.reach_file(&server, &id).await?;
    let path = server.engine.files().path(&file).await?;
    let snapshot = server.state.snapshot();
    let read = move || -> io::Result<FilePreview> {
        let (name, source, mut bytes) = (&file.info.name, std::fs::File::open(path)?, Vec::new());
        (&source).take(START_BYTES as u64).read_to_end(&mut bytes)?;
        source.take(bytes_for_preview(name, &bytes) - bytes.len() as u64).read_to_end(&mut bytes)?;
        Ok(preview(name, &bytes, &|text| snapshot.redactor.text(text)))
    };
    Ok(Json(skillwire_common::threads::blocking(read).await.map_err(FileError::from)?))
}
