//! Looking through the whole workspace, for the changes that nothing announces.
//!
//! A command outside the sandbox has no broker. So the workspace is listed before and after it, and its smaller files
//! are copied in advance.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use skillwire_protocol::StepPath;
use walkdir::{DirEntry, WalkDir};

use crate::Subject;
use crate::checkpoint::Checkpoint;
use crate::disk::is_in_git;
use crate::packages::holds_packages;
use crate::recorder::Touched;
use crate::state::{Gap, State};

const MOST_PATHS: usize = 200_000;
/// For all the copies together. The smallest files go first.
const COPIED_BYTES: u64 = 64 << 20;
const TOO_MANY: &str =
    "The workspace has too many files to tell which a command outside the sandbox changed.";

pub struct Survey {
    /// None if there are too many.
    found: Option<BTreeMap<PathBuf, State>>,
    copies: File,
    /// Where each copy starts.
    starts: HashMap<PathBuf, u64>,
}

impl Survey {
    pub fn take(subject: &Subject) -> io::Result<Self> {
        let mut survey = Self { found: list(subject), copies: tempfile::tempfile()?, starts: HashMap::new() };
        let mut files: Vec<_> =
            survey.found.iter_mut().flatten().filter(|(_, state)| state.file().is_some()).collect();
        files.sort_by_key(|(_, state)| state.file().map(|file| file.size));
        let mut length = 0;
        for (path, state) in files {
            let State::File(file) = state else { continue };
            let fits = length + file.size <= COPIED_BYTES;
            let content = if fits { subject.disk.open(path, subject.file_bytes)?.1 } else { None };
            let copy =
                |content: cap_std::fs::File| io::copy(&mut content.take(file.size), &mut survey.copies);
            let copied = content.map(copy).transpose()?;
            if copied == Some(file.size) {
                survey.starts.insert(path.clone(), length);
            } else {
                file.gap = Some(if file.size > subject.file_bytes { Gap::TooLarge } else { Gap::Unwatched });
            }
            length += copied.unwrap_or(0);
        }
        Ok(survey)
    }

    /// Notes each path that is no longer as it was, as if the command had announced it.
    pub fn note_changes(
        mut self,
        checkpoint: &Checkpoint,
        step: &StepPath,
        touched: &mut Touched,
    ) -> io::Result<()> {
        let Some((mut earlier, now)) = self.found.take().zip(list(&checkpoint.subject)) else {
            touched.lasting.insert(TOO_MANY.into());
            return Ok(());
        };
        let mut changed = Vec::new();
        for (path, after) in now {
            let before = earlier.remove(&path).unwrap_or(State::Absent);
            let is_plain_folder = matches!(after, State::Folder(_));
            if !before.is_like(&after) || (!is_plain_folder && before.traits() != after.traits()) {
                changed.push((path, before));
            }
        }
        let mut ledger = checkpoint.ledger.lock();
        for (path, before) in changed.into_iter().chain(earlier) {
            if !ledger.join(&path) {
                let start = self.starts.get(&path).map(|start| self.copies.seek(SeekFrom::Start(*start)));
                let content = start.transpose()?.map(|_| &self.copies);
                checkpoint.write_note(&mut ledger, &path, step, before, content)?;
            }
            touched.paths.insert(path);
        }
        Ok(())
    }
}

fn list(subject: &Subject) -> Option<BTreeMap<PathBuf, State>> {
    let look = |(found, is_packages): (DirEntry, bool)| {
        let state = subject.disk.look(found.path()).ok()?;
        Some((found.into_path(), if is_packages { state.into_packages() } else { state }))
    };
    let found: BTreeMap<_, _> = walk(subject).filter_map(look).take(MOST_PATHS + 1).collect();
    (found.len() <= MOST_PATHS).then_some(found)
}

pub fn files_by_inode(subject: &Subject) -> HashMap<u64, Vec<PathBuf>> {
    let mut names = HashMap::<u64, Vec<PathBuf>>::new();
    #[cfg(unix)]
    for (found, _) in walk(subject).filter(|(found, _)| found.file_type().is_file()) {
        names.entry(walkdir::DirEntryExt::ino(&found)).or_default().push(found.into_path());
    }
    names
}

/// All that tools may read in the workspace, each with whether it is a folder of packages. Those are not entered.
fn walk(subject: &Subject) -> impl Iterator<Item = (DirEntry, bool)> {
    let is_open =
        |found: &DirEntry| !is_in_git(Path::new(found.file_name())) && (subject.may_read)(found.path());
    let mut walk = WalkDir::new(&subject.disk.workspace).min_depth(1).into_iter().filter_entry(is_open);
    std::iter::from_fn(move || {
        let found = walk.find_map(Result::ok)?;
        let is_packages = found.file_type().is_dir() && holds_packages(found.path());
        if is_packages {
            walk.skip_current_dir();
        }
        Some((found, is_packages))
    })
}
