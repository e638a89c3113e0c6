//! The router through its public interface.

mod examples;
mod indexing;
mod ranking;
mod shortlist;
mod support;
mod triggers;
