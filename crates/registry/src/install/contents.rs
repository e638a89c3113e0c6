//! All the files of one skill, in memory, so that what is shown, hashed and written is the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use sha2::{Digest, Sha256};
use similar::TextDiff;

use super::InstallError;
use crate::load::names;
use crate::{RegistryError, real_path};

const MAX_FILES: usize = 10_000;
const MAX_MEBIBYTES: u64 = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: &'static str,
}

const CLUTTER: &str = "a cache or a dependency folder";

#[derive(Debug)]
struct Item {
    bytes: Vec<u8>,
    executable: bool,
}

#[derive(Debug, Default)]
pub(super) struct Contents {
    /// By path, with `/` between the parts. A skill that is one file has the empty path.
    files: BTreeMap<String, Item>,
    pub left_out: Vec<LeftOut>,
    bytes: u64,
    entries: usize,
}

impl Contents {
    /// Reads a folder or one file. A link that stays inside becomes a copy, and any other is left out.
    pub fn read(top: &Path) -> Result<Self, InstallError> {
        let top = real_path(top);
        let mut contents = Self::default();
        let mut queue = vec![(String::new(), top.clone())];
        while let Some((name, place)) = queue.pop() {
            if let Some(reason) = contents.take(&name, &place, &top, &mut queue)? {
                contents.left_out.push(LeftOut { path: name, reason });
            }
        }
        contents.left_out.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(contents)
    }

    /// Gives the reason when the entry is left out.
    fn take(
        &mut self,
        name: &str,
        place: &Path,
        top: &Path,
        queue: &mut Vec<(String, PathBuf)>,
    ) -> Result<Option<&'static str>, InstallError> {
        let path = if place.is_symlink() { real_path(place) } else { place.to_owned() };
        let Ok(inside) = path.strip_prefix(top) else {
            return Ok(Some("a link that leads out of the skill"));
        };
        if inside == Path::new(".git") {
            return Ok(Some("git's own data"));
        }
        if inside.iter().any(names::is_clutter) {
            return Ok(Some(CLUTTER));
        }
        if path != place && (!path.exists() || place.starts_with(&path)) {
            return Ok(Some("a link that leads nowhere"));
        }
        let metadata = fs::metadata(&path).map_err(RegistryError::reading(&path))?;
        self.entries += 1;
        self.bytes += if metadata.is_file() { metadata.len() } else { 0 };
        if self.entries + queue.len() > MAX_FILES || self.bytes > MAX_MEBIBYTES << 20 {
            return Err(InstallError::TooLarge {
                path: top.to_owned(),
                files: MAX_FILES,
                mebibytes: MAX_MEBIBYTES,
            });
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(&path).map_err(RegistryError::reading(&path))? {
                let entry = entry.map_err(RegistryError::reading(&path))?;
                let child = format!("{name}/{}", entry.file_name().to_string_lossy());
                queue.push((child.trim_start_matches('/').to_owned(), entry.path()));
            }
        } else if metadata.is_file() {
            #[cfg(unix)]
            let executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0;
            #[cfg(not(unix))]
            let executable = false;
            let bytes = fs::read(&path).map_err(RegistryError::reading(&path))?;
            self.files.insert(name.to_owned(), Item { bytes, executable });
        } else {
            return Ok(Some("not a regular file"));
        }
        Ok(None)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8], bool)> {
        self.files.iter().map(|(name, item)| (&**name, &*item.bytes, item.executable))
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    /// Covers every path and every byte. Lengths keep one file's end from passing as the next one's name.
    pub fn hash(&self) -> String {
        let mut hasher = Sha256::new();
        for (name, item) in &self.files {
            hasher.update(format!("{name}\0{}\0", item.bytes.len()));
            hasher.update(&item.bytes);
        }
        format!("sha256:{}", hex::encode(hasher.finalize()))
    }

    /// What PVYai records: the hash of the `SKILL.md` alone.
    pub fn manifest_hash(&self) -> Option<String> {
        let (_, item) =
            self.files.iter().find(|(name, _)| !name.contains('/') && names::is_manifest(name.as_ref()))?;
        Some(format!("sha256:{}", skillwire_catalog::hash(&item.bytes)))
    }

    /// Whether it holds something that an install never writes and that running the skill does not make.
    pub fn has_strays(&self) -> bool {
        self.left_out.iter().any(|left_out| left_out.reason != CLUTTER)
    }

    /// Writes to a path that does not exist yet.
    pub fn write(&self, top: &Path) -> io::Result<()> {
        for (name, item) in &self.files {
            let path = if name.is_empty() { top.to_owned() } else { top.join(name) };
            fs::create_dir_all(path.parent().unwrap_or(top))?;
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(
                &mut options,
                if item.executable { 0o777 } else { 0o666 },
            );
            let mut file = options.write(true).create_new(true).open(&path)?;
            file.write_all(&item.bytes)?;
            file.sync_all()?;
        }
        Ok(())
    }

    /// A unified diff from `self` to `new`, with `top` before each path.
    pub fn diff(&self, new: &Self, top: &str) -> String {
        let mut diff = String::new();
        for name in self.files.keys().chain(new.files.keys()).collect::<BTreeSet<_>>() {
            let [before, after] =
                [self, new].map(|contents| contents.files.get(name).map(|item| &item.bytes[..]));
            let label = format!("{top}/{name}");
            let label = label.trim_end_matches('/');
            diff += &file_diff(label, before, label, after);
        }
        diff
    }
}

/// A unified diff of one file, which is empty if nothing differs. `None` stands for no file.
pub fn file_diff(from: &str, before: Option<&[u8]>, to: &str, after: Option<&[u8]>) -> String {
    if before == after {
        return String::new();
    }
    let label = |side: &str, name: &str, bytes: Option<&[u8]>| {
        bytes.map_or("/dev/null".into(), |_| format!("{side}/{name}"))
    };
    let (from, to): (String, String) = (label("a", from, before), label("b", to, after));
    match [before, after].map(|bytes| skillwire_catalog::decode(bytes.unwrap_or_default())) {
        [Ok(before), Ok(after)] if before != after => {
            let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&before, &after);
            lines.unified_diff().header(&from, &to).to_string()
        }
        _ => format!("Files {from} and {to} differ\n"),
    }
}
