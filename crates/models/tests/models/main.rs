//! Providers, as seen through HTTP.

mod anthropic;
mod faults;
mod files;
mod keys;
mod names;
mod openai;
mod real;
mod setup;
mod support;
