//! Naming paths, and looking at them without following any link.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::io::{self, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, OpenOptions};

use crate::state::{FileState, Gap, State, Traits};

/// In a path's name, it comes before the two hexadecimal digits of a byte that is not UTF-8.
const ESCAPE: char = char::REPLACEMENT_CHARACTER;

/// The disk, as seen from a workspace. Paths are absolute and hold no links. Their names are text, and start from the
/// workspace where they lie inside it.
#[derive(Clone)]
pub struct Disk {
    pub(crate) workspace: PathBuf,
}

impl Disk {
    /// The workspace's path must hold no links.
    pub fn new(workspace: &Path) -> Self {
        Self { workspace: workspace.to_owned() }
    }

    pub(crate) fn name(&self, path: &Path) -> String {
        let name = as_text(path.strip_prefix(&self.workspace).unwrap_or(path).as_os_str());
        if name.is_empty() { ".".into() } else { name.replace(MAIN_SEPARATOR, "/") }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.workspace.join(from_text(name)).components().collect()
    }

    /// The folders above `path`, nearest first, without the workspace and those above that.
    pub(crate) fn folders_above<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        path.ancestors().skip(1).take_while(move |folder| !self.workspace.starts_with(folder))
    }

    /// The folder that holds `path`, and its name there. If anything but a folder is on the way, it is not found.
    pub(crate) fn parent<'a>(&self, path: &'a Path) -> io::Result<(Dir, &'a OsStr)> {
        let is_inside = path.starts_with(&self.workspace);
        let top = if is_inside { self.workspace.as_path() } else { path.ancestors().last().unwrap_or(path) };
        let mut folder = Dir::open_ambient_dir(top, ambient_authority())?;
        let mut parts = path.strip_prefix(top).map_err(io::Error::other)?.iter();
        let name = parts.next_back().unwrap_or(OsStr::new("."));
        for part in parts {
            folder = folder.open_dir_nofollow(part).map_err(|error| match folder.symlink_metadata(part) {
                Ok(found) if !found.is_dir() => ErrorKind::NotFound.into(),
                _ => error,
            })?;
        }
        Ok((folder, name))
    }

    /// What is at `path`. No content is read.
    pub(crate) fn look(&self, path: &Path) -> io::Result<State> {
        let found = self.parent(path).and_then(|(folder, name)| {
            let metadata = folder.symlink_metadata(name)?;
            let traits = Traits::of(&metadata);
            Ok(match metadata.file_type() {
                kind if kind.is_dir() => State::Folder(traits),
                kind if kind.is_symlink() => {
                    State::Link { target: as_text(folder.read_link_contents(name)?.as_os_str()) }
                }
                kind if kind.is_file() => {
                    let size = metadata.len();
                    State::File(FileState { traits, size, hash: None, copy: None, gap: None }.into())
                }
                _ => State::Special,
            })
        });
        match found {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
                Ok(State::Absent)
            }
            found => found,
        }
    }

    /// As [`Self::look`], with a file opened for copying. One that cannot be copied says why in its state.
    pub(crate) fn open(&self, path: &Path, most_bytes: u64) -> io::Result<(State, Option<File>)> {
        let mut state = self.look(path)?;
        let State::File(file) = &mut state else { return Ok((state, None)) };
        if file.size > most_bytes {
            file.gap = Some(Gap::TooLarge);
            return Ok((state, None));
        }
        let mut options = OpenOptions::new();
        // A named pipe that has just taken the file's place would otherwise wait for a writer.
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        match self.parent(path).and_then(|(folder, name)| folder.open_with(name, &options)) {
            Ok(content) => Ok((state, Some(content))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok((State::Absent, None)),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                file.gap = Some(Gap::Unreadable);
                Ok((state, None))
            }
            Err(error) => Err(error),
        }
    }
}

pub fn is_in_git(path: &Path) -> bool {
    path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}

/// No two names give the same text, so the escape itself is escaped too.
fn as_text(name: &OsStr) -> String {
    let escaped = |bytes: &[u8]| {
        bytes.iter().fold(String::new(), |mut text, byte| {
            let _ = write!(text, "{ESCAPE}{byte:02x}");
            text
        })
    };
    let mut text = String::new();
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        match chunk.valid() {
            valid if valid.contains(ESCAPE) => {
                text += &valid.replace(ESCAPE, &escaped(ESCAPE.to_string().as_bytes()));
            }
            valid => text += valid,
        }
        text += &escaped(chunk.invalid());
    }
    text
}

pub fn from_text(text: &str) -> OsString {
    let mut pieces = text.split(ESCAPE);
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).ok());
        bytes.extend(rest.bytes());
    }
    cfg_select! {
        unix => std::os::unix::ffi::OsStringExt::from_vec(bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned().into(),
    }
}
