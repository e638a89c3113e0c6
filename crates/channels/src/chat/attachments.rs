//! Files between a chat and the store, in both directions.

use reqwest::Body;
use reqwest::multipart::Part;
use skillwire_engine::EngineError;
use skillwire_files::{FileError, fitting_name, readable_size};
use skillwire_protocol::{Actor, FileInfo};
use skillwire_store::RemoteFile;
use tokio_util::io::ReaderStream;

use super::{Backoff, Bot, Fault, Service};

/// With the pauses between them, about a minute. The chat's later messages wait meanwhile.
const DOWNLOAD_ATTEMPTS: u32 = 8;
const READ_BYTES: usize = 256 << 10;

/// A file that is ready to be sent.
pub struct Upload {
    pub name: String,
    /// It streams from the disk.
    pub part: Part,
}

impl<S: Service> Bot<S> {
    /// Downloads a file into the store. `Invalid` says why it cannot be had.
    pub(super) async fn fetch(
        &self,
        chat: &str,
        origin: &str,
        file: &RemoteFile,
        owner: &Actor,
    ) -> Result<FileInfo, EngineError> {
        let backend = &self.post.backend;
        let name = fitting_name(&file.name);
        let limit = backend.state.snapshot().settings().limits.file_bytes;
        let invalid = |error: FileError| EngineError::Invalid(error.to_string());
        if file.size > Some(limit) {
            return Err(invalid(FileError::TooLarge { name, limit }));
        }
        let (mut backoff, mut attempts) = (Backoff::new(), 0);
        loop {
            let fault = match self.service.download(chat, origin, file).await {
                Ok(response) => match backend
                    .engine
                    .files()
                    .receive(&name, owner, limit, self.http.pieces(response))
                    .await
                {
                    Err(FileError::Cut(cause)) => Fault::Unanswered(cause),
                    Err(error @ FileError::TooLarge { .. }) => return Err(invalid(error)),
                    received => return Ok(received?),
                },
                Err(fault) => fault,
            };
            attempts += 1;
            if attempts == DOWNLOAD_ATTEMPTS || matches!(fault, Fault::Refused(_) | Fault::Unauthorized) {
                return Err(EngineError::Invalid(format!("{name:?} could not be downloaded: {fault}")));
            }
            tokio::time::sleep(backoff.after(&fault)).await;
        }
    }

    /// Opens a run's file for sending. `Invalid` says why it must not or cannot be sent.
    pub(super) async fn upload(&self, file: &FileInfo) -> Result<Upload, EngineError> {
        let refuse = |cause: &str| Err(EngineError::Invalid(cause.into()));
        if file.size > S::LARGEST_UPLOAD {
            return refuse(&format!(
                "it is larger than the {} that a bot may send",
                readable_size(S::LARGEST_UPLOAD)
            ));
        } else if file.size == 0 {
            return refuse("it is empty");
        }
        let (files, snapshot) = (self.post.backend.engine.files(), self.post.backend.state.snapshot());
        let opening = async {
            let row = files.get(&file.id).await?;
            if files.holds_key(&row, &snapshot.redactor).await? {
                return Ok(None);
            }
            Ok(Some(tokio::fs::File::open(files.path(&row).await?).await?))
        };
        let bytes = match opening.await {
            Ok(Some(opened)) => Body::wrap_stream(ReaderStream::with_capacity(opened, READ_BYTES)),
            Ok(None) => return refuse("it holds a configured key"),
            Err(FileError::Store(error)) => return Err(error.into()),
            Err(FileError::NotFound(_)) => return refuse("it has been deleted"),
            Err(error) => return refuse(&error.to_string()),
        };
        let name = fitting_name(&file.name);
        Ok(Upload { part: Part::stream_with_length(bytes, file.size).file_name(name.clone()), name })
    }
}
