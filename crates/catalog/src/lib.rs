//! Skills, commands and pipelines as values. This crate does no I/O and never panics on input.

mod command;
mod conflict;
mod document;
mod edit;
mod frontmatter;
mod keys;
mod needs;
mod pipeline;
mod problem;
mod schema;
mod skill;
mod snapshot;
mod text;

pub use command::*;
pub use conflict::parse_text;
pub use document::from_yaml;
pub use edit::*;
pub use frontmatter::has_frontmatter;
pub use needs::{Machine, Package, Requirement, Requirements, SkillFiles, python_name, requirements};
pub use pipeline::*;
pub use problem::{Parsed, diagnostic};
pub use schema::*;
pub use skill::*;
pub use snapshot::*;
pub use text::*;
