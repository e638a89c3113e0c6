//! The configuration, and the wiring that makes a running Skillwire of the other crates.
//!
//! [`Environment::open`] resolves a home and a workspace, and [`App::start`] starts everything but the HTTP
//! server on them. A caller can then run a message with `app.engine.start`.

mod app;
pub mod config;
pub mod environment;
pub mod home;
pub mod home_swap;
pub mod log_config;
pub mod ranking;
pub mod roots;
pub mod secrets;
pub mod skill_keys;
pub mod traces;

pub use app::App;
pub use environment::{Environment, Flags};
