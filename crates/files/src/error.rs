use skillwire_store::StoreError;

use crate::naming::{LONGEST_NAME, readable_size};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("there is no file with the id {0:?}. An upload that is not sent within a day is deleted")]
    NotFound(String),
    #[error("{name:?} is larger than `limits.file_bytes`, which is {}", readable_size(*limit))]
    TooLarge { name: String, limit: u64 },
    #[error("a file's name is 1 to {LONGEST_NAME} bytes of printable text")]
    BadName,
    #[error("the file did not arrive whole: {0}")]
    Cut(String),
    #[error("the bytes of {0:?} are missing from the home's `files` folder. Restore them from a backup")]
    Lost(String),
    #[error("the home's `files` folder cannot be used: {0}")]
    Disk(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}
