use std::path::PathBuf;

use skillwire_protocol::Diagnostic;

use crate::RegistryError;

#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("`{0}` is neither a path that exists, a git URL nor owner/repo")]
    UnknownSource(String),
    #[error("`{0}` is not the name of a branch, tag or commit")]
    BadRef(String),
    #[error("`{path}` is not inside {address}")]
    BadSubfolder { address: String, path: String },
    #[error("cannot run git: {0}. Install it, or download the skill and add it by its path")]
    NoGit(std::io::Error),
    #[error(
        "cannot fetch {address}: {message}\nCheck the address and the ref, and that git can read it without asking for a password"
    )]
    Git { address: String, message: String },
    #[error(
        "there is no skill in {0}. A skill is a folder with a SKILL.md, a YAML file, or Markdown with frontmatter"
    )]
    NoSkills(String),
    #[error("{address} has no skill `{id}`. It has: {available}")]
    NotInSource { address: String, id: String, available: String },
    #[error("the skill in {address} does not load")]
    Invalid { address: String, diagnostics: Vec<Diagnostic> },
    #[error("{} is too large to install: the limits are {files} files and {mebibytes} MiB", path.display())]
    TooLarge { path: PathBuf, files: usize, mebibytes: u64 },
    #[error("a skill cannot be installed under the name `{0}`. Change its name")]
    ReservedName(String),
    #[error("the SKILL.md of `{0}` is a link that leads out of its folder. Replace the link with the file")]
    LinkedOut(String),
    #[error("a skill named `{id}` exists already, at {}", path.display())]
    Conflict { id: String, path: PathBuf },
    #[error(
        "`{id}` cannot be installed: {} has that name, and an install does not replace it. Remove or rename that skill first",
        path.display()
    )]
    Outranked { id: String, path: PathBuf },
    #[error("{} is in the way, and holds something else. Move it first", .0.display())]
    Occupied(PathBuf),
    #[error("{} was edited after it was installed, and replacing it discards those edits", .0.display())]
    Edited(PathBuf),
    #[error("{} changed in the meantime. Try again", .0.display())]
    Changed(PathBuf),
    #[error(
        "what {address} holds for `{id}` does not match the hash in skills.lock. To accept it, run `skillwire skills update {id}`"
    )]
    HashMismatch { address: String, id: String },
    #[error("`{id}` is now named `{renamed}` at its source. Remove it and add it again")]
    Renamed { id: String, renamed: String },
    #[error("`{0}` is not in skills.lock: it was not installed with `skillwire skills add`")]
    NotInstalled(String),
    #[error("{} is damaged: {cause}. Mend it, or delete it to forget where the skills came from", path.display())]
    BadLock { path: PathBuf, cause: String },
    #[error(transparent)]
    Files(#[from] RegistryError),
}
