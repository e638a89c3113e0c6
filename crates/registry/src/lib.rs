//! Turns folders of files into a live catalog, and makes every write to them. It never runs a skill's content.
//!
//! `load` mirrors the folders in memory and decides which file wins each name. `live` tells it which paths
//! to read again, and when to publish. A scan and a reload run the same code.

mod bundled;
pub mod disabled;
mod error;
mod files;
pub mod install;
mod leftovers;
mod live;
mod load;
mod sources;
mod watcher;

pub use bundled::{is_bundled_pipeline, seed_bundled};
pub use error::RegistryError;
pub use files::{read_bounded, write_atomically};
pub use install::{InstallError, file_diff, remove_skill};
pub use leftovers::sweep;
pub use live::Registry;
pub use load::names::is_clutter;
pub use load::{MAX_DEPTH, MAX_ENTRIES, scan};
/// The catalog holds paths in this form.
pub use skillwire_common::paths::real_path;
pub use sources::Sources;
