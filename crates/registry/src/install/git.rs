//! A shallow checkout through the user's own git, so that their credentials and proxies work, in which
//! nothing from the repository runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::InstallError;
use super::source::Location;
use crate::{RegistryError, real_path};

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// Outranks the repository's `.gitattributes`: no filter program runs, and every system gets the same bytes.
const ATTRIBUTES: &str = "* -filter -text -ident -working-tree-encoding\n";

/// Inside a git hook these name another repository.
const INHERITED: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// A source's files on this machine.
pub(super) struct Checkout {
    pub folder: PathBuf,
    pub commit: Option<String>,
    _temporary: Option<TempDir>,
}

impl Checkout {
    pub fn of(location: &Location) -> Result<Self, InstallError> {
        let (url, reference) = match location {
            Location::Local(path) => {
                return Ok(Self { folder: real_path(path), commit: None, _temporary: None });
            }
            Location::Git { url, reference } => (url, reference.as_deref().unwrap_or("HEAD")),
        };
        if reference.is_empty() || reference.starts_with(['-', '+', '^']) || reference.contains([':', '*']) {
            return Err(InstallError::BadRef(reference.to_owned()));
        }
        let temporary = tempfile::tempdir().map_err(RegistryError::writing(&std::env::temp_dir()))?;
        // A skill with no name of its own is named after its folder.
        let folder = real_path(temporary.path()).join(repository_name(url));
        let info = folder.join(".git/info");
        fs::create_dir_all(&info)
            .and_then(|()| fs::write(info.join("attributes"), ATTRIBUTES))
            .map_err(RegistryError::writing(&info))?;

        let git = |arguments: &[&str]| run(&folder, arguments, url, &location.address());
        git(&["init", "--quiet", "--template="])?;
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let revision = match git(&[&fetch[..], &["--depth=1", "--", url, reference]].concat()) {
            Ok(_) => "FETCH_HEAD",
            // No server hands out a commit by a short hash, and some not by a full one.
            Err(_) if reference.len() >= 7 && reference.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                git(&[&fetch[..], &["--", url, "refs/heads/*:refs/all/*", "refs/tags/*:refs/tags/*"]]
                    .concat())?;
                reference
            }
            Err(error) => return Err(error),
        };
        git(&["checkout", "--quiet", "--detach", revision, "--"])?;
        let commit = Some(git(&["rev-parse", "HEAD"])?);
        Ok(Self { folder, commit, _temporary: Some(temporary) })
    }
}

fn repository_name(url: &str) -> &str {
    let last = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', '\\', ':'])
        .find(|part| !part.is_empty());
    last.filter(|name| !name.starts_with('.')).unwrap_or("repository")
}

fn run(folder: &Path, arguments: &[&str], url: &str, address: &str) -> Result<String, InstallError> {
    let mut command = Command::new("git");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
    command.current_dir(folder).stdin(Stdio::null());
    // Other transports, such as `ext`, run a program that the address names.
    command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_TERMINAL_PROMPT", "0");
    if matches!(url.parse(), Ok(url) if skillwire_common::http::is_local(&url)) {
        command.env("no_proxy", "*").env("NO_PROXY", "*");
    }
    for variable in INHERITED {
        command.env_remove(variable);
    }
    let output = command.output().map_err(InstallError::NoGit)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let message = String::from_utf8_lossy(&output.stderr).trim().replace(url, address);
    Err(InstallError::Git { address: address.to_owned(), message })
}
