//! What a program may do in a `.git` folder once a person has let it change the repository: all that commits,
//! branches and work trees need, and nothing that makes git run a program later.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::paths::{Access, Rules};

/// All that these hold is data. `rebase-merge` is not among them, since its list of steps can have commands.
const FOLDERS: &[&str] = &["logs", "objects", "refs", "reftable", "rr-cache", "sequencer"];
const NAME_STARTS: &[&str] =
    &["AUTO_MERGE", "MERGE_", "index", "next-index", "packed-refs", "shallow", "sharedindex"];
const NAME_ENDS: &[&str] = &["HEAD", "MSG"];

/// A path below a `.git` folder of a work tree that may be written.
fn inside<'a>(rules: &Rules, path: &'a Path) -> Option<Vec<&'a OsStr>> {
    let place = path.iter().position(|part| part == ".git")?;
    let top: PathBuf = path.iter().take(place).collect();
    rules.check(path, Access::Read).and(rules.check(&top.join("any"), Access::Write)).ok()?;
    Some(path.iter().skip(place + 1).collect())
}

pub fn is_data(rules: &Rules, path: &Path) -> bool {
    inside(rules, path).is_some_and(|parts| match parts.as_slice() {
        [first] | [first, _] if *first == "worktrees" => true,
        [first, _, own] if *first == "worktrees" && (*own == "gitdir" || *own == "locked") => true,
        [first, _, own @ ..] if *first == "worktrees" => is_data_name(own),
        parts => is_data_name(parts),
    })
}

fn is_data_name(parts: &[&OsStr]) -> bool {
    match parts {
        // It names other repositories to read from.
        [first, second, ..] if *first == "objects" && second.eq_ignore_ascii_case("info") => false,
        [first, ..] if FOLDERS.iter().any(|folder| first == folder) => true,
        [name] => name.to_str().map(|name| name.trim_end_matches(".lock")).is_some_and(|name| {
            NAME_STARTS.iter().any(|start| name.starts_with(start))
                || NAME_ENDS.iter().any(|end| name.ends_with(end))
        }),
        _ => false,
    }
}

/// The two files that tell git where a linked work tree's settings and hooks are. A program never gets to choose
/// what they say.
#[derive(PartialEq)]
pub enum Pointer {
    /// `.git/worktrees/NAME/commondir`
    ToRepository,
    /// The file `.git` at the top of the work tree.
    ToWorktree,
}

pub fn pointer(rules: &Rules, path: &Path) -> Option<Pointer> {
    match inside(rules, path)?.as_slice() {
        [] if !path.is_dir() => Some(Pointer::ToWorktree),
        [first, _, name] if *first == "worktrees" && *name == "commondir" => Some(Pointer::ToRepository),
        _ => None,
    }
}

/// Whether this is `.git/worktrees/NAME`.
pub fn is_worktree_folder(rules: &Rules, path: &Path) -> bool {
    inside(rules, path).is_some_and(|parts| matches!(parts.as_slice(), [first, _] if *first == "worktrees"))
}
