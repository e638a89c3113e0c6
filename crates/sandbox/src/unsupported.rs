//! The backend for systems that have no sandbox. It runs only programs that are not confined.

pub use crate::plain::run;

pub fn why_unavailable() -> Option<String> {
    Some("it needs Linux on x86-64 or ARM64, which the Docker image has".into())
}
