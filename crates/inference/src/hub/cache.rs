//! One model's place in the Hugging Face cache, in the layout that its own tools use.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

/// `blobs/ETAG` holds each file's content, `snapshots/COMMIT/` links to it by name, and `refs/main` names the
/// current commit.
pub(super) struct Cached {
    folder: PathBuf,
    locks: PathBuf,
}

impl Cached {
    pub fn new(cache: &Path, model: &str) -> Self {
        let name = format!("models--{}", model.replace('/', "--"));
        Self { folder: cache.join(&name), locks: cache.join(".locks").join(name) }
    }

    /// The current commit's folder, if it has all these files.
    pub fn snapshot(&self, files: &[String]) -> Option<PathBuf> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?;
        let folder = self.folder.join("snapshots").join(commit.trim());
        files.iter().all(|file| folder.join(file).is_file()).then_some(folder)
    }

    pub fn blob(&self, etag: &str) -> PathBuf {
        self.folder.join("blobs").join(etag)
    }

    /// Whoever downloads a blob locks this file.
    pub fn lock_file(&self, etag: &str) -> io::Result<File> {
        File::create(with_folder(self.locks.join(format!("{etag}.lock")))?)
    }

    /// Where a blob is kept until it is whole.
    pub fn partial(&self, etag: &str) -> io::Result<PathBuf> {
        with_folder(self.blob(&format!("{etag}.incomplete")))
    }

    /// Puts a blob into a commit's folder, and makes that commit the current one.
    pub fn publish(&self, commit: &str, file: &str, etag: &str) -> io::Result<()> {
        let link = with_folder(self.folder.join("snapshots").join(commit).join(file))?;
        #[cfg(unix)]
        let linked = {
            let up = "../".repeat(Path::new(file).components().count() + 1);
            std::os::unix::fs::symlink(format!("{up}blobs/{etag}"), link)
        };
        #[cfg(not(unix))]
        let linked = fs::hard_link(self.blob(etag), link);
        linked.or_else(
            |error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) },
        )?;

        // By way of a rename, since another process may be reading it.
        let draft = with_folder(self.folder.join("refs").join(format!(".{:x}", rand::random::<u64>())))?;
        fs::write(&draft, commit)?;
        fs::rename(draft, self.folder.join("refs/main"))
    }
}

fn with_folder(path: PathBuf) -> io::Result<PathBuf> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
}
