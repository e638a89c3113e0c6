//! Runs language models and text encoders in process.

pub mod chat;
pub mod hub;
mod threads;
