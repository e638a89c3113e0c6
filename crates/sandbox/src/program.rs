//! The program to run, and its command. This is the same on every system.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::Policy;

pub struct Program {
    pub executable: OsString,
    pub arguments: Vec<OsString>,
    pub input: Option<File>,
    pub directory: PathBuf,
    pub scratch: Scratch,
}

impl Program {
    pub(crate) fn command(&mut self, policy: &Policy) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(&self.arguments).current_dir(&self.directory);
        command.stdin(self.input.take().map_or_else(Stdio::null, Stdio::from));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env_clear().env("HOME", &self.scratch.path).env("TMPDIR", &self.scratch.path);
        command.envs(&policy.variables);
        command
    }
}

/// The program's home and temporary folder, which it may always write. It is deleted once the program has ended.
pub struct Scratch {
    pub path: PathBuf,
    _deleted_on_drop: TempDir,
}

impl Scratch {
    /// Programs look for `~/.cargo` or `~/.gitconfig` in their home, so each of `linked` that is in the user's
    /// home gets a link at the same place in this one.
    pub fn new(mut linked: Vec<PathBuf>) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("skillwire-").tempdir()?;
        let scratch = Self { path: folder.path().canonicalize()?, _deleted_on_drop: folder };
        let Some(home) = std::env::home_dir() else { return Ok(scratch) };
        linked.sort();
        linked.dedup_by(|inner, outer| inner.starts_with(outer));
        for path in linked {
            let Ok(relative) = path.strip_prefix(&home) else { continue };
            let plain = relative.components().all(|part| matches!(part, Component::Normal(_)));
            if let Some(folder) = relative.parent().filter(|_| plain) {
                std::fs::create_dir_all(scratch.path.join(folder))?;
                link(&path, &scratch.path.join(relative))?;
            }
        }
        Ok(scratch)
    }
}

fn link(target: &Path, name: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, name),
        _ => std::os::windows::fs::symlink_dir(target, name),
    }
}
