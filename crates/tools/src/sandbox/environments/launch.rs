//! Points a program at its environment. `$HOME` is new for each call, so every tool is told by its own variables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use skillwire_sandbox::Lasting;

use super::super::machine::{Python, in_user_folder};
use super::{SUPPORT, SkillEnvironment, contents, shims};

/// A venv for each Python that the skill has run on.
pub const PYTHON: &str = "python";
/// The project that `npm install` uses where there is none.
pub const NODE: &str = "node";
/// What `npm install` puts there, and what `npm install -g` does.
pub const NODE_MODULES: [&str; 2] = ["node/node_modules", "lib/node_modules"];
pub const BROWSERS: &str = "browsers";

/// A variable, its folder in the environment, and where the tool looks in the user's folder without it.
const PLACES: &[(&str, &str, Option<&str>)] = &[
    ("XDG_CACHE_HOME", "cache", Some(".cache")),
    ("XDG_DATA_HOME", "share", Some(".local/share")),
    ("PIP_CACHE_DIR", "cache/pip", Some(".cache/pip")),
    ("PIPX_BIN_DIR", "bin", None),
    ("UV_CACHE_DIR", "cache/uv", Some(".cache/uv")),
    ("UV_TOOL_DIR", "share/uv/tools", Some(".local/share/uv/tools")),
    ("UV_TOOL_BIN_DIR", "bin", None),
    ("UV_PYTHON_INSTALL_DIR", "share/uv/python", Some(".local/share/uv/python")),
    ("UV_PYTHON_BIN_DIR", "bin", None),
    ("NPM_CONFIG_PREFIX", "", None),
    ("NPM_CONFIG_CACHE", "cache/npm", Some(".npm")),
    ("PNPM_HOME", "bin", None),
    ("BUN_INSTALL", "", Some(".bun")),
    ("CARGO_HOME", "cargo", Some(".cargo")),
    ("GOPATH", "go", Some("go")),
    ("GEM_HOME", "gems", Some(".gem")),
    ("PLAYWRIGHT_BROWSERS_PATH", BROWSERS, Some(".cache/ms-playwright")),
    ("PUPPETEER_CACHE_DIR", "cache/puppeteer", Some(".cache/puppeteer")),
];
const PROGRAM_FOLDERS: &[&str] = &["node/node_modules/.bin", "bin", "cargo/bin", "go/bin", "gems/bin"];
const FIXED: &[(&str, &str)] = &[
    // PEP 668 protects the system's packages, which code cannot write anyway.
    ("PIP_BREAK_SYSTEM_PACKAGES", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_ROOT_USER_ACTION", "ignore"),
    ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
    // No hard link leads out of an environment, and uv would warn of that at each install.
    ("UV_LINK_MODE", "copy"),
    // Python writes no bytecode in the sandbox, so without this it would compile a package at each import.
    ("UV_COMPILE_BYTECODE", "1"),
];

/// What one call gets of its environment.
pub struct Entered {
    pub lasting: Lasting,
    pub variables: BTreeMap<OsString, OsString>,
    /// They let `import` find its packages.
    pub node_options: OsString,
    /// The shim that stands for Python.
    pub python: PathBuf,
    /// Words to put before the program's own, when something must first be done inside the sandbox.
    pub prelude: Vec<OsString>,
}

/// Fills a new environment, before any code has had it.
pub fn lay_out(files: &Path) -> io::Result<()> {
    for folder in ["bin", "lib", "cargo", NODE, BROWSERS] {
        fs::create_dir_all(files.join(folder))?;
    }
    // Cargo takes a mirror from no variable.
    #[cfg(unix)]
    std::os::unix::fs::symlink(
        Path::new("../..").join(SUPPORT).join("cargo.toml"),
        files.join("cargo/config.toml"),
    )?;
    Ok(())
}

impl SkillEnvironment<'_> {
    /// `widened` is what `sandbox.read` and `sandbox.write` name.
    pub(in crate::sandbox) fn enter(&self, widened: &[PathBuf]) -> io::Result<Entered> {
        self.create()?;
        let (files, support, machine) = (self.files(), self.support(), self.all.machine());
        let python = self.python();
        shims::write(self, python.as_ref())?;

        let mut variables: BTreeMap<OsString, OsString> = machine.variables.clone();
        let mut set = |name: &str, value: OsString| variables.insert(name.into(), value);
        for (name, value) in FIXED {
            set(name, value.into());
        }
        for (name, folder, usual) in PLACES {
            let chosen = std::env::var_os(name).map(PathBuf::from);
            let users = usual.and_then(|usual| chosen.clone().or_else(|| in_user_folder(usual)));
            // A folder that the operator has opened is the one that they want used.
            match (users.is_some_and(|users| is_opened(&users, widened)), chosen) {
                (true, Some(chosen)) => set(name, chosen.into()),
                (true, None) => None,
                (false, _) => set(name, files.join(folder).components().as_path().into()),
            };
        }
        if let Some(python) = &python {
            // So `pip install --user` means the same as `pip install`.
            set("PYTHONUSERBASE", files.join(self.venv(python)).into());
        }
        let own_programs = self.program_folders().into_iter().map(|folder| files.join(folder));
        set(
            "PATH",
            joined([support.join(shims::FOLDER)].into_iter().chain(own_programs).chain(machine.path.clone())),
        );
        let own_modules = NODE_MODULES.map(|folder| files.join(folder));
        set("NODE_PATH", joined(own_modules.into_iter().chain(machine.node_modules.clone())));
        set("NPM_CONFIG_GLOBALCONFIG", support.join("npmrc").into());
        set("XDG_CONFIG_DIRS", joined([support.clone(), "/etc/xdg".into()]));
        set("SKILLWIRE_ENVIRONMENT", files.clone().into());

        let stand_ins = machine.settings.files.iter().flat_map(|file| {
            file.originals.iter().map(|original| (original.clone(), support.join(file.name)))
        });
        Ok(Entered {
            python: support.join(shims::FOLDER).join("python3"),
            node_options: format!(
                "--require {}",
                serde_json::json!(support.join(shims::IMPORTS).to_string_lossy())
            )
            .into(),
            prelude: self.link_browsers(),
            lasting: Lasting { stand_ins: stand_ins.collect(), folder: files, support },
            variables,
        })
    }

    /// Playwright has one folder for browsers. It must be writable for new ones, so it gets links to the user's.
    fn link_browsers(&self) -> Vec<OsString> {
        let Some(users) = &self.all.machine().browsers else { return Vec::new() };
        let list =
            |top: &Path, folder| contents::open(top).map(|top| contents::names(&top, Path::new(folder)));
        let linked = list(&self.files(), BROWSERS).unwrap_or_default();
        let mut missing = list(users, ".").into_iter().flatten();
        match missing.any(|name| name.contains('-') && !name.starts_with('.') && !linked.contains(&name)) {
            true => vec![self.support().join(shims::LINK_BROWSERS).into(), users.into()],
            false => Vec::new(),
        }
    }

    pub(super) fn python(&self) -> Option<Python> {
        Python::find(&self.all.interpreters, &self.all.workspace)
    }

    /// From the top of the environment, as are the folders below.
    pub(super) fn venv(&self, python: &Python) -> PathBuf {
        Path::new(PYTHON).join(python.key())
    }

    pub(super) fn program_folders(&self) -> Vec<PathBuf> {
        let venv = self.python().map(|python| self.venv(&python).join("bin"));
        venv.into_iter().chain(PROGRAM_FOLDERS.iter().map(PathBuf::from)).collect()
    }
}

/// Opening only a tool's programs, as with `~/.cargo/bin`, says nothing about where it keeps its packages.
fn is_opened(folder: &Path, widened: &[PathBuf]) -> bool {
    widened
        .iter()
        .any(|path| folder.starts_with(path) || (path.starts_with(folder) && !path.ends_with("bin")))
}

/// A folder with `:` in its name cannot be in such a list.
fn joined(folders: impl IntoIterator<Item = PathBuf>) -> OsString {
    let listable = folders.into_iter().filter(|folder| std::env::join_paths([folder]).is_ok());
    std::env::join_paths(listable).unwrap_or_default()
}
