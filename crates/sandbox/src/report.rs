//! What became of a program.

use std::io;
use std::path::PathBuf;

pub struct Report {
    pub ending: Ending,
    /// A new process or thread was refused at least once.
    pub reached_process_limit: bool,
    /// The last paths that the program was refused, if it failed. Programs get by without many of them.
    pub refused: Vec<Refusal>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// By something outside the sandbox.
    Killed,
    OverTime,
    OverMemory,
    OverOutput,
}

pub struct Refusal {
    pub path: PathBuf,
    /// It could have been written, were it not among the policy's guarded files.
    pub is_guarded: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("it is not installed, or is not on the PATH")]
    NotFound,
    #[error(transparent)]
    NotExecutable(io::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl RunError {
    pub(crate) fn of_start(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::PermissionDenied => Self::NotExecutable(error),
            _ => Self::Io(error),
        }
    }
}
