//! Runs language models and text encoders in process.

pub mod hub;
