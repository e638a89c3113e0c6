//! Skills, commands and pipelines as values. This crate does no I/O and never panics on input.

mod command;
mod pipeline;
mod skill;
mod snapshot;
mod text;

pub use command::*;
pub use pipeline::*;
pub use skill::*;
pub use snapshot::*;
pub use text::*;
