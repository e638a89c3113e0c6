use std::io;

use skillwire_files::FileError;
use skillwire_store::StoreError;

const NAMES_SHOWN: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum CheckpointError {
    #[error("the run has not changed {0:?}")]
    NoSuchChange(String),
    #[error("{path} cannot be undone. {obstacle}")]
    Obstacle { path: String, obstacle: &'static str },
    #[error("Nothing was undone, because this has changed since the run: {}.", listed(.0))]
    Changed(Vec<String>),
    #[error("{path} cannot be put back: {cause}. Mend that, and undo again")]
    Restore { path: String, cause: io::Error },
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error("a record of changes cannot be read: {0}")]
    Corrupt(#[from] serde_json::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn listed(names: &[String]) -> String {
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
