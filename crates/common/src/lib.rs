//! What several crates must do in the same way. It knows nothing of skills or runs.

mod home_layout;
pub mod http;
pub mod keys;
pub mod paths;
pub mod threads;

pub use home_layout::HomeLayout;
