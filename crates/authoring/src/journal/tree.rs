//! A snapshot of what is at a path: a file, a link, or a folder with everything in it.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillwire_catalog::{MAX_FILE_BYTES, SkillFile};
use skillwire_registry::install::{delete, swap_in};
use skillwire_registry::{read_bounded, write_atomically};

use super::aside;
use crate::{AuthoringError, Result, is_absent};

/// A larger tree does not go into the database.
const MAX_BYTES: u64 = 32 << 20;
const MAX_NODES: usize = 5_000;

/// Files' bytes, by hash.
pub type Blobs = HashMap<String, Vec<u8>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Node {
    File {
        hash: String,
        mode: Option<u32>,
    },
    Link(String),
    Folder,
    /// The top of a tree that is too large for the database, or holds what a node cannot describe. Of its files,
    /// the tree has only the `SKILL.md`.
    NotKept,
    /// The same, with a copy of the whole at this path.
    SetAside(PathBuf),
}

/// By path from its top, which is the empty one. With no nodes, nothing is there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tree(BTreeMap<String, Node>);

impl Tree {
    /// Follows no link, and puts the files' bytes among `blobs`.
    pub fn read(top: &Path, blobs: &mut Blobs) -> Result<Self> {
        let mut tree = Self::default();
        let mut own = Blobs::new();
        let mut bytes = 0;
        let mut queue = vec![String::new()];
        while let Some(name) = queue.pop() {
            let path = join(top, &name);
            let metadata = match fs::symlink_metadata(&path) {
                Err(error) if is_absent(&error) => continue,
                metadata => metadata.map_err(AuthoringError::at(&path))?,
            };
            bytes += if metadata.is_file() { metadata.len() } else { 0 };
            if bytes > MAX_BYTES || tree.0.len() + queue.len() >= MAX_NODES {
                return Ok(Self::read_large(top, blobs));
            }
            match read_node(&path, &name, &metadata, &mut queue, &mut own)
                .map_err(AuthoringError::at(&path))?
            {
                Some(node) => tree.0.insert(name, node),
                None => return Ok(Self::read_large(top, blobs)),
            };
        }
        blobs.extend(own);
        Ok(tree)
    }

    fn read_large(top: &Path, blobs: &mut Blobs) -> Self {
        let entries = fs::read_dir(top).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let manifest = names.filter(|name| is_manifest(name)).min();
        let bytes = manifest.as_ref().and_then(|name| read_bounded(&top.join(name)).ok());
        Self::large(manifest.zip(bytes).filter(|(_, bytes)| bytes.len() as u64 <= MAX_FILE_BYTES), blobs)
    }

    fn large(manifest: Option<(String, Vec<u8>)>, blobs: &mut Blobs) -> Self {
        let manifest =
            manifest.map(|(name, bytes)| (name, Node::File { hash: keep(bytes, blobs), mode: None }));
        Self([(String::new(), Node::NotKept)].into_iter().chain(manifest).collect())
    }

