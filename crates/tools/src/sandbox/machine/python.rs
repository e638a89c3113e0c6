//! Which Python `python3` means in a workspace, and where it has its packages.

use std::path::{Path, PathBuf};

use super::super::interpreters::{Interpreters, Language};
use super::{children, in_user_folder, place, prefix};

/// Version managers read these in the working directory.
const VERSION_FILES: [&str; 3] = [".python-version", ".tool-versions", "mise.toml"];
const MAX_VERSION_FILE_BYTES: u64 = 16 << 10;

pub struct Python {
    /// As it is on the PATH. It may be a version manager's shim, or belong to a venv.
    pub program: PathBuf,
    /// The interpreter behind that, as far as the disk tells.
    real: PathBuf,
    /// What a shim goes by, when the disk does not tell.
    choice: String,
}

impl Python {
    pub fn find(interpreters: &Interpreters, workspace: &Path) -> Option<Self> {
        let program = interpreters.get(Language::Python)?.to_owned();
        let (mut real, mut choice) = (program.clone(), String::new());
        if let Some(root) = prefix(&program).filter(|root| program.starts_with(root.join("shims"))) {
            let local = VERSION_FILES.iter().find_map(|name| small_text(&workspace.join(name)));
            let chosen =
                std::env::var("PYENV_VERSION").ok().or(local).or_else(|| small_text(&root.join("version")));
            choice = chosen.unwrap_or_default();
            let version = choice.split([':', ' ', '\n', '\r']).next().unwrap_or_default();
            let installed =
                children(&root.join("versions")).into_iter().find(|folder| folder.ends_with(version));
            if let Some(folder) = installed.filter(|_| !version.is_empty()) {
                (real, choice) = (folder.join("bin/python3"), String::new());
            }
        }
        Some(Self { real: real.canonicalize().unwrap_or(real), program, choice })
    }

    /// Such as `3.12`, if the interpreter's file is named after it.
    pub fn version(&self) -> Option<String> {
        let version = self.real.file_name()?.to_str()?.strip_prefix("python")?;
        version.contains('.').then(|| version.to_owned())
    }

    /// A venv is tied to its Python, so each gets a folder of its own.
    pub fn key(&self) -> String {
        let identity = format!("{}\0{}\0{}", self.program.display(), self.real.display(), self.choice);
        format!("{:.8}", skillwire_catalog::hash(identity.as_bytes()))
    }

    /// Those of the system, of the user, and of the venv from which the server was started. Some may not exist.
    pub fn package_folders(&self) -> Vec<PathBuf> {
        let mut tops: Vec<PathBuf> =
            [&self.program, &self.real].into_iter().filter_map(|file| Some(prefix(file)?.into())).collect();
        tops.extend(self.real.starts_with("/usr/bin").then(|| "/usr/local".into()));
        tops.extend(python_user_base());
        // The file is named as its folders are, such as `python3.12`. Debian also has a plain `python3`.
        let versions = [self.real.file_name().unwrap_or_default(), "python3".as_ref()];
        let libraries = tops.iter().flat_map(|top| ["lib", "lib64"].map(|lib| top.join(lib)));
        let folders = libraries.flat_map(|lib| versions.map(|version| lib.join(version)));
        folders.flat_map(|folder| ["site-packages", "dist-packages"].map(|name| folder.join(name))).collect()
    }
}

/// Where `pip install --user` puts packages outside the sandbox.
pub fn python_user_base() -> Option<PathBuf> {
    place("PYTHONUSERBASE", || in_user_folder(".local"))
}

pub fn pyenv_root() -> Option<PathBuf> {
    place("PYENV_ROOT", || in_user_folder(".pyenv"))
}

/// Code may have put anything there.
fn small_text(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_VERSION_FILE_BYTES)?;
    std::fs::read_to_string(file).ok()
}
