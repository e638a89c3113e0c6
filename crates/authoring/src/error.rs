use std::path::PathBuf;

use skillwire_protocol::{Diagnostic, Severity};

#[derive(Debug, thiserror::Error)]
pub enum AuthoringError {
    #[error("there is no {kind} named {id:?}")]
    NotFound { kind: &'static str, id: String },
    /// The new text does not load.
    #[error("nothing was saved: {}", first_error(.0))]
    Invalid(Vec<Diagnostic>),
    #[error("nothing was saved: {0}")]
    Refused(String),
    #[error("nothing was saved: a file may have {} bytes at most", skillwire_catalog::MAX_FILE_BYTES)]
    TooLarge,
    #[error("{0} has changed since it was read. Load it again and repeat the edit")]
    Changed(PathBuf),
    #[error("{0} exists already. Choose another name, or edit that file")]
    Exists(PathBuf),
    #[error("cannot change {path}: {cause}")]
    File { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Registry(#[from] skillwire_registry::RegistryError),
    #[error(transparent)]
    Removal(#[from] skillwire_registry::InstallError),
    #[error("the change was cut short: {0}")]
    Task(#[from] tokio::task::JoinError),
}

impl From<skillwire_catalog::EditError> for AuthoringError {
    fn from(error: skillwire_catalog::EditError) -> Self {
        Self::Refused(error.to_string())
    }
}

fn first_error(diagnostics: &[Diagnostic]) -> String {
    match diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(Diagnostic { line: Some(line), message, .. }) => format!("line {line}: {message}"),
        Some(diagnostic) => diagnostic.message.clone(),
        None => "the text is not a skill".into(),
    }
}
