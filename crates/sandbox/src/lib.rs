//! Runs a [`Program`] under a [`Policy`], and gives a [`Report`].
//!
//! The policy is data and means the same on every system. Each system has a backend that enforces it, with two
//! functions: [`why_unavailable`] and [`run`].

mod attendant;
pub mod guarded;
mod observer;
pub mod paths;
mod plain;
mod policy;
mod program;
mod report;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod git;
        mod linux;
        use linux as backend;
    }
    _ => {
        mod unsupported;
        use unsupported as backend;
    }
}

pub use attendant::{Attendant, NAME_SERVER, Stream};
pub use backend::{run, why_unavailable};
pub use observer::{Intent, Observer};
pub use policy::{Lasting, Limits, Policy};
pub use program::{Program, Scratch};
pub use report::{Ending, Refusal, Report, RunError};
