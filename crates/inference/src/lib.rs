//! Runs language models and text encoders in process.

pub mod chat;
pub mod encoder;
pub mod files;
pub mod hub;
mod threads;
