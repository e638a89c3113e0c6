//! A run's files: storing those that tools return, and the paths at which tools find them.

use std::io::{self, Write};

use skillwire_common::threads::blocking;
use skillwire_files::{FileError, FileUse};
use skillwire_protocol::{ContentPart, FileInfo, InlineFile};
use skillwire_tools::{Grant, ToolOutput};

use super::RunContext;

impl RunContext {
    pub fn open_attachments(&self, grant: &mut Grant) {
        if !grant.specs().is_empty() {
            grant.open_attachments(self.resources.files.attachments_of(&self.info.conversation));
        }
    }

    /// Where tools read the file: in the workspace if a run wrote it there, and else among the attachments.
    pub async fn path_of(&self, file: &FileInfo) -> Result<String, FileError> {
        if let Some(path) = &file.path {
            return Ok(path.clone());
        }
        let files = &self.resources.files;
        Ok(files.lay_out(&self.info.conversation, &files.get(&file.id).await?).await?.display().to_string())
    }

    /// Moves the files of a result into the store. If that fails, so does the call.
    pub async fn keep_files(&self, output: &mut ToolOutput) -> Vec<FileInfo> {
        let files = output.content.take_files();
        if files.is_empty() {
            return Vec::new();
        }
        Box::pin(self.store_files(files)).await.unwrap_or_else(|error| {
            let cause = format!("The call was made, but the files in its result were not kept: {error}.");
            output.content.0.push(ContentPart::Text(cause));
            output.ok = false;
            output.in_doubt = true;
            Vec::new()
        })
    }

    async fn store_files(&self, inline: Vec<InlineFile>) -> Result<Vec<FileInfo>, FileError> {
        let limit = self.snapshot.settings().limits.file_bytes;
        if let Some(file) = inline.iter().find(|file| file.bytes.len() as u64 > limit) {
            return Err(FileError::TooLarge { name: file.name.clone(), limit });
        }
        let files = self.resources.files.clone();
        let draft = move |file: InlineFile| {
            let mut draft = files.draft()?;
            draft.write_all(&file.bytes).map(|()| (file.name, draft))
        };
        let drafts = blocking(move || inline.into_iter().map(draft).collect::<io::Result<_>>()).await?;
        let user = FileUse { run: &self.info.id, conversation: &self.info.conversation };
        self.resources.files.keep(drafts, &self.info.started_by, Some(user)).await
    }
}

/// Each file once, in order. Of two versions of one path, the newer stays.
pub(crate) fn merge_files<'a>(files: impl IntoIterator<Item = &'a FileInfo>) -> Vec<FileInfo> {
    let mut merged = indexmap::IndexMap::new();
    for file in files {
        let kept: &mut &FileInfo = merged.entry(file.path.as_ref().ok_or(&file.id)).or_insert(file);
        // Ids sort by time.
        if kept.id < file.id {
            *kept = file;
        }
    }
    merged.into_values().cloned().collect()
}
