//! A body in `multipart/form-data`. Its files are attached, and its other fields make the message.

use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use multer::{Constraints, Field, Multipart, SizeLimit};
use percent_encoding::percent_decode_str;
use reqwest::header::CONTENT_DISPOSITION;
use serde_json::Value;
use skillwire_files::{FileError, Files, fitting_name, readable_size};
use skillwire_state::Limits;

use super::body::Contents;
use super::{Pieces, WebhookError, invalid};

const MOST_FIELDS: usize = 500;

/// For the whole of a form.
pub fn most_bytes(limits: &Limits) -> u64 {
    limits.file_bytes.saturating_add(limits.message_bytes.into())
}

pub fn unreadable(error: multer::Error) -> WebhookError {
    match error {
        multer::Error::StreamSizeExceeded { limit } => WebhookError::TooLarge(format!(
            "the form is larger than {}, which is `limits.file_bytes` and `limits.message_bytes` together",
            readable_size(limit)
        )),
        error => invalid(format!("the form cannot be read: {error}")),
    }
}

pub async fn read(
    files: &Files,
    limits: &Limits,
    pieces: Pieces,
    boundary: String,
) -> Result<Contents, WebhookError> {
    // The parser takes all that is ready into memory, and calls a form incomplete if its start and its end come in one
    // go after a wait. So it gets one piece at a time.
    let pieces = stream::unfold(pieces, |mut pieces| async {
        tokio::task::yield_now().await;
        Some((pieces.next().await?, pieces))
    });
    let constraints = Constraints::new().size_limit(SizeLimit::new().whole_stream(most_bytes(limits)));
    let mut form = Multipart::with_constraints(pieces, boundary, constraints);
    let mut drafts = Vec::new();
    let mut texts: IndexMap<String, Vec<String>> = IndexMap::new();
    let mut room = limits.message_bytes as usize;
    while let Some(mut field) = form.next_field().await.map_err(unreadable)? {
        if field.index() == MOST_FIELDS {
            return Err(WebhookError::TooLarge(format!("a form has at most {MOST_FIELDS} fields and files")));
        }
        let Some(given) = file_name(&field) else {
            let name = field.name().unwrap_or_default().to_owned();
            let text = text_of(&name, &mut field, &mut room).await?;
            texts.entry(name).or_default().push(text);
            continue;
        };
        let name = fitting_name(&given);
        let mut failure = None;
        let bytes = field.map(|piece| piece.map_err(|error| failure.insert(error).to_string()));
        let gathered = files.gather(&name, limits.file_bytes, bytes).await;
        let mut draft =
            gathered.map_err(|error: FileError| failure.map_or_else(|| error.into(), unreadable))?;
        draft.close();
        // That is how a browser sends a file input that was left empty.
        if !given.is_empty() || draft.size() > 0 {
            drafts.push((name, draft));
        }
    }
    Ok(Contents { text: message(texts), drafts })
}

/// None for a field that is no file.
fn file_name(field: &Field<'_>) -> Option<String> {
    let header = String::from_utf8_lossy(field.headers().get(CONTENT_DISPOSITION)?.as_bytes());
    let parameter = |key: &str| header.split(';').find_map(|part| part.trim().strip_prefix(key));
    // `filename*=UTF-8''NAME` is how some clients write a name that is not ASCII.
    if let Some(encoded) = parameter("filename*=").and_then(|value| value.splitn(3, '\'').nth(2)) {
        return Some(percent_decode_str(encoded).decode_utf8_lossy().into_owned());
    }
    // The parser gives no name that is not UTF-8.
    let name = field.file_name().or_else(|| Some(parameter("filename=")?.trim_matches('"')))?;
    // Browsers and curl write a quote as `%22`, and other clients escape with a backslash.
    Some(name.replace("%22", "\"").replace("\\\\", "\\"))
}

async fn text_of(name: &str, field: &mut Field<'_>, room: &mut usize) -> Result<String, WebhookError> {
    let mut bytes = Vec::new();
    while let Some(piece) = field.chunk().await.map_err(unreadable)? {
        let too_long =
            || WebhookError::TooLarge("the form's text is longer than `limits.message_bytes`".into());
        *room = room.checked_sub(piece.len()).ok_or_else(too_long)?;
        bytes.extend_from_slice(&piece);
    }
    skillwire_catalog::decode(&bytes)
        .map_err(|_| invalid(format!("the field {name:?} is not text, and has no `filename`")))
}

/// The field `message` if it is the only one, or else all of them as a JSON object.
fn message(mut texts: IndexMap<String, Vec<String>>) -> String {
    let count = texts.len();
    match texts.get_mut("message").map(Vec::as_mut_slice) {
        Some([only]) if count == 1 => std::mem::take(only),
        _ if count == 0 => String::new(),
        _ => {
            let value = |mut texts: Vec<String>| {
                if texts.len() == 1 { Value::from(texts.remove(0)) } else { texts.into() }
            };
            Value::Object(texts.into_iter().map(|(name, texts)| (name, value(texts))).collect()).to_string()
        }
    }
}
