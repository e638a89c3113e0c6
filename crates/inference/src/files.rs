//! Reading the files that come with a model.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::Value;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}. If it is damaged, delete the model and fetch it again.")]
pub struct Unreadable {
    path: PathBuf,
    cause: String,
}

pub(crate) fn unreadable(path: &Path, cause: impl ToString) -> Unreadable {
    Unreadable { path: path.to_owned(), cause: cause.to_string() }
}

/// Takes the result of reading `path`, which may be absent.
pub(crate) fn optional<T>(path: &Path, read: io::Result<T>) -> Result<Option<T>, Unreadable> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| unreadable(path, error)),
    }
}

/// Null when the file is absent.
pub(crate) fn json(path: &Path, read: io::Result<Vec<u8>>) -> Result<Value, Unreadable> {
    let parse = |bytes: Vec<u8>| serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error));
    optional(path, read)?.map_or(Ok(Value::Null), parse)
}
