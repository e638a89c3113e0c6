//! Which skill a message reaches: explicit triggers, then a ranking by words and by meaning.
//! This crate never calls a chat model.

pub mod bm25;
mod config;
mod encoder;
mod index;
mod query;
mod router;
mod shared;
mod shortlist;
mod strategy;
mod triggers;
pub mod vectors;
pub mod words;
mod worker;

pub use config::RoutingConfig;
pub use encoder::*;
pub use query::{Query, Turn};
pub use router::Router;
pub use shortlist::Shortlist;
pub use strategy::{BuiltinRanker, Strategy};
pub use triggers::{Builtin, Explicit, Triggers, Usable, builtin_commands};
pub use worker::Notice;
