//! `skills.lock`: where each installed skill came from, and the hash of what was written. PVYai's file has
//! the same shape with fewer keys.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillwire_common::HomeLayout;

use super::InstallError;
use super::contents::Contents;
use super::source::{Location, is_url};
use crate::files::read_if_present;
use crate::load::names;
use crate::{RegistryError, real_path, write_atomically};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Locked {
    /// A git URL or an absolute path.
    pub source: String,
    /// The branch, tag or commit that was asked for, which an update follows.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The skill's folder or file inside the source.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Its name in the skills folder. PVYai has no such key, and its hash covers only the `SKILL.md`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installed_as: Option<String>,
    pub hash: String,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl Locked {
    pub(super) fn new(
        location: &Location,
        path: String,
        commit: Option<String>,
        name: String,
        hash: String,
    ) -> Self {
        let reference = match location {
            Location::Git { reference, .. } => reference.clone(),
            Location::Local(_) => None,
        };
        Self {
            source: location.address(),
            reference,
            path,
            commit,
            installed_as: Some(name),
            hash,
            ..Self::default()
        }
    }

    /// Where the newest version is.
    pub(super) fn location(&self) -> Location {
        if self.commit.is_some() || is_url(&self.source) {
            Location::Git { url: self.source.clone(), reference: self.reference.clone() }
        } else {
            Location::Local(self.source.clone().into())
        }
    }

    /// Where the version that was installed is.
    pub(super) fn pinned(&self) -> Location {
        match &self.commit {
            Some(commit) => Location::Git { url: self.source.clone(), reference: Some(commit.clone()) },
            None => self.location(),
        }
    }

    pub(super) fn matches(&self, contents: &Contents) -> bool {
        let hash = if self.installed_as.is_some() { Some(contents.hash()) } else { contents.manifest_hash() };
        hash.as_ref() == Some(&self.hash)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Integrity {
    Intact,
    Modified,
    Missing,
}

/// An entry of a lock file, compared with the disk.
#[derive(Debug, Serialize)]
pub struct Verified {
    pub id: String,
    pub status: Integrity,
    pub location: PathBuf,
    #[serde(flatten)]
    pub locked: Locked,
}

#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    /// Holds the skills that it lists.
    pub(super) folder: PathBuf,
    pub(super) entries: BTreeMap<String, Locked>,
}

impl Lock {
    pub fn of_home(home: &Path) -> Result<Self, InstallError> {
        Self::read(home.join(HomeLayout::INSTALLED_SKILLS), &home.join(HomeLayout::SKILLS))
    }

    /// PVYai keeps its lock file among the skills.
    pub fn in_root(root: &Path) -> Result<Self, InstallError> {
        Self::read(root.join(HomeLayout::INSTALLED_SKILLS), root)
    }

    fn read(path: PathBuf, folder: &Path) -> Result<Self, InstallError> {
        let damaged = |cause: String| InstallError::BadLock { path: path.clone(), cause };
        let bytes = if path.is_file() { read_if_present(&path)?.unwrap_or_default() } else { Vec::new() };
        let text = skillwire_catalog::decode(&bytes).map_err(|error| damaged(error.to_string()))?;
        let text = if text.trim().is_empty() { "{}" } else { &text };
        let entries: BTreeMap<String, Locked> =
            serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        // A lock file travels between people, and what it names gets written and deleted.
        if let Some(name) =
            entries.iter().map(|(id, locked)| name(id, locked)).find(|name| !is_plain_name(name))
        {
            return Err(damaged(format!("`{name}` is not a name that a skill can be installed under")));
        }
        Ok(Self { folder: real_path(folder), path, entries })
    }

    pub(super) fn write(&self) -> Result<(), RegistryError> {
        let write =
            || write_atomically(&self.path, (serde_json::to_string_pretty(&self.entries)? + "\n").as_bytes());
        write().map_err(RegistryError::writing(&self.path))
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The id of the entry that brought this file.
    pub fn owner(&self, file: &Path) -> Option<&str> {
        self.ids().find(|id| self.location(id).is_some_and(|location| file.starts_with(location)))
    }

    pub fn entry(&self, id: &str) -> Option<&Locked> {
        self.entries.get(id)
    }

    pub fn location(&self, id: &str) -> Option<PathBuf> {
        Some(self.folder.join(name(id, self.entries.get(id)?)))
    }

    pub fn verify(&self, id: &str) -> Result<Verified, InstallError> {
        let Some((locked, location)) = self.entries.get(id).zip(self.location(id)) else {
            return Err(InstallError::NotInstalled(id.to_owned()));
        };
        let status = match installed(&location) {
            Ok(None) => Integrity::Missing,
            Ok(Some(now)) if locked.matches(&now) && !now.has_strays() => Integrity::Intact,
            Ok(Some(_)) | Err(InstallError::TooLarge { .. }) => Integrity::Modified,
            Err(error) => return Err(error),
        };
        Ok(Verified { id: id.to_owned(), status, location, locked: locked.clone() })
    }
}

/// What is at a path, if anything.
pub(super) fn installed(path: &Path) -> Result<Option<Contents>, InstallError> {
    fs::metadata(path).is_ok().then(|| Contents::read(path)).transpose()
}

fn name<'a>(id: &'a str, locked: &'a Locked) -> &'a str {
    locked.installed_as.as_deref().unwrap_or(id)
}

/// Whether this names one entry of the skills folder, and one that a scan takes for a skill of its own.
pub(super) fn is_plain_name(name: &str) -> bool {
    Path::new(name)
        .file_name()
        .is_some_and(|only| only == name && !names::is_clutter(only) && !names::is_manifest(only))
}
