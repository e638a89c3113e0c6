//! Servers on one PostgreSQL database need not share a disk, so the bytes go through the database too.

use std::fs::File;
use std::io::{self, SeekFrom, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use skillwire_common::threads::blocking;
use tokio::io::{AsyncReadExt, AsyncSeekExt};

use crate::{FileError, FileRow, Files, draft};

const PART_BYTES: u64 = 512 << 10;

fn part_count(size: u64) -> u64 {
    size.div_ceil(PART_BYTES).max(1)
}

impl Files {
    /// Copies the bytes from this disk to the database. The first part goes last, and so marks a whole copy.
    pub(crate) async fn share(&self, hash: &str) -> Result<(), FileError> {
        if self.store.file_part(hash, 0).await?.is_some() {
            return Ok(());
        }
        let mut file = tokio::fs::File::open(draft::place(&self.folder(), hash)).await?;
        for part in (0..part_count(file.metadata().await?.len())).rev() {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(part * PART_BYTES)).await?;
            (&mut file).take(PART_BYTES).read_to_end(&mut bytes).await?;
            self.store.add_file_part(hash, part, BASE64_STANDARD.encode(bytes)).await?;
        }
        Ok(())
    }

    /// Copies the bytes from the database to this disk.
    pub(crate) async fn fetch(&self, file: &FileRow) -> Result<(), FileError> {
        let lost = || FileError::Lost(file.info.name.clone());
        let files = self.clone();
        let mut draft = blocking(move || files.draft()).await?;
        for part in 0..part_count(file.info.size) {
            let text = self.store.file_part(&file.hash, part).await?.ok_or_else(lost)?;
            let bytes = BASE64_STANDARD.decode(text).map_err(io::Error::other)?;
            draft = blocking(move || draft.write_all(&bytes).map(|()| draft)).await?;
        }
        if draft.hash() != file.hash {
            return Err(lost());
        }
        let _no_sweep = self.lock(File::lock_shared).await?;
        let folder = self.folder();
        Ok(blocking(move || draft::put_in_place(&folder, [draft])).await?)
    }
}
