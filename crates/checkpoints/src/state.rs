//! What is at a path at one time.

use std::time::UNIX_EPOCH;

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};
use skillwire_protocol::FileInfo;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum State {
    Absent,
    File(Box<FileState>),
    Folder(Traits),
    /// A folder of packages or cached files, which counts as one thing.
    Packages(Traits),
    Link {
        target: String,
    },
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileState {
    pub traits: Traits,
    pub size: u64,
    /// Of the content, if that was read.
    pub hash: Option<String>,
    pub copy: Option<FileInfo>,
    /// Why there is no copy.
    pub gap: Option<Gap>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    TooLarge,
    Unreadable,
    /// A command outside the sandbox changed it with no warning.
    Unwatched,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    pub mode: u32,
    /// The user and the group.
    pub owner: (u32, u32),
    /// In nanoseconds since 1970.
    pub modified: u64,
    pub identity: Identity,
}

/// The inode and its time of birth, which stay the same when a file is moved.
pub type Identity = (u64, u64);

impl Traits {
    pub fn of(metadata: &Metadata) -> Self {
        let nanoseconds = |time: std::io::Result<cap_std::time::SystemTime>| {
            let since = time.ok().and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok());
            since.map_or(0, |since| since.as_nanos() as u64)
        };
        #[cfg(unix)]
        let (mode, owner, inode) = {
            use cap_std::fs::MetadataExt;
            (metadata.mode() & 0o7777, (metadata.uid(), metadata.gid()), metadata.ino())
        };
        #[cfg(not(unix))]
        let (mode, owner, inode) = (0, (0, 0), 0);
        let identity = (inode, nanoseconds(metadata.created()));
        Self { mode, owner, modified: nanoseconds(metadata.modified()), identity }
    }
}

impl State {
    /// Whether a person would find no difference. Files whose content was not read go by their size and time.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(one), Self::File(other)) => {
                let has_same_content = match (&one.hash, &other.hash) {
                    (Some(one), Some(other)) => one == other,
                    _ => one.size == other.size && one.traits.modified == other.traits.modified,
                };
                has_same_content && one.traits.mode == other.traits.mode
            }
            (Self::Folder(one), Self::Folder(other)) => one.mode == other.mode,
            (Self::Link { target: one }, Self::Link { target: other }) => one == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::Packages(_))
    }

    pub fn is_packages(&self) -> bool {
        matches!(self, Self::Packages(_))
    }

    /// A folder as one of packages. Anything else stays what it is.
    pub fn into_packages(self) -> Self {
        if let Self::Folder(traits) = self { Self::Packages(traits) } else { self }
    }

    pub fn file(&self) -> Option<&FileState> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn copy(&self) -> Option<&FileInfo> {
        self.file()?.copy.as_ref()
    }

    pub fn traits(&self) -> Option<&Traits> {
        match self {
            Self::File(file) => Some(&file.traits),
            Self::Folder(traits) | Self::Packages(traits) => Some(traits),
            _ => None,
        }
    }

    pub fn identity(&self) -> Option<Identity> {
        self.traits().map(|traits| traits.identity)
    }
}
