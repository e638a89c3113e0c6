//! The binary: the command line, and the HTTP server in front of the app.

mod backup;
mod cli;
mod client;
mod config_editor;
#[cfg(target_os = "linux")]
mod data_sync;
mod http_server;
mod logging;
mod memory;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use skillwire_app::secrets;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(feature = "local-models")]
    fix_thread_count();
    skillwire_documents::isolate();
    cli::Cli::parse().execute().unwrap_or_else(|error| {
        eprintln!("error: {}", terminal::harmless(&secrets::hide(format!("{error:#}"))));
        ExitCode::FAILURE
    })
}

/// Without this variable candle reads `/proc/cpuinfo` for every matrix product, and ignores a container's limit.
#[cfg(feature = "local-models")]
#[allow(unsafe_code, reason = "candle takes its thread count only from the environment")]
fn fix_thread_count() {
    const VARIABLE: &str = "RAYON_NUM_THREADS";
    if let (None, Ok(count)) = (std::env::var_os(VARIABLE), std::thread::available_parallelism()) {
        // SAFETY: `main` calls this first, when no other thread exists to read the environment.
        unsafe { std::env::set_var(VARIABLE, count.to_string()) };
    }
}
