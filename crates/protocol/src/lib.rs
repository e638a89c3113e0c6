//! Commands, events and API types. The OpenAPI schemas and the page's TypeScript types come from here.
//!
//! Times are milliseconds since the Unix epoch.

mod access;
mod approval;
mod authoring;
mod channel;
mod content;
mod context;
mod conversation;
mod diagnostic;
mod environment;
mod file;
mod journal;
mod names;
mod needs;
mod pipeline;
mod process;
mod routing;
mod run;
mod run_event;
mod setup;
mod skill;
mod socket;
mod tool;
mod transcript;
mod usage;

pub use access::*;
pub use approval::*;
pub use authoring::*;
pub use channel::*;
pub use content::*;
pub use context::*;
pub use conversation::*;
pub use diagnostic::*;
pub use environment::*;
pub use file::*;
pub use journal::*;
pub use names::*;
pub use needs::*;
pub use pipeline::*;
pub use process::*;
pub use routing::*;
pub use run::*;
pub use run_event::*;
pub use setup::*;
pub use skill::*;
pub use socket::*;
pub use tool::*;
pub use transcript::*;
pub use usage::*;

/// These types have string keys and no serialiser that can fail.
pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
