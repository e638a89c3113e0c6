//! A file that `skillwire run --file` attaches.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use reqwest::{Body, Method, header};
use skillwire_files::{FileError, fitting_name};
use skillwire_protocol::FileInfo;
use tokio_util::io::ReaderStream;

use crate::client::Client;

const READ_BYTES: usize = 256 << 10;

pub struct Attachment {
    path: PathBuf,
    name: String,
}

impl Attachment {
    /// Refuses what could not be uploaded, before anything has started.
    pub fn check(path: PathBuf, limit: u64) -> Result<Self> {
        let metadata = path.metadata().with_context(|| cannot_attach(&path))?;
        let name = fitting_name(&path.file_name().unwrap_or_default().to_string_lossy());
        if metadata.is_dir() {
            bail!("{}: it is a folder. Give each file with its own --file", cannot_attach(&path));
        } else if metadata.len() > limit {
            return Err(FileError::TooLarge { name, limit }).with_context(|| cannot_attach(&path));
        } else if metadata.is_file() {
            // A pipe can be opened only once.
            File::open(&path).with_context(|| cannot_attach(&path))?;
        }
        Ok(Self { path, name })
    }

    /// Gives the stored file's id.
    pub async fn upload(&self, client: &Client) -> Result<String> {
        let upload = async {
            let bytes = ReaderStream::with_capacity(tokio::fs::File::open(&self.path).await?, READ_BYTES);
            let request = client.request(Method::POST, "/api/files").query(&[("name", &self.name)]);
            let request = request
                .header(header::CONTENT_TYPE, "application/octet-stream")
                .body(Body::wrap_stream(bytes));
            anyhow::Ok(client.send(request).await?.json::<FileInfo>().await?.id)
        };
        upload.await.with_context(|| cannot_attach(&self.path))
    }
}

fn cannot_attach(path: &Path) -> String {
    format!("cannot attach {}", path.display())
}
