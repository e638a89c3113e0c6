//! Finds interpreters by looking at the disk. Nothing is run, so it costs the server's start next to nothing.

use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Bash,
}

impl Language {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "python" | "python3" | "py" => Some(Self::Python),
            "javascript" | "js" | "node" | "nodejs" => Some(Self::JavaScript),
            "bash" | "sh" | "shell" => Some(Self::Bash),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript => "javascript",
            Self::Bash => "bash",
        }
    }
}

pub struct Interpreters {
    /// The PATH that code gets.
    pub path: Vec<PathBuf>,
    found: Vec<(Language, PathBuf)>,
}

impl Interpreters {
    pub fn find() -> Self {
        let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        let manager = |variable: &str, folder: &str| {
            std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(folder)))
        };
        Self::search(
            std::env::split_paths(&path),
            manager("PYENV_ROOT", ".pyenv"),
            manager("NVM_DIR", ".nvm"),
        )
    }

    /// A service does not start from a login shell, so pyenv and nvm are often not on its PATH.
    fn search(path: impl Iterator<Item = PathBuf>, pyenv: Option<PathBuf>, nvm: Option<PathBuf>) -> Self {
        // A relative entry would let a file in the workspace pass for an allowed command.
        let mut this = Self { path: path.filter(|folder| folder.is_absolute()).collect(), found: Vec::new() };
        let wanted = [
            (Language::Python, "python3", pyenv.map(|root| root.join("versions"))),
            (Language::JavaScript, "node", nvm.map(|root| root.join("versions/node"))),
            (Language::Bash, "bash", None),
        ];
        for (language, program, versions) in wanted {
            let on_path = this.path.iter().map(|folder| folder.join(program)).find(|file| file.is_file());
            let file = on_path.or_else(|| {
                let folder = newest(&versions?, program)?;
                this.path.push(folder.clone());
                Some(folder.join(program))
            });
            this.found.extend(file.map(|file| (language, file)));
        }
        this
    }

    pub fn get(&self, language: Language) -> Option<&Path> {
        self.found.iter().find(|(known, _)| *known == language).map(|(_, file)| file.as_path())
    }

    pub fn names(&self) -> String {
        self.found.iter().map(|(language, _)| language.name()).collect::<Vec<_>>().join(", ")
    }

    /// What the interpreters need to read, wherever they are installed.
    pub fn installations(&self) -> Vec<PathBuf> {
        let files =
            self.found.iter().flat_map(|(_, file)| [Some(file.clone()), file.canonicalize().ok()]).flatten();
        let mut paths = Vec::new();
        for file in files {
            let Some((folder, prefix)) = file.parent().and_then(|folder| Some((folder, folder.parent()?)))
            else {
                continue;
            };
            if folder.ends_with("shims") {
                // A shim starts its version manager, which picks one of its installations.
                let parts =
                    ["shims", "bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d"];
                paths.extend(parts.map(|part| prefix.join(part)));
            } else if folder.ends_with("bin") {
                paths.extend(["bin", "lib", "lib64", "include", "pyvenv.cfg"].map(|part| prefix.join(part)));
            }
            paths.push(file);
        }
        paths
    }
}

/// The `bin` folder of the highest version that has the program.
fn newest(versions: &Path, program: &str) -> Option<PathBuf> {
    let numbers = |entry: &std::fs::DirEntry| -> Vec<u32> {
        entry
            .file_name()
            .to_string_lossy()
            .trim_start_matches('v')
            .split('.')
            .map_while(|part| part.parse().ok())
            .collect()
    };
    let installed =
        versions.read_dir().ok()?.flatten().filter(|entry| entry.path().join("bin").join(program).is_file());
    installed.max_by_key(numbers).map(|entry| entry.path().join("bin"))
}
