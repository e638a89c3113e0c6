//! The paths at which tools read a conversation's attachments: `attachments/CONVERSATION/HASH/NAME` in the home.
//! They are hard links, which are made whenever a model is about to be told of them.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use sha2::{Digest, Sha256};
use skillwire_common::HomeLayout;
use skillwire_common::threads::blocking;

use crate::{FileError, FileRow, Files, naming};

/// Enough of a hash to tell two files of one name apart.
pub const HASH_DIGITS: usize = 8;

impl Files {
    /// The one folder of attachments that this conversation's tools may read. Clients choose its id, so that is hashed.
    pub fn attachments_of(&self, conversation: &str) -> PathBuf {
        self.home.join(HomeLayout::ATTACHMENTS).join(hex::encode(&Sha256::digest(conversation)[..8]))
    }

    /// Lets the conversation's tools read the file, and gives the path.
    pub async fn lay_out(&self, conversation: &str, file: &FileRow) -> Result<PathBuf, FileError> {
        let stored = self.path(file).await?;
        let folder = self.attachments_of(conversation).join(&file.hash[..HASH_DIGITS]);
        let path = folder.join(naming::on_disk(&file.info.name));
        blocking(move || {
            fs::create_dir_all(folder)?;
            match fs::hard_link(&stored, &path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                // Some file systems have no hard links.
                Err(_) if !path.exists() => _ = fs::copy(stored, &path)?,
                _ => {}
            }
            Ok::<_, io::Error>(path)
        })
        .await
        .map_err(Into::into)
    }
}
