//! Which skill a message reaches: explicit triggers, then a ranking by words and by meaning.
//! This crate never calls a chat model.

pub mod bm25;
mod config;
mod encoder;
mod index;
mod query;
mod router;
mod shortlist;
mod strategy;
mod triggers;
pub mod words;

pub use config::RoutingConfig;
pub use encoder::*;
pub use query::{Query, Turn};
pub use router::{Notice, Router};
pub use shortlist::Shortlist;
pub use strategy::{BuiltinRanker, Strategy};
pub use triggers::{Builtin, Explicit, Triggers, Usable, builtin_commands};
