//! What a webhook's body is: a message, a file, or a form with both.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use skillwire_catalog::decode;
use skillwire_files::{Draft, Files, fitting_name, media_type, name_for};
use skillwire_state::Limits;

use super::{Delivery, Pieces, WebhookError, form, invalid, signature};

const BINARY: &str = "application/octet-stream";

#[derive(Default)]
pub struct Contents {
    pub text: String,
    /// The files with their names. They vanish unless they are kept.
    pub drafts: Vec<(String, Draft)>,
}

/// A body whose start has been read.
pub struct Body {
    pub start: Bytes,
    /// None if the start is all of it.
    pub rest: Option<Pieces>,
}

enum Kind {
    Text,
    File(String),
    Form { boundary: String },
}

impl Body {
    /// Reads until the end, or until there are more than `most` bytes.
    async fn open(mut pieces: Pieces, most: usize) -> Result<Self, WebhookError> {
        let mut start = Vec::new();
        while start.len() <= most {
            let Some(piece) = pieces.next().await else {
                return Ok(Self { start: start.into(), rest: None });
            };
            start.extend_from_slice(
                &piece.map_err(|cause| invalid(format!("the body was cut short: {cause}")))?,
            );
        }
        Ok(Self { start: start.into(), rest: Some(pieces) })
    }

    pub fn pieces(self) -> Pieces {
        stream::iter([Ok(self.start)]).chain(stream::iter(self.rest).flatten()).boxed()
    }

    fn is_text(&self) -> bool {
        // The start of a longer body may end in the middle of a letter.
        let slack = if self.rest.is_some() { 3 } else { 0 };
        (0..=slack).any(|cut| decode(&self.start[..self.start.len().saturating_sub(cut)]).is_ok())
    }

    /// Callers often declare no type or a wrong one, so the bytes count for more.
    fn kind(&self, content_type: &str, file_name: Option<&str>) -> Result<Kind, WebhookError> {
        let declared = content_type.to_ascii_lowercase();
        let found = media_type("", &self.start);
        Ok(if let Some(name) = file_name {
            Kind::File(fitting_name(name))
        } else if declared.starts_with("multipart/form-data") {
            Kind::Form { boundary: multer::parse_boundary(content_type).map_err(form::unreadable)? }
        } else if found != BINARY && found != "text/plain" {
            Kind::File(name_for("body", &found))
        } else if self.is_text() || declared.starts_with("text/") || declared.starts_with("application/json")
        {
            Kind::Text
        } else {
            Kind::File(name_for("body", &declared))
        })
    }
}

pub async fn read(
    files: &Files,
    limits: &Limits,
    secret: &str,
    Delivery { body, content_type, file_name, signature, .. }: Delivery<'_>,
) -> Result<Contents, WebhookError> {
    let mut body = Body::open(body, limits.message_bytes as usize).await?;
    let kind = body.kind(content_type.unwrap_or_default(), file_name);
    if matches!(kind, Ok(Kind::Text)) && body.rest.is_some() {
        return Err(WebhookError::TooLarge(format!(
            "the body is a text of more than {} bytes, which is `limits.message_bytes`. To attach it as a file, add \
             `?filename=NAME`",
            limits.message_bytes
        )));
    }
    if let Some(signature) = signature {
        body = signature::check(body, signature, secret, files, form::most_bytes(limits)).await?;
    }
    match kind? {
        Kind::Text => {
            let text =
                decode(&body.start).map_err(|cause| invalid(format!("the body is not text: {cause}")))?;
            Ok(Contents { text, ..Contents::default() })
        }
        Kind::File(name) => {
            let draft = files.gather(&name, limits.file_bytes, body.pieces()).await?;
            Ok(Contents { drafts: vec![(name, draft)], ..Contents::default() })
        }
        Kind::Form { boundary } => form::read(files, limits, body.pieces(), boundary).await,
    }
}
