//! What several crates need from the system and must get in the same way. It knows nothing of skills or runs.

pub mod http;
pub mod paths;
pub mod threads;
