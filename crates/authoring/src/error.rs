use std::path::{Path, PathBuf};

use skillwire_protocol::{Diagnostic, Severity};

#[derive(Debug, thiserror::Error)]
pub enum AuthoringError {
    #[error("there is no {kind} named {id:?}")]
    NotFound { kind: &'static str, id: String },
    /// The new text does not load.
    #[error("nothing was saved: {}", first_error(.0))]
    Invalid(Vec<Diagnostic>),
    #[error("nothing was changed: {0}")]
    Refused(String),
    #[error("nothing was saved: a file may have {} bytes at most", skillwire_catalog::MAX_FILE_BYTES)]
    TooLarge,
    #[error("{0} has changed since it was read. Load it again and repeat the edit")]
    Changed(PathBuf),
    #[error("{0} exists already. Choose another name, or edit that file")]
    Exists(PathBuf),
    #[error("{path} has the name {id:?} already. Choose another name, or edit that file")]
    NameTaken { id: String, path: PathBuf },
    #[error("entry {0} has been reverted already")]
    Spent(u64),
    #[error(
        "{path} has changed since entry {entry}. Revert the later changes first, or force it: what that \
         overwrites is kept in the history"
    )]
    ChangedSince { entry: u64, path: PathBuf },
    #[error(
        "nothing was changed: this entry has no copy of the large folder {0}. If a later change replaced that \
         version, restore it from there"
    )]
    NotKept(PathBuf),
    #[error("cannot follow the names in {path}: {cause}")]
    Unlinkable { path: PathBuf, cause: String },
    #[error("the change is made, but not everything that uses it was updated: {0}")]
    PartlyRelinked(Box<Self>),
    #[error("the source, or what it replaces, has changed since the preview. Preview it again")]
    PreviewOutdated,
    #[error("another process is changing skills, and has not finished. Try again")]
    Busy,
    #[error("cannot change {path}: {cause}")]
    File { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Registry(#[from] skillwire_registry::RegistryError),
    #[error(transparent)]
    Install(#[from] skillwire_registry::InstallError),
    #[error(transparent)]
    Store(#[from] skillwire_store::StoreError),
    #[error("the change was cut short: {0}")]
    Task(#[from] tokio::task::JoinError),
}

impl AuthoringError {
    pub(crate) fn not_found(kind: &'static str, id: impl ToString) -> Self {
        Self::NotFound { kind, id: id.to_string() }
    }

    /// The message, for a draft that nobody has tried to save yet.
    pub(crate) fn cause(&self) -> String {
        match self {
            Self::Refused(cause) => cause.clone(),
            other => other.to_string(),
        }
    }

    pub(crate) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}

impl From<skillwire_catalog::EditError> for AuthoringError {
    fn from(error: skillwire_catalog::EditError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<serde_json::Error> for AuthoringError {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}

fn first_error(diagnostics: &[Diagnostic]) -> String {
    match diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(Diagnostic { line: Some(line), message, .. }) => format!("line {line}: {message}"),
        Some(diagnostic) => diagnostic.message.clone(),
        None => "the text is not a skill".into(),
    }
}
