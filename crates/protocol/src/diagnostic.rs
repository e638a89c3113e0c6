//! Problems found in files, and the body of every failed request.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// This version of the file did not load.
    Error,
    Warning,
    Info,
}

/// One problem in one file. The CLI, the API and the canvas all show this value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Diagnostic {
    /// A stable name in kebab case, such as `shadowed`.
    pub code: String,
    pub severity: Severity,
    /// The file's absolute path.
    pub path: String,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Counted from 1, in characters.
    pub column: Option<u32>,
    /// The cause.
    pub message: String,
    /// What to do about it.
    pub fix: Option<String>,
    /// The pipeline stage that it belongs to.
    pub stage: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct ApiError {
    /// The cause, and the fix where there is one.
    pub error: String,
    pub code: String,
    /// Why a file was refused.
    pub diagnostics: Vec<Diagnostic>,
}
