//! Why work stopped short of a result.

use skillwire_catalog::ValueError;
use skillwire_files::FileError;
use skillwire_models::ModelError;
use skillwire_protocol::FailureCode;
use skillwire_store::StoreError;
use skillwire_tools::GrantError;

use crate::error::EngineError;
use crate::record::Superseded;

#[derive(Debug, Clone)]
pub(crate) enum Halt {
    /// It needs a person's answer.
    Waiting,
    Failed(RunFailure),
    Interrupted(String),
    Cancelled,
    Superseded,
}

#[derive(Debug, Clone)]
pub(crate) struct RunFailure {
    pub code: FailureCode,
    /// The cause and the fix, for a person.
    pub message: String,
}

impl Halt {
    pub fn failed(code: FailureCode, cause: impl ToString) -> Self {
        Self::Failed(RunFailure { code, message: cause.to_string() })
    }

    pub fn unavailable(cause: impl ToString) -> Self {
        Self::failed(FailureCode::Unavailable, cause)
    }

    pub fn invalid_data(cause: impl ToString) -> Self {
        Self::failed(FailureCode::InvalidData, cause)
    }

    /// A failure then says where it happened, such as in `Stage plan`.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Failed(RunFailure { code, message }) => Self::failed(code, format!("{place}: {message}")),
            other => other,
        }
    }
}

impl From<Superseded> for Halt {
    fn from(_: Superseded) -> Self {
        Self::Superseded
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::failed(FailureCode::Internal, error)
    }
}

impl From<FileError> for Halt {
    fn from(error: FileError) -> Self {
        Self::unavailable(error)
    }
}

impl From<ModelError> for Halt {
    fn from(error: ModelError) -> Self {
        Self::failed(error.code(), error)
    }
}

impl From<GrantError> for Halt {
    fn from(error: GrantError) -> Self {
        Self::unavailable(error)
    }
}

impl From<ValueError> for Halt {
    fn from(error: ValueError) -> Self {
        Self::invalid_data(error)
    }
}

impl From<EngineError> for Halt {
    fn from(error: EngineError) -> Self {
        let code = match error {
            EngineError::NotFound { .. } => FailureCode::Unavailable,
            EngineError::Busy(_) => FailureCode::Limit,
            _ => FailureCode::Internal,
        };
        Self::failed(code, error)
    }
}
