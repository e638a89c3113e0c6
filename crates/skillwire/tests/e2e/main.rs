//! The real binary, through its command line, HTTP, socket and files. Only outside services are scripted.

mod approvals;
mod chat;
mod cli;
mod configuration;
mod durability;
mod explaining;
mod pipelines;
mod security;
mod socket;
mod step_loop;
mod support;
