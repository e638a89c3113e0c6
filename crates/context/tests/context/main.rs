//! The strategies on real folders and real repositories.

mod code;
mod documentation;
#[cfg(unix)]
mod git;
mod index;
mod structure;
mod support;