    /// Files by name, each with whether it is executable.
    pub fn of<'a>(files: impl Iterator<Item = (&'a str, &'a [u8], bool)>, blobs: &mut Blobs) -> Self {
        let mut tree = Self::default();
        let mut own = Blobs::new();
        let mut total = 0;
        let files: Vec<_> = files.collect();
        for &(name, bytes, executable) in &files {
            total += bytes.len() as u64;
            if total > MAX_BYTES || tree.0.len() >= MAX_NODES {
                let manifest = files.iter().find(|(name, ..)| is_manifest(name));
                return Self::large(
                    manifest.map(|(name, bytes, _)| (name.to_string(), bytes.to_vec())),
                    blobs,
                );
            }
            let hash = keep(bytes.to_vec(), &mut own);
            tree.0.insert(name.to_owned(), Node::File { hash, mode: executable.then_some(0o755) });
            let parents =
                name.match_indices('/').map(|(end, _)| &name[..end]).chain((!name.is_empty()).then_some(""));
            tree.0.extend(parents.map(|parent| (parent.to_owned(), Node::Folder)));
        }
        blobs.extend(own);
        tree
    }

    /// One file whose bytes are stored already, or nothing.
    pub fn of_hash(hash: Option<String>) -> Self {
        Self(hash.map(|hash| (String::new(), Node::File { hash, mode: None })).into_iter().collect())
    }

    /// The same tree with other bytes in one file. `None` if it has no such file, or is large.
    pub fn with_file(&self, name: &str, bytes: Vec<u8>, blobs: &mut Blobs) -> Option<Self> {
        let mut tree = Some(self).filter(|tree| !tree.is_large())?.clone();
        let Node::File { hash, .. } = tree.0.get_mut(name)? else { return None };
        *hash = keep(bytes, blobs);
        Some(tree)
    }

    pub fn is_absent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_kept(&self) -> bool {
        self.0.get("") != Some(&Node::NotKept)
    }

    pub fn is_large(&self) -> bool {
        matches!(self.0.get(""), Some(Node::NotKept | Node::SetAside(_)))
    }

    pub(super) fn set_aside_at(&mut self, path: PathBuf) {
        self.0.insert(String::new(), Node::SetAside(path));
    }

    /// Where the copy of a large tree is.
    pub fn aside(&self) -> Option<&Path> {
        match self.0.get("")? {
            Node::SetAside(path) => Some(path),
            _ => None,
        }
    }

    /// Permissions do not count, and large trees are compared only by their `SKILL.md`.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(own, other)| match (own.1, other.1) {
                _ if own.0 != other.0 => false,
                (Node::File { hash: own, .. }, Node::File { hash: other, .. }) => own == other,
                (Node::NotKept | Node::SetAside(_), Node::NotKept | Node::SetAside(_)) => true,
                (own, other) => own == other,
            })
    }

    /// Each file's name and hash.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.hash(name)?)))
    }

    pub fn hash(&self, name: &str) -> Option<&str> {
        match self.0.get(name)? {
            Node::File { hash, .. } => Some(hash),
            _ => None,
        }
    }

    /// Replaces whatever is at `top`, in one step.
    pub fn put(&self, top: &Path, blobs: &Blobs) -> Result<()> {
        let is_file = fs::symlink_metadata(top).is_ok_and(|metadata| metadata.is_file());
        let written = match self.hash("") {
            _ if self.is_absent() => return Ok(delete(top)?),
            Some(hash) if is_file => blob(blobs, hash).and_then(|bytes| write_atomically(top, bytes)),
            _ => swap_in(top, top, |aside| self.write(aside, blobs)),
        };
        written.map_err(AuthoringError::at(top))
    }

    /// A folder sorts before what is in it.
    fn write(&self, top: &Path, blobs: &Blobs) -> io::Result<()> {
        for (name, node) in &self.0 {
            let path = join(top, name);
            match node {
                Node::Folder => fs::create_dir(path)?,
                Node::File { hash, mode } => {
                    let mut file = File::create_new(path)?;
                    mode.iter().try_for_each(|mode| platform::set_mode(&file, *mode))?;
                    file.write_all(blob(blobs, hash)?)?;
                    file.sync_all()?;
                }
                Node::Link(target) => platform::link(target.as_ref(), &path)?,
                Node::SetAside(kept) => return aside::copy_back(kept, top),
                Node::NotKept => return Err(io::Error::other("this version is not in the history")),
            }
        }
        Ok(())
    }
}

fn is_manifest(name: &str) -> bool {
    !name.contains('/') && SkillFile::of(Path::new(name)) == Some(SkillFile::Directory)
}

/// `None` for anything that a node cannot represent.
fn read_node(
    path: &Path,
    name: &str,
    metadata: &fs::Metadata,
    queue: &mut Vec<String>,
    blobs: &mut Blobs,
) -> io::Result<Option<Node>> {
    Ok(if metadata.is_file() {
        Some(Node::File { hash: keep(fs::read(path)?, blobs), mode: platform::mode(metadata) })
    } else if metadata.is_symlink() {
        fs::read_link(path)?.to_str().map(|target| Node::Link(target.to_owned()))
    } else if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            let Ok(child) = entry?.file_name().into_string() else { return Ok(None) };
            queue.push(if name.is_empty() { child } else { format!("{name}/{child}") });
        }
        Some(Node::Folder)
    } else {
        None
    })
}

pub fn join(top: &Path, name: &str) -> PathBuf {
    if name.is_empty() { top.to_owned() } else { top.join(name) }
}

/// Gives the hash.
pub fn keep(bytes: Vec<u8>, blobs: &mut Blobs) -> String {
    let hash = skillwire_catalog::hash(&bytes);
    blobs.insert(hash.clone(), bytes);
    hash
}

fn blob<'b>(blobs: &'b Blobs, hash: &str) -> io::Result<&'b [u8]> {
    blobs.get(hash).map(Vec::as_slice).ok_or_else(|| io::Error::other("its bytes are not in the history"))
}

#[cfg(unix)]
pub(super) mod platform {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    pub fn mode(metadata: &fs::Metadata) -> Option<u32> {
        Some(metadata.permissions().mode() & 0o777)
    }

    pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
        file.set_permissions(fs::Permissions::from_mode(mode))
    }

    pub fn link(target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }
}

#[cfg(not(unix))]
pub(super) mod platform {
    use super::*;

    pub fn mode(_: &fs::Metadata) -> Option<u32> {
        None
    }

    pub fn set_mode(_: &File, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn link(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::Error::other("links cannot be restored on this system"))
    }
}
