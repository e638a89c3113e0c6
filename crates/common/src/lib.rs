//! What several crates must do in the same way. It knows nothing of skills or runs.

pub mod http;
pub mod keys;
pub mod paths;
pub mod threads;
