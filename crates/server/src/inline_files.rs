//! Files that come inside a request's JSON, as OpenAI's clients and MCP clients send them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use skillwire_common::threads::blocking;
use skillwire_engine::EngineError;
use skillwire_files::{fitting_name, name_for};

use crate::{Caller, Server};

/// The largest request to `/v1` and `/mcp`. It is held in memory, unlike an upload.
pub const MAX_BODY_WITH_FILES: usize = 64 << 20;
const MOST_FILES: usize = 500;

pub enum GivenFile {
    /// The id of an upload, or of a run's file.
    Stored(String),
    Text {
        name: String,
        text: String,
    },
    /// `data` is Base64, or a `data:` URL.
    Encoded {
        name: Name,
        data: String,
    },
}

pub enum Name {
    Given(String),
    /// It lacks the extension, which follows from the type in the URL.
    Stem(String),
}

/// Refuses a request with more files than anyone means to send.
pub fn check_count(count: usize) -> Result<(), EngineError> {
    if count > MOST_FILES {
        return Err(EngineError::Invalid(format!("a request takes at most {MOST_FILES} files")));
    }
    Ok(())
}

/// Stores the files that are not stored yet, and gives all their ids. Whether the caller may use an id is checked
/// when the run is admitted.
pub async fn store(
    server: &Server,
    caller: &Caller,
    files: Vec<GivenFile>,
) -> Result<Vec<String>, EngineError> {
    check_count(files.len())?;
    let limit = server.state.snapshot().settings().limits.file_bytes;
    let mut ids = Vec::new();
    for file in files {
        let (name, bytes) = match file {
            GivenFile::Stored(id) => {
                ids.push(id);
                continue;
            }
            GivenFile::Text { name, text } => (name, text.into_bytes()),
            GivenFile::Encoded { name, data } => blocking(move || decode(name, &data)).await?,
        };
        ids.push(
            server
                .engine
                .files()
                .add_once(&fitting_name(&name), &caller.identity(), limit, bytes.into())
                .await?
                .id,
        );
    }
    Ok(ids)
}

fn decode(name: Name, data: &str) -> Result<(String, Vec<u8>), EngineError> {
    let url = data.strip_prefix("data:").and_then(|rest| rest.split_once(','));
    let (media_type, content) = url.unwrap_or((";base64", data));
    let name = match name {
        Name::Given(name) => name,
        Name::Stem(stem) => name_for(&stem, media_type),
    };
    if !media_type.ends_with(";base64") {
        return Ok((name, percent_decode_str(content).collect()));
    }
    // Some encoders break lines, and some leave the padding out.
    let decode = |text: &str| STANDARD_NO_PAD.decode(text.trim_end_matches('='));
    match decode(content).or_else(|_| decode(&content.split_ascii_whitespace().collect::<String>())) {
        Ok(bytes) => Ok((name, bytes)),
        Err(cause) => Err(EngineError::Invalid(format!("the content of {name:?} is not Base64: {cause}"))),
    }
}
