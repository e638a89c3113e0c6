//! What sandboxed code gets of this machine: its installed software, certificate authorities and mirrors, and
//! none of its credentials. It is all found by looking at the disk.

mod certificates;
mod python;
mod settings;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use self::python::{Python, python_user_base};
use self::settings::Settings;
use super::interpreters::{Interpreters, Language};

/// The parts of an installation that hold no settings or data.
const INSTALLED: &[&str] = &["bin", "lib", "lib64", "libexec", "include", "share"];
/// How the folders begin that their makers' packages put in /opt, and which hold only the program.
const WHOLE_IN_OPT: &[&str] =
    &["/opt/google/chrome", "/opt/microsoft/msedge", "/opt/libreoffice", "/opt/calibre"];

pub struct Machine {
    /// The server's PATH, and then the usual places of toolchains, which a service's PATH lacks.
    pub path: Vec<PathBuf>,
    /// What code can read and run.
    pub software: Vec<PathBuf>,
    /// Where toolchains and mirrors are.
    pub variables: BTreeMap<OsString, OsString>,
    /// Where `npm install -g` has put packages outside the sandbox.
    pub node_modules: Vec<PathBuf>,
    /// Where Playwright keeps the user's browsers.
    pub browsers: Option<PathBuf>,
    pub settings: Settings,
}

impl Machine {
    pub fn find(interpreters: &Interpreters) -> Self {
        let settings = Settings::read();
        let mut machine = Self {
            path: interpreters.path.clone(),
            software: [interpreters.installations(), settings.readable.clone()].concat(),
            variables: settings.mirrors.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            node_modules: Vec::new(),
            browsers: place("PLAYWRIGHT_BROWSERS_PATH", || cache_home().map(|top| top.join("ms-playwright"))),
            settings,
        };
        machine.software.extend(machine.browsers.clone());
        machine.add_optional_software();
        machine.add_rust();
        machine.add_python();
        machine.add_node(interpreters);
        let go = machine.program("go").and_then(|go| Some(prefix(&go.canonicalize().ok()?)?.to_owned()));
        machine.software.extend(go.filter(|top| top.join("pkg/tool").is_dir()));
        machine
    }

    /// The first program of this name on the PATH.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        self.path.iter().map(|folder| folder.join(name)).find(|file| file.is_file())
    }

    fn add_to_path(&mut self, folder: PathBuf) {
        if !self.path.contains(&folder) {
            self.path.push(folder);
        }
    }

    /// Cargo's own folder stays closed, since it holds `credentials.toml`.
    fn add_rust(&mut self) {
        if let Some(programs) = cargo_home().map(|top| top.join("bin")).filter(|folder| folder.is_dir()) {
            self.software.push(programs.clone());
            self.add_to_path(programs);
        }
        if let Some(rustup) = place("RUSTUP_HOME", || in_user_folder(".rustup")).filter(|top| top.is_dir()) {
            self.software
                .extend(["toolchains", "settings.toml", "update-hashes"].map(|part| rustup.join(part)));
            self.variables.insert("RUSTUP_HOME".into(), rustup.into());
        }
    }

    /// A project's venv may rest on any Python that pyenv or uv has installed.
    fn add_python(&mut self) {
        self.software.extend(python::pyenv_root().map(|root| root.join("versions")));
        if let Some(managed) = place("UV_PYTHON_INSTALL_DIR", || Some(data_home()?.join("uv/python"))) {
            let versions = children(&managed).into_iter().map(|version| version.join("bin"));
            self.path.extend(versions.filter(|folder| folder.is_dir()));
            self.software.push(managed);
        }
        let user_packages = python_user_base().map(|base| children(&base.join("lib"))).unwrap_or_default();
        self.software.extend(user_packages.iter().map(|version| version.join("site-packages")));
        // The user's other scripts in this folder may hold keys.
        if let Some(folder) = in_user_folder(".local/bin").filter(|folder| folder.join("uv").is_file()) {
            self.add_to_path(folder);
        }
        let uv: Vec<PathBuf> = ["uv", "uvx"].iter().filter_map(|name| self.program(name)).collect();
        self.software.extend(uv);
    }

    fn add_node(&mut self, interpreters: &Interpreters) {
        let node = interpreters.get(Language::JavaScript).and_then(|node| node.canonicalize().ok());
        let prefixes = node.as_deref().and_then(prefix).map(Path::to_owned).into_iter();
        let prefixes =
            self.settings.npm_prefix.clone().into_iter().chain(prefixes).chain(["/usr/local".into()]);
        self.node_modules =
            prefixes.map(|top| top.join("lib/node_modules")).filter(|top| top.is_dir()).collect();
        self.node_modules.dedup();
        self.software.extend(self.node_modules.clone());
    }

    /// The programs in /opt or /usr/local that are on the PATH, or that a link on it leads to.
    fn add_optional_software(&mut self) {
        let is_optional = |path: &PathBuf| path.starts_with("/opt") || path.starts_with("/usr/local");
        let mut folders: Vec<PathBuf> =
            self.path.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        folders.sort();
        folders.dedup();
        let entries = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let linked = links.filter_map(|link| link.path().canonicalize().ok()).filter(|file| file.is_file());
        let programs: Vec<PathBuf> = linked.filter(is_optional).collect();

        let holders = programs.iter().filter_map(|program| Some(program.parent()?.to_owned()));
        for folder in holders.chain(folders).filter(|folder| is_optional(folder) && folder.ends_with("bin")) {
            self.software.extend(INSTALLED.iter().map(|part| folder.with_file_name(part)));
        }
        self.software.extend(programs);
        let optional =
            children(Path::new("/opt")).into_iter().flat_map(|top| [children(&top), vec![top]]).flatten();
        let is_whole =
            |path: &PathBuf| WHOLE_IN_OPT.iter().any(|start| path.to_string_lossy().starts_with(start));
        self.software.extend(optional.filter(is_whole));
        self.software.sort();
        self.software.dedup();
    }
}

pub fn in_user_folder(path: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(path)).filter(|path| path.is_absolute())
}

/// The absolute path in a variable, or else the usual one.
fn place(variable: &str, usual: impl FnOnce() -> Option<PathBuf>) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute()).or_else(usual)
}

fn cargo_home() -> Option<PathBuf> {
    place("CARGO_HOME", || in_user_folder(".cargo"))
}

fn cache_home() -> Option<PathBuf> {
    place("XDG_CACHE_HOME", || in_user_folder(".cache"))
}

fn data_home() -> Option<PathBuf> {
    place("XDG_DATA_HOME", || in_user_folder(".local/share"))
}

/// `/usr` for `/usr/bin/node`.
fn prefix(program: &Path) -> Option<&Path> {
    program.parent()?.parent()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
