//! Tells folders of installed packages and cached files, which programs can make again, from a user's own.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const NAMES: &[&str] = &["node_modules", "site-packages", "__pycache__", "_cacache", ".pnpm-store"];

const CACHE_TAG: &str = "CACHEDIR.TAG";
/// How such a tag begins, by the Cache Directory Tagging Specification.
const SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";

const ENVIRONMENT_TAG: &str = "pyvenv.cfg";
/// All that a virtual environment has at its top. `python -m venv .` also tags a folder that holds a user's work.
const ENVIRONMENT_PARTS: &[&str] = &[
    ENVIRONMENT_TAG,
    CACHE_TAG,
    ".gitignore",
    ".lock",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "scripts",
    "share",
];

pub fn has_package_name(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| NAMES.iter().any(|known| name == *known))
}

/// Whether a file in the folder marks it as one of packages. A tag of which `counts` denies is passed over.
pub fn is_tagged(folder: &Path, counts: impl Fn(&Path) -> bool) -> bool {
    let is_file = |tag: &Path| tag.symlink_metadata().is_ok_and(|found| found.is_file());
    let tag = folder.join(ENVIRONMENT_TAG);
    if is_file(&tag) {
        let is_part = |entry: std::fs::DirEntry| {
            ENVIRONMENT_PARTS.iter().any(|part| entry.file_name().eq_ignore_ascii_case(part))
        };
        return counts(&tag) && folder.read_dir().is_ok_and(|entries| entries.flatten().all(is_part));
    }
    let tag = folder.join(CACHE_TAG);
    let mut start = [0; SIGNATURE.len()];
    is_file(&tag)
        && counts(&tag)
        && File::open(&tag).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SIGNATURE
}

pub fn holds_packages(folder: &Path) -> bool {
    has_package_name(folder) || is_tagged(folder, |_| true)
}
