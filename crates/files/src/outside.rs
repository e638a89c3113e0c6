//! Files from programs and services, which may give no usable name, or send the same file again and again.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use skillwire_common::threads::blocking;
use skillwire_protocol::{Actor, FileInfo};

use crate::naming::LONGEST_NAME;
use crate::{FileError, Files};

/// As near to the name as [`Files::receive`] takes. One that is too long keeps its end, where the extension is.
pub fn fitting_name(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    match name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..].trim() {
        "" => "file".into(),
        name => name.into(),
    }
}

/// A name for a file that has none, with the usual extension of its type, which programs go by.
pub fn name_for(stem: &str, media_type: &str) -> String {
    let media_type = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let extension = match media_type.as_str() {
        "application/octet-stream" => None,
        // These have many extensions, and neither the subtype nor the first is the usual one.
        "image/jpeg" => Some("jpg"),
        "audio/mpeg" => Some("mp3"),
        "text/plain" => Some("txt"),
        other => {
            let known = mime_guess::get_mime_extensions_str(other).unwrap_or_default();
            known.iter().find(|extension| other.ends_with(**extension)).or(known.first()).copied()
        }
    };
    extension.map_or_else(|| stem.to_owned(), |extension| format!("{stem}.{extension}"))
}

impl Files {
    /// As [`Self::add`], but if the owner has these bytes under this name already, it gives that file and writes nothing.
    pub async fn add_once(
        &self,
        name: &str,
        owner: &Actor,
        limit: u64,
        bytes: Bytes,
    ) -> Result<FileInfo, FileError> {
        let content = bytes.clone();
        let hash = blocking(move || hex::encode(Sha256::digest(content))).await;
        match self.store.same_file(&hash, name, owner).await? {
            Some(id) => Ok(self.get(&id).await?.info),
            None => self.add(name, owner, limit, bytes).await,
        }
    }
}
