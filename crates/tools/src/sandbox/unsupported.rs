//! Systems for which there is no sandbox. Code does not run on them.

use super::Launch;
use crate::call::Outcome;

const REASON: &str =
    "Code runs only in a sandbox, which needs Linux on x86-64 or ARM64. Use the Docker image.";

pub fn why_unavailable() -> Option<String> {
    Some(REASON.into())
}

pub async fn run(_: Launch) -> Outcome {
    Err(REASON.into())
}
