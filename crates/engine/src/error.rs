use skillwire_files::FileError;
use skillwire_store::StoreError;

/// Why a command was refused. What goes wrong inside a run is the run's `error` instead.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("there is no {kind} named {id:?}")]
    NotFound { kind: &'static str, id: String },
    #[error("{0}")]
    Invalid(String),
    /// The command does not fit the state that things are in.
    #[error("{0}")]
    Conflict(String),
    /// Files are no longer as a run left them.
    #[error("{0}")]
    Changed(String),
    /// A limit on rate or number was reached.
    #[error("{0}")]
    Busy(String),
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl EngineError {
    pub fn not_found(kind: &'static str, id: &str) -> Self {
        Self::NotFound { kind, id: id.to_owned() }
    }
}
