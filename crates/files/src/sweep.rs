//! Deleting the bytes that nothing refers to any more.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use skillwire_common::HomeLayout;
use skillwire_common::threads::blocking;

use crate::attached::HASH_DIGITS;
use crate::{FileError, Files, draft};

/// A draft that nothing has written to for this long was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

impl Files {
    /// Deletes what a conversation has left behind, once the store has deleted it.
    pub async fn forget(&self, conversation: &str) -> Result<(), FileError> {
        unless_gone(tokio::fs::remove_dir_all(self.attachments_of(conversation)).await)?;
        let _alone = self.lock(File::lock).await?;
        for hash in self.store.expire_files().await? {
            unless_gone(tokio::fs::remove_file(draft::place(&self.folder(), &hash)).await)?;
        }
        Ok(())
    }

    /// Brings the whole disk in line with the database, which retention, another server or a restore may have changed.
    pub async fn sweep(&self) -> Result<(), FileError> {
        if !tokio::fs::try_exists(self.folder()).await? {
            return Ok(self.store.expire_files().await.map(drop)?);
        }
        let alone = self.lock(File::lock).await?;
        self.store.expire_files().await?;
        let known = self.store.file_hashes().await?;
        let hashes: HashSet<String> = known.iter().map(|(hash, _)| hash.clone()).collect();
        let files = self.clone();
        blocking(move || files.delete_all_but(&hashes)).await?;
        drop(alone);
        // A home that has moved to PostgreSQL brings files that the other servers cannot reach yet.
        for (hash, _) in known.iter().filter(|(_, is_shared)| !is_shared && self.store.is_shared()) {
            if tokio::fs::try_exists(draft::place(&self.folder(), hash)).await? {
                self.share(hash).await?;
            }
        }
        Ok(())
    }

    fn delete_all_but(&self, hashes: &HashSet<String>) -> io::Result<()> {
        // The folders may have held something of the user's before they were given this job.
        let hex_name = |entry: &DirEntry, digits: usize| {
            let name = entry.file_name().into_string().ok()?;
            (name.len() == digits && name.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(name)
        };
        for stored in entries(&self.folder()).flat_map(|folder| entries(&folder.path())) {
            if hex_name(&stored, 64).is_some_and(|hash| !hashes.contains(&hash)) {
                unless_gone(fs::remove_file(stored.path()))?;
            }
        }
        let starts: HashSet<&str> = hashes.iter().map(|hash| &hash[..HASH_DIGITS]).collect();
        let conversations = entries(&self.home.join(HomeLayout::ATTACHMENTS));
        for conversation in conversations.filter(|entry| hex_name(entry, 16).is_some()) {
            for links in entries(&conversation.path()) {
                if hex_name(&links, HASH_DIGITS).is_some_and(|start| !starts.contains(start.as_str())) {
                    unless_gone(fs::remove_dir_all(links.path()))?;
                    let _others_may_be_left = fs::remove_dir(conversation.path());
                }
            }
        }
        for draft in entries(&self.drafts()) {
            let written = draft.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)) {
                unless_gone(fs::remove_file(draft.path()))?;
            }
        }
        Ok(())
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
