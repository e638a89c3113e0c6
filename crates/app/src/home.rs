//! The home folder, and the files in it that belong to the binary.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use skillwire_common::HomeLayout;

const FOLDERS: &[&str] = &[
    HomeLayout::SKILLS,
    HomeLayout::COMMANDS,
    HomeLayout::PIPELINES,
    HomeLayout::AGENTS,
    HomeLayout::WORKSPACE,
    HomeLayout::MEMORY,
    HomeLayout::DATABASE,
    HomeLayout::LOGS,
];
/// Longer than a server takes to finish its runs and stop.
pub const STOP_PATIENCE: Duration = Duration::from_secs(20);
const FIRST_CONFIG: &str =
    "# Skillwire's configuration. Every key is optional, and a save takes effect at once.\n";

pub fn default_location() -> Result<PathBuf> {
    let found = if cfg!(windows) {
        std::env::var_os("APPDATA").map(|folder| Path::new(&folder).join("skillwire"))
    } else {
        std::env::home_dir().map(|folder| folder.join(".skillwire"))
    };
    found.context("this user has no home folder. Pass --home, or set SKILLWIRE_HOME")
}

/// Makes whatever is missing.
pub fn create(home: &Path) -> io::Result<()> {
    FOLDERS.iter().try_for_each(|folder| create_folder(&home.join(folder)))?;
    create_private(&home.join(HomeLayout::CONFIG), FIRST_CONFIG)
}

/// The home holds keys and conversations, so only its owner may enter its folders.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Writes a file that only its owner can read, unless it exists. It appears whole or not at all.
pub fn create_private(path: &Path, content: &str) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content.as_bytes())?;
    match draft.persist_noclobber(path) {
        Err(error) if error.error.kind() != io::ErrorKind::AlreadyExists => Err(error.error),
        _ => Ok(()),
    }
}

/// `SKILLWIRE_TOKEN`, or else the token file, which is made on first use.
pub fn token(home: &Path) -> Result<String> {
    if let Some(token) = std::env::var("SKILLWIRE_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
        return Ok(token.trim().to_owned());
    }
    let path = home.join(HomeLayout::TOKEN);
    let bytes =
        create_private(&path, &skillwire_common::keys::random_secret()).and_then(|()| fs::read(&path));
    let token = skillwire_catalog::decode(&bytes.with_context(|| format!("cannot use {}", path.display()))?)?;
    anyhow::ensure!(!token.trim().is_empty(), "{} is empty. Delete it to get a new token", path.display());
    Ok(token.trim().to_owned())
}

/// The folders in which this user ran `skillwire init`. A folder's own files cannot make it a workspace.
pub fn workspaces(home: &Path) -> Vec<PathBuf> {
    fs::read(home.join(HomeLayout::KNOWN_WORKSPACES))
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default()
}

pub fn add_workspace(home: &Path, folder: &Path) -> Result<()> {
    let path = home.join(HomeLayout::KNOWN_WORKSPACES);
    let mut folders = workspaces(home);
    folders.retain(|known| known != folder);
    folders.push(folder.to_owned());
    skillwire_registry::write_atomically(&path, &serde_json::to_vec_pretty(&folders)?)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// How commands on this machine find the server that runs on a home.
#[derive(Serialize, Deserialize)]
pub struct Advert {
    pub url: String,
    pub overrides: crate::environment::Overrides,
}

/// While this lives, commands find the server that holds it.
pub struct Published {
    file: PathBuf,
    _lock: File,
}

impl Published {
    /// Keeps the lock, which tells a server that is starting to wait for this one's port.
    pub fn withdraw(&self) {
        let _gone_with_the_lock_at_the_latest = fs::remove_file(&self.file);
    }
}

impl Advert {
    /// `None` while another server has published its own. Commands use only one server on a home.
    pub fn publish(&self, home: &Path) -> io::Result<Option<Published>> {
        let lock = OpenOptions::new().create(true).append(true).open(home.join(HomeLayout::SERVER_LOCK))?;
        if lock.try_lock().is_err() {
            return Ok(None);
        }
        let file = home.join(HomeLayout::SERVER_ADDRESS);
        fs::write(&file, serde_json::to_vec(self)?)?;
        Ok(Some(Published { file, _lock: lock }))
    }

    /// Whether a server on the home has been told to stop, and is finishing its runs.
    pub fn is_withdrawn(home: &Path) -> bool {
        is_locked(home) && !home.join(HomeLayout::SERVER_ADDRESS).exists()
    }

    /// The lock proves that the server is alive. Its port could be anyone's by now, and must not get the token.
    pub fn find(home: &Path) -> Option<Self> {
        let json = is_locked(home).then(|| fs::read(home.join(HomeLayout::SERVER_ADDRESS)))?;
        serde_json::from_slice(&json.ok()?).ok()
    }
}

fn is_locked(home: &Path) -> bool {
    File::open(home.join(HomeLayout::SERVER_LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}
