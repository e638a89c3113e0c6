//! Downloads from a hub on loopback, and runs a tiny model with random weights.

mod chat;
mod encoder;
mod hub;
mod mirror;
mod tiny;
