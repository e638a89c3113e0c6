//! What is installed in an environment. Code controls the folder, so it is read through a handle that no link can
//! lead out of.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use cap_fs_ext::{MetadataExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions};
use skillwire_catalog::python_name;

use super::SkillEnvironment;
use super::launch::{NODE, NODE_MODULES, PYTHON};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// These run nothing, and cost a few looks at the disk.
impl SkillEnvironment<'_> {
    /// Whether the skill's commands find this program by its name.
    pub fn has_program(&self, name: &str) -> bool {
        let is_shim = matches!(name, "python" | "python3" | "pip" | "pip3") && self.python().is_some();
        is_shim || self.find_program(name).is_some()
    }

    pub fn python_version(&self) -> Option<String> {
        self.python()?.version()
    }

    /// Whether the skill's Python has this distribution, by the name that pip knows it under.
    pub fn has_python_package(&self, name: &str) -> bool {
        let Some(python) = self.python() else { return false };
        let own = open(&self.files()).map(|files| distributions(&files, &self.venv(&python)));
        let machine = python.package_folders().into_iter().filter_map(|folder| open(&folder));
        let machine = machine.flat_map(|folder| names(&folder, Path::new("."))).filter_map(distribution);
        let wanted = python_name(name);
        own.into_iter().flatten().chain(machine).any(|found| found == wanted)
    }

    /// Whether the skill's scripts can load this npm package.
    pub fn has_npm_package(&self, name: &str) -> bool {
        let manifest = Path::new(name).join("package.json");
        let has = |top: &Path, folder: &str| {
            open(top).is_some_and(|top| top.exists(Path::new(folder).join(&manifest)))
        };
        NODE_MODULES.iter().any(|folder| has(&self.files(), folder))
            || self.all.machine().node_modules.iter().any(|folder| has(folder, "."))
            || self.skill.and_then(|skill| skill.dir.as_ref()).is_some_and(|dir| has(dir, "node_modules"))
    }

    /// The program behind a name, if no shim stood before it.
    pub(super) fn find_program(&self, name: &str) -> Option<PathBuf> {
        if name.contains('/') {
            return None;
        }
        let files = open(&self.files());
        let is_installed =
            |file: &PathBuf| files.as_ref().is_some_and(|files| files.symlink_metadata(file).is_ok());
        let own = self.program_folders().into_iter().map(|folder| folder.join(name)).find(is_installed);
        own.map(|file| self.files().join(file)).or_else(|| self.all.machine().program(name))
    }
}

/// The size of its files. A file with several names counts once.
pub fn bytes(files: &Path) -> u64 {
    let Some(top) = open(files) else { return 0 };
    let (mut total, mut folders, mut counted) = (0, vec![PathBuf::from(".")], HashSet::new());
    while let Some(folder) = folders.pop() {
        for entry in top.read_dir(&folder).into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_dir() {
                folders.push(folder.join(entry.file_name()));
            } else if metadata.nlink() == 1 || counted.insert(metadata.ino()) {
                total = metadata.len().saturating_add(total);
            }
        }
    }
    total
}

/// Every Python package, and the npm packages that were asked for by name.
pub fn packages(files: &Path) -> Vec<String> {
    let Some(files) = open(files) else { return Vec::new() };
    let mut all = BTreeSet::new();
    for venv in names(&files, Path::new(PYTHON)) {
        all.extend(distributions(&files, &Path::new(PYTHON).join(venv)));
    }
    all.extend(dependencies(&files).unwrap_or_default());
    let [_, global] = NODE_MODULES.map(Path::new);
    for name in names(&files, global).into_iter().filter(|name| !name.starts_with('.')) {
        match name.starts_with('@') {
            true => {
                all.extend(names(&files, &global.join(&name)).iter().map(|inner| format!("{name}/{inner}")))
            }
            false => drop(all.insert(name)),
        }
    }
    all.into_iter().collect()
}

fn dependencies(files: &Dir) -> Option<Vec<String>> {
    let file =
        files.open_with(Path::new(NODE).join("package.json"), OpenOptions::new().read(true).nonblock(true));
    let mut json = Vec::new();
    file.ok()?.take(MAX_MANIFEST_BYTES).read_to_end(&mut json).ok()?;
    let manifest: serde_json::Value = serde_json::from_slice(&json).ok()?;
    let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|key| manifest[key].as_object());
    Some(lists.flat_map(|list| list.keys().cloned()).collect())
}

fn distributions(files: &Dir, venv: &Path) -> Vec<String> {
    let lib = venv.join("lib");
    let folders = names(files, &lib).into_iter().map(|version| lib.join(version).join("site-packages"));
    folders.flat_map(|folder| names(files, &folder)).filter_map(distribution).collect()
}

/// The package that a folder such as `Foo_Bar-1.0.dist-info` describes.
fn distribution(folder: String) -> Option<String> {
    let stem = folder.strip_suffix(".dist-info").or(folder.strip_suffix(".egg-info"))?;
    stem.split('-').next().map(python_name)
}

pub(super) fn open(folder: &Path) -> Option<Dir> {
    Dir::open_ambient_dir(folder, ambient_authority()).ok()
}

pub(super) fn names(top: &Dir, folder: &Path) -> Vec<String> {
    let entries = top.read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
