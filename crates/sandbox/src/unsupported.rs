//! The backend for systems that have no sandbox. It runs nothing.

use crate::{Policy, Program, Report, RunError};

const REASON: &str =
    "Code runs only in a sandbox, which needs Linux on x86-64 or ARM64. Use the Docker image.";

pub fn why_unavailable() -> Option<String> {
    Some(REASON.into())
}

pub async fn run(_: Program, _: Policy) -> Result<Report, RunError> {
    Err(std::io::Error::other(REASON).into())
}
