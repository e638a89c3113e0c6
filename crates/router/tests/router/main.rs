//! The router through its public interface.

mod support;
mod triggers;
