//! The files that a client attaches to a run, and those of a run as resources.

use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::*;
use serde::Deserialize;
use serde_json::{Value, json};
use skillwire_common::threads::blocking;
use skillwire_files::{FileError, readable_size};
use skillwire_protocol::FileInfo;

use super::Answer;
use crate::error::Failure;
use crate::inline_files::{GivenFile, Name};
use crate::{Caller, Server};

const URI_PREFIX: &str = "skillwire://files/";
/// A resource is held in memory, and goes out as one message.
const LARGEST_RESOURCE: u64 = 32 << 20;

/// It has no path: a client on another machine must not read this one's disk.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attachment {
    id: Option<String>,
    name: Option<String>,
    text: Option<String>,
    base64: Option<String>,
}

pub fn attachments_schema() -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let properties = json!({
        "name": text("With its extension"),
        "text": text("The content of a text file"),
        "base64": text("The content of any other"),
        "id": text("In place of the others: the id of an upload, or of an earlier run's file"),
    });
    let items = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    json!({ "type": "array", "description": "Files to attach", "items": items })
}

impl TryFrom<Attachment> for GivenFile {
    type Error = &'static str;

    fn try_from(Attachment { id, name, text, base64 }: Attachment) -> Result<Self, Self::Error> {
        match (id, name, text, base64) {
            (Some(id), _, None, None) => Ok(Self::Stored(id)),
            (None, Some(name), Some(text), None) => Ok(Self::Text { name, text }),
            (None, Some(name), None, Some(data)) => Ok(Self::Encoded { name: Name::Given(name), data }),
            _ => Err("A file has an `id`, or else a `name` with either `text` or `base64`."),
        }
    }
}

pub fn uri(id: &str) -> String {
    format!("{URI_PREFIX}{id}")
}

pub fn id_in(uri: &str) -> Option<&str> {
    uri.strip_prefix(URI_PREFIX)
}

pub fn link(file: &FileInfo) -> ContentBlock {
    let resource =
        Resource::new(uri(&file.id), &file.name).with_title(file.path.as_ref().unwrap_or(&file.name));
    ContentBlock::resource_link(resource.with_mime_type(&file.media_type).with_size(file.size))
}

pub async fn read(server: &Server, caller: &Caller, id: &str) -> Answer<ReadResourceResult> {
    let contents = contents(server, caller, id).await.map_err(|Failure { status, body }| match status {
        StatusCode::NOT_FOUND => ErrorData::resource_not_found(body.error, None),
        _ if status.is_client_error() => ErrorData::invalid_request(body.error, None),
        _ => ErrorData::internal_error(body.error, None),
    })?;
    Ok(ReadResourceResult::new(vec![contents]))
}

async fn contents(server: &Server, caller: &Caller, id: &str) -> Result<ResourceContents, Failure> {
    let file = caller.reach_bytes(server, id).await?;
    if file.info.size > LARGEST_RESOURCE {
        let cause = format!(
            "The file is larger than {}. Download it from `/api/files/{id}`.",
            readable_size(LARGEST_RESOURCE)
        );
        return Err(Failure::plain(StatusCode::PAYLOAD_TOO_LARGE, cause));
    }
    let (path, uri) = (server.engine.files().path(&file).await?, uri(id));
    let read = move || {
        Ok::<_, FileError>(match String::from_utf8(std::fs::read(path)?) {
            Ok(text) if !text.contains('\0') => ResourceContents::text(text, uri),
            Ok(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary), uri),
            Err(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), uri),
        })
    };
    Ok(blocking(read).await?.with_mime_type(file.info.media_type))
}
