//! Writing a backup.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use skillwire_common::HomeLayout;
use tar::{EntryType, Header};
use tempfile::{NamedTempFile, SpooledTempFile};

use super::{DATABASE, FILES, FORMAT, MANIFEST, Manifest};
use crate::terminal;
use skillwire_app::home_swap::stays;
use skillwire_app::{Environment, Flags};

const HELD_IN_MEMORY: usize = 8 << 20;
/// These are of no use as links, and must be there for a home to start.
const FOLLOWED: &[&str] = &[HomeLayout::CONFIG, HomeLayout::TOKEN];

#[derive(clap::Args)]
pub struct Args {
    /// The file to write, such as skillwire.tar.gz
    file: PathBuf,
}

pub async fn execute(flags: &Flags, Args { file }: Args) -> Result<ExitCode> {
    // Opening would make one, and a mistyped path would give an empty backup every night.
    let home = Environment::locate_home(flags)?;
    skillwire_app::home_swap::settle(&home).context("cannot finish restoring the home")?;
    ensure!(super::is_home(&home), "there is no Skillwire home at {}", home.display());
    let environment = Environment::open(flags)?;
    let file = skillwire_registry::real_path(&file);
    ensure!(!file.exists(), "{} exists. Name a new file", file.display());
    ensure!(
        !file.starts_with(&environment.workspace) && !file.starts_with(&environment.home),
        "a backup holds your token and keys. Write it outside the home and the workspace"
    );
    let written = write(&environment.home, environment.config.database_url.as_deref(), &file).await;
    let links = written.with_context(|| format!("cannot write {}", file.display()))?;
    for link in links {
        terminal::print(&format!("{} is saved as a link, without what it points to\n", link.display()));
    }
    if !environment.workspace.starts_with(&environment.home) {
        let workspace = environment.workspace.display();
        terminal::print(&format!("The workspace {workspace} is outside the home, and is not saved\n"));
    }
    let configured = environment.config.skills_dirs().iter();
    for folder in
        configured.chain(&environment.skills_dirs).filter(|folder| !folder.starts_with(&environment.home))
    {
        terminal::print(&format!(
            "The skills folder {} is outside the home, and is not saved\n",
            folder.display()
        ));
    }
    terminal::print(&format!("Backed up {} to {}\n", environment.home.display(), file.display()));
    Ok(ExitCode::SUCCESS)
}

/// Gives the links at the top of the home. The file is private, and appears whole or not at all.
pub(super) async fn write(home: &Path, database_url: Option<&str>, file: &Path) -> Result<Vec<PathBuf>> {
    let folder = file.parent().unwrap_or(file);
    // A restore writes its backup into the home, where the prefix keeps the draft from being saved into itself.
    let draft = NamedTempFile::with_prefix_in(HomeLayout::RESTORE_PREFIX, folder)?;
    let tar = tar::Builder::new(GzEncoder::new(BufWriter::new(draft.reopen()?), Compression::fast()));
    let mut archive = Archive { tar, folder };

    let version = env!("CARGO_PKG_VERSION").into();
    let mut manifest = archive.spool();
    serde_json::to_writer(
        &mut manifest,
        &Manifest { format: FORMAT, version, home: home.display().to_string() },
    )?;
    archive.add(private_file(), MANIFEST.as_ref(), manifest)?;

    let mut database = BufWriter::new(archive.spool());
    skillwire_store::dump(&home.join(HomeLayout::DATABASE), database_url, &mut database).await?;
    archive.add(private_file(), DATABASE.as_ref(), database.into_inner()?)?;

    let mut links = Vec::new();
    let is_saved = |entry: &walkdir::DirEntry| {
        let is_left_out =
            entry.depth() == 1 && (stays(entry.file_name()) || entry.file_name() == HomeLayout::DATABASE);
        !is_left_out && entry.path() != home.join(HomeLayout::FILE_DRAFTS)
    };
    for entry in walkdir::WalkDir::new(home).sort_by_file_name().into_iter().filter_entry(is_saved) {
        let added = entry.map_err(io::Error::from).and_then(|entry| {
            let follow = entry.depth() == 1 && FOLLOWED.iter().any(|name| entry.file_name() == *name);
            if entry.depth() == 1 && entry.path_is_symlink() && !follow {
                links.push(entry.path().to_owned());
            }
            let name = Path::new(FILES).join(entry.path().strip_prefix(home).map_err(io::Error::other)?);
            let added = archive.add_from_disk(entry.path(), &name, follow);
            added
                .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", entry.path().display())))
        });
        // The server goes on working, and may have deleted it since it was listed.
        added.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    }
    archive.tar.into_inner()?.finish()?.flush()?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(file)?;
    Ok(links)
}

fn private_file() -> Header {
    let mut header = Header::new_gnu();
    header.set_mode(0o600);
    header.set_mtime(skillwire_store::now() / 1000);
    header
}

struct Archive<'a, W: Write> {
    tar: tar::Builder<W>,
    folder: &'a Path,
}

impl<W: Write> Archive<'_, W> {
    /// A tar states each size before the content, so content that may still change is first copied here.
    fn spool(&self) -> SpooledTempFile {
        tempfile::spooled_tempfile_in(HELD_IN_MEMORY, self.folder)
    }

    fn add(&mut self, mut header: Header, name: &Path, mut content: SpooledTempFile) -> io::Result<()> {
        header.set_size(content.stream_position()?);
        content.rewind()?;
        self.tar.append_data(&mut header, name, content)
    }

    /// Sockets, pipes and devices are left out.
    fn add_from_disk(&mut self, path: &Path, name: &Path, follow: bool) -> io::Result<()> {
        let metadata = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) }?;
        let mut header = Header::new_gnu();
        let mut content = self.spool();
        header.set_metadata(&metadata);
        // Whose files they were means nothing on another machine.
        header.set_uid(0);
        header.set_gid(0);
        match header.entry_type() {
            EntryType::Symlink => self.tar.append_link(&mut header, name, fs::read_link(path)?),
            EntryType::Directory => self.add(header, name, content),
            EntryType::Regular => {
                io::copy(&mut File::open(path)?, &mut content)?;
                self.add(header, name, content)
            }
            _ => Ok(()),
        }
    }
}
