//! One module for each kind of strategy. Each fills a page, with what matters most first.

pub mod code;
pub mod diff;
pub mod documentation;
pub mod memory;
pub mod structure;
