//! Attachments, results and the copies that undo restores. The database knows each file, and its bytes lie in the
//! home under their hash, so that equal files are stored once. No file is ever held in memory whole.

mod attached;
mod draft;
mod error;
mod flusher;
mod naming;
mod outside;
mod sharing;
mod sweep;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use skillwire_common::HomeLayout;
use skillwire_common::keys::Redactor;
use skillwire_common::threads::blocking;
use skillwire_protocol::{Actor, FileInfo};
use skillwire_store::Store;
pub use skillwire_store::{FileRow, FileUse};

pub use self::draft::Draft;
pub use self::error::FileError;
pub use self::flusher::Flusher;
pub use self::naming::{media_type, readable_size};
pub use self::outside::{fitting_name, name_for};

/// How much of an upload is gathered for one write.
const WRITE_BYTES: usize = 1 << 20;

/// Cheap to clone.
#[derive(Clone)]
pub struct Files {
    store: Store,
    home: Arc<Path>,
}

impl Files {
    pub fn new(store: Store, home: &Path) -> Self {
        Self { store, home: home.into() }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Stores a file as its bytes arrive. Past `limit` bytes it is refused, and nothing of it is kept.
    pub async fn receive<E: std::fmt::Display>(
        &self,
        name: &str,
        owner: &Actor,
        limit: u64,
        bytes: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<FileInfo, FileError> {
        let draft = self.gather(name, limit, bytes).await?;
        Ok(self.keep(vec![(name.to_owned(), draft)], owner, None).await?.remove(0))
    }

    /// The first half of [`Self::receive`], for a caller that may yet decide against keeping the file.
    pub async fn gather<E: std::fmt::Display>(
        &self,
        name: &str,
        limit: u64,
        bytes: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<Draft, FileError> {
        naming::check(name)?;
        let mut bytes = std::pin::pin!(bytes);
        let files = self.clone();
        let mut draft = blocking(move || files.draft()).await?;
        let mut gathered = Vec::new();
        let mut is_whole = false;
        while !is_whole {
            match bytes.next().await {
                Some(piece) => {
                    gathered.extend_from_slice(&piece.map_err(|cause| FileError::Cut(cause.to_string()))?)
                }
                None => is_whole = true,
            }
            if draft.size() + gathered.len() as u64 > limit {
                return Err(FileError::TooLarge { name: name.to_owned(), limit });
            }
            if is_whole || gathered.len() >= WRITE_BYTES {
                let piece = std::mem::take(&mut gathered);
                draft = blocking(move || io::Write::write_all(&mut draft, &piece).map(|()| draft)).await?;
            }
        }
        Ok(draft)
    }

    /// As [`Self::receive`], for a file that is in memory already.
    pub async fn add(
        &self,
        name: &str,
        owner: &Actor,
        limit: u64,
        bytes: Bytes,
    ) -> Result<FileInfo, FileError> {
        self.receive(name, owner, limit, futures_util::stream::iter([Ok::<_, io::Error>(bytes)])).await
    }

    /// An empty file to write to, for [`Self::keep`]. It blocks.
    pub fn draft(&self) -> io::Result<Draft> {
        Draft::new(&self.drafts())
    }

    /// Stores these drafts under their names, in one commit, and gives them in the same order.
    pub async fn keep(
        &self,
        drafts: Vec<(String, Draft)>,
        owner: &Actor,
        user: Option<FileUse<'_>>,
    ) -> Result<Vec<FileInfo>, FileError> {
        let row = |(name, draft): &(String, Draft)| {
            let info = FileInfo {
                id: skillwire_store::new_id(),
                name: name.clone(),
                path: None,
                media_type: media_type(name, draft.start()),
                size: draft.size(),
            };
            FileRow { info, hash: draft.hash(), owner: owner.clone() }
        };
        let rows: Vec<FileRow> = drafts.iter().map(row).collect();
        let _no_sweep = self.lock(File::lock_shared).await?;
        let folder = self.folder();
        blocking(move || draft::put_in_place(&folder, drafts.into_iter().map(|(_, draft)| draft))).await?;
        self.store.add_files(&rows, user).await?;
        if self.store.is_shared() {
            for row in &rows {
                self.share(&row.hash).await?;
            }
        }
        Ok(rows.into_iter().map(|row| row.info).collect())
    }

    pub async fn get(&self, id: &str) -> Result<FileRow, FileError> {
        self.store.file(id).await?.ok_or_else(|| FileError::NotFound(id.to_owned()))
    }

    /// Where the bytes lie on this machine. They must not be changed there.
    pub async fn path(&self, file: &FileRow) -> Result<PathBuf, FileError> {
        let path = draft::place(&self.folder(), &file.hash);
        if !tokio::fs::try_exists(&path).await? {
            self.fetch(file).await?;
        }
        Ok(path)
    }

    /// Whether one of the configured keys stands in the file. Such a file goes only to the owner.
    pub async fn holds_key(&self, file: &FileRow, redactor: &Redactor) -> Result<bool, FileError> {
        let (path, redactor) = (self.path(file).await?, redactor.clone());
        Ok(blocking(move || redactor.finds_in(File::open(path)?)).await?)
    }

    fn folder(&self) -> PathBuf {
        self.home.join(HomeLayout::FILES)
    }

    fn drafts(&self) -> PathBuf {
        self.home.join(HomeLayout::FILE_DRAFTS)
    }

    /// Adding files takes the lock shared, and a sweep takes it alone, also among processes. A sweep would otherwise
    /// delete bytes whose row is about to be written.
    async fn lock(&self, take: fn(&File) -> io::Result<()>) -> io::Result<File> {
        let drafts = self.drafts();
        blocking(move || {
            std::fs::create_dir_all(&drafts)?;
            let lock = File::options().create(true).append(true).open(drafts.with_file_name(".lock"))?;
            take(&lock).map(|()| lock)
        })
        .await
    }
}
