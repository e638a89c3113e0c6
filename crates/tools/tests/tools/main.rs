//! The tools against a real disk, real processes and servers on loopback.

#![cfg(unix)]

mod documents;
mod files;
mod grant_properties;
mod grants;
mod mcp;
mod mcp_reference;
#[cfg(target_os = "linux")]
mod obeyed;
mod real_files;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod sandbox_limits;
mod support;
mod web;
