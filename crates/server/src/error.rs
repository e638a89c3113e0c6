//! Failures as JSON, each with the status that fits it.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use skillwire_authoring::{AuthoringError, InstallError};
use skillwire_engine::EngineError;
use skillwire_files::FileError;
use skillwire_protocol::ApiError;
use skillwire_store::StoreError;

pub type Answer<T> = Result<Json<T>, Failure>;

pub struct Failure {
    pub status: StatusCode,
    pub body: ApiError,
}

impl Failure {
    pub fn new(status: StatusCode, code: &str, cause: impl ToString) -> Self {
        Self {
            status,
            body: ApiError { error: cause.to_string(), code: code.into(), diagnostics: Vec::new() },
        }
    }

    pub fn missing_scope(cause: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, "missing-scope", cause)
    }

    /// The code is the status's own name, such as `not-found`.
    pub fn plain(status: StatusCode, cause: impl ToString) -> Self {
        Self::new(
            status,
            &status.canonical_reason().unwrap_or("error").to_lowercase().replace(' ', "-"),
            cause,
        )
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.body)).into_response();
        if matches!(self.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
            response.headers_mut().insert(header::RETRY_AFTER, 1.into());
        }
        response
    }
}

impl From<EngineError> for Failure {
    fn from(error: EngineError) -> Self {
        let status = match &error {
            EngineError::NotFound { .. } | EngineError::File(FileError::NotFound(_)) => StatusCode::NOT_FOUND,
            EngineError::File(FileError::TooLarge { .. }) => StatusCode::PAYLOAD_TOO_LARGE,
            EngineError::File(FileError::BadName | FileError::Cut(_)) => StatusCode::BAD_REQUEST,
            EngineError::Invalid(_) | EngineError::Store(StoreError::LongSearch) => StatusCode::BAD_REQUEST,
            EngineError::Conflict(_) => StatusCode::CONFLICT,
            EngineError::Changed(_) => return Self::new(StatusCode::CONFLICT, "changed", error),
            EngineError::Busy(_) => StatusCode::TOO_MANY_REQUESTS,
            EngineError::Unavailable(_) | EngineError::Store(_) | EngineError::File(_) => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        Self::plain(status, error)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        EngineError::from(error).into()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        EngineError::from(error).into()
    }
}

impl From<AuthoringError> for Failure {
    fn from(error: AuthoringError) -> Self {
        let status = match &error {
            AuthoringError::NotFound { .. } => StatusCode::NOT_FOUND,
            AuthoringError::Invalid(_)
            | AuthoringError::Refused(_)
            | AuthoringError::Unlinkable { .. }
            | AuthoringError::PartlyRelinked(_) => StatusCode::UNPROCESSABLE_ENTITY,
            AuthoringError::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            AuthoringError::Spent(_) => return Self::new(StatusCode::CONFLICT, "spent", error),
            AuthoringError::ChangedSince { .. } => return Self::new(StatusCode::CONFLICT, "changed", error),
            AuthoringError::Changed(_)
            | AuthoringError::PreviewOutdated
            | AuthoringError::Exists(_)
            | AuthoringError::NameTaken { .. }
            | AuthoringError::NotKept(_)
            | AuthoringError::Install(
                InstallError::Conflict { .. }
                | InstallError::Outranked { .. }
                | InstallError::Edited(_)
                | InstallError::Occupied(_)
                | InstallError::Changed(_)
                | InstallError::BadLock { .. },
            ) => StatusCode::CONFLICT,
            AuthoringError::File { .. }
            | AuthoringError::Busy
            | AuthoringError::Install(InstallError::Files(_) | InstallError::NoGit(_))
            | AuthoringError::Registry(_)
            | AuthoringError::Store(_)
            | AuthoringError::Task(_) => StatusCode::SERVICE_UNAVAILABLE,
            AuthoringError::Install(_) => StatusCode::UNPROCESSABLE_ENTITY,
        };
        let mut failure = Self::plain(status, &error);
        if let AuthoringError::Invalid(diagnostics)
        | AuthoringError::Install(InstallError::Invalid { diagnostics, .. }) = error
        {
            failure.body.diagnostics = diagnostics;
        }
        failure
    }
}

pub fn is_json(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"))
}

/// Turns axum's own refusals, which are plain text, into JSON, and gives OpenAI's clients the shape they expect.
pub async fn as_json(response: Response, for_openai_client: bool) -> Response {
    let status = response.status();
    if status.as_u16() < 400 || (is_json(&response) && !for_openai_client) {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let bytes = axum::body::to_bytes(body, 1 << 20).await.unwrap_or_default();
    let cause = if bytes.is_empty() { status.to_string().into() } else { String::from_utf8_lossy(&bytes) };
    let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| Failure::plain(status, cause).body);
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    if for_openai_client {
        return (status, parts.headers, Json(crate::openai::error_body(status, &body))).into_response();
    }
    (parts.headers, Failure { status, body }).into_response()
}
