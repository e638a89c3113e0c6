//! The file in a Telegram message.

use serde::Deserialize;
use skillwire_files::name_for;
use skillwire_store::RemoteFile;

/// The fields of a message that hold a file. An animation is also given as a document.
#[derive(Deserialize)]
pub struct Media {
    document: Option<File>,
    /// The same picture in several sizes.
    #[serde(default)]
    photo: Vec<File>,
    voice: Option<File>,
    audio: Option<File>,
    video: Option<File>,
    video_note: Option<File>,
}

#[derive(Deserialize)]
struct File {
    file_id: String,
    file_name: Option<String>,
    mime_type: Option<String>,
    file_size: Option<u64>,
    #[serde(default)]
    width: u32,
    #[serde(default)]
    height: u32,
}

impl Media {
    /// A file with no name is numbered by its message, so that those of an album can be told apart.
    pub fn files(&self, message: i64) -> Vec<RemoteFile> {
        let largest = self.photo.iter().max_by_key(|size| u64::from(size.width) * u64::from(size.height));
        let kinds = [
            (self.document.as_ref(), "document", "application/octet-stream"),
            (largest, "photo", "image/jpeg"),
            (self.voice.as_ref(), "voice", "audio/ogg"),
            (self.audio.as_ref(), "audio", "audio/mpeg"),
            (self.video.as_ref().or(self.video_note.as_ref()), "video", "video/mp4"),
        ];
        let files = kinds.into_iter().filter_map(|(file, kind, usual_type)| {
            let File { file_id, file_name, mime_type, file_size, .. } = file?;
            let made_up =
                || name_for(&format!("{kind}-{message}"), mime_type.as_deref().unwrap_or(usual_type));
            Some(RemoteFile {
                name: file_name.clone().unwrap_or_else(made_up),
                size: *file_size,
                source: file_id.clone(),
            })
        });
        files.collect()
    }
}
