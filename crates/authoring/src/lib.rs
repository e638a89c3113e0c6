//! The one path by which skills, pipelines and directives are changed.
//!
//! A change is validated first and written atomically, and it is live by the time that the call returns.

mod error;
mod pipelines;
mod skills;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_engine::Engine;
use skillwire_protocol::FileContent;
use skillwire_registry::Registry;

pub use error::AuthoringError;

pub struct Authoring {
    engine: Arc<Engine>,
    registry: Registry,
    home: PathBuf,
    /// Held from checking a file's version to replacing it.
    writing: tokio::sync::Mutex<()>,
}

impl Authoring {
    pub fn new(engine: Arc<Engine>, registry: Registry, home: PathBuf) -> Self {
        Self { engine, registry, home, writing: tokio::sync::Mutex::default() }
    }

    pub async fn directives(&self) -> Result<FileContent, AuthoringError> {
        let bytes = read(&self.directives_path()).await?.unwrap_or_default();
        Ok(FileContent { content: decode(&bytes)?, hash: Some(skillwire_catalog::hash(&bytes)) })
    }

    pub async fn save_directives(&self, file: FileContent) -> Result<FileContent, AuthoringError> {
        let _alone = self.writing.lock().await;
        let path = self.directives_path();
        check_version(&path, Some(&read(&path).await?.unwrap_or_default()), file.hash.as_deref())?;
        self.write(path, file.content).await?;
        self.directives().await
    }

    fn directives_path(&self) -> PathBuf {
        self.home.join("directives.md")
    }

    async fn write(&self, path: PathBuf, text: String) -> Result<(), AuthoringError> {
        if text.len() as u64 > skillwire_catalog::MAX_FILE_BYTES {
            return Err(AuthoringError::TooLarge);
        }
        self.apply(move || match skillwire_registry::write_atomically(&path, text.as_bytes()) {
            Ok(()) => Ok(path),
            Err(cause) => Err(AuthoringError::File { path, cause }),
        })
        .await
    }

    /// Makes a change on disk, and waits until the registry has read the path that it gives.
    async fn apply(
        &self,
        change: impl FnOnce() -> Result<PathBuf, AuthoringError> + Send + 'static,
    ) -> Result<(), AuthoringError> {
        let registry = self.registry.clone();
        tokio::task::spawn_blocking(move || change().map(|path| registry.refresh(&[path]))).await?
    }
}

async fn read(path: &Path) -> Result<Option<Vec<u8>>, AuthoringError> {
    let path = path.to_owned();
    tokio::task::spawn_blocking(move || match skillwire_registry::read_bounded(&path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(AuthoringError::File { path, cause }),
    })
    .await?
}

fn decode(bytes: &[u8]) -> Result<String, AuthoringError> {
    skillwire_catalog::decode(bytes).map_err(|error| AuthoringError::Refused(error.to_string()))
}

/// Refuses to replace a version other than the one that was edited.
fn check_version(path: &Path, current: Option<&[u8]>, edited: Option<&str>) -> Result<(), AuthoringError> {
    match edited {
        Some(edited) if current.map(skillwire_catalog::hash).as_deref() != Some(edited) => {
            Err(AuthoringError::Changed(path.to_owned()))
        }
        _ => Ok(()),
    }
}
