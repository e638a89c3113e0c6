//! The observer of one call. It notes each path in the journal before the call first changes it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_protocol::StepPath;
use skillwire_sandbox::guarded::shared_id;
use skillwire_sandbox::{Intent, Observer};
use tokio::sync::oneshot;
use walkdir::WalkDir;

use crate::checkpoint::{Checkpoint, Ledger};
use crate::disk::is_in_git;
use crate::journal::{Journal, Note};
use crate::packages::{has_package_name, is_tagged};
use crate::state::State;
use crate::survey::{self, Survey};

const IN_GIT: &str = "A command wrote inside a `.git` folder, which undo never touches.";
const NETWORK: &str = "Commands could reach the network. What they sent cannot be taken back.";

/// What is known of a call when it has ended.
#[derive(Default)]
pub struct Touched {
    pub paths: HashSet<PathBuf>,
    pub lasting: BTreeSet<String>,
    /// The workspace as it was before a command outside the sandbox.
    pub survey: Option<Survey>,
    /// Why the call was first kept from changing a file.
    pub refusal: Option<String>,
}

pub struct Recorder {
    checkpoint: Arc<Checkpoint>,
    step: StepPath,
    touched: Mutex<Touched>,
    /// The workspace's files by inode. They are listed only if the call writes to a file that has several names.
    inodes: std::sync::OnceLock<HashMap<u64, Vec<PathBuf>>>,
    ended: Option<oneshot::Sender<Touched>>,
}

impl Recorder {
    pub fn new(checkpoint: Arc<Checkpoint>, step: StepPath) -> (Self, oneshot::Receiver<Touched>) {
        let (ended, receiver) = oneshot::channel();
        (
            Self {
                checkpoint,
                step,
                touched: Mutex::default(),
                inodes: Default::default(),
                ended: Some(ended),
            },
            receiver,
        )
    }

    fn follow(&self, intent: Intent<'_>, touched: &mut Touched) -> io::Result<()> {
        match intent {
            Intent::Start { confined: false, .. } => {
                touched.survey = Some(Survey::take(&self.checkpoint.subject)?)
            }
            Intent::Start { network, .. } => touched.lasting.extend(network.then(|| NETWORK.to_owned())),
            Intent::Replace(path) => _ = self.note(path, touched)?,
            Intent::Write(path) => _ = self.note_all_names(path, touched)?,
            Intent::Move { from, to, scratch } => self.note_move(from, to, scratch, touched)?,
        }
        Ok(())
    }

    /// Moving a folder changes every path inside it, at both ends.
    fn note_move(&self, from: &Path, to: &Path, scratch: &Path, touched: &mut Touched) -> io::Result<()> {
        let mut walk = WalkDir::new(from).follow_root_links(false).into_iter();
        while let Some(found) = walk.next() {
            let found = found?;
            let inner = found.path().strip_prefix(from).map_err(io::Error::other)?;
            let arrival: PathBuf = to.join(inner).components().collect();
            let ends = if from.starts_with(scratch) {
                [Noted::WithFolder, self.note(&arrival, touched)?]
            } else if to.starts_with(scratch) {
                // There it can be written unheard.
                [self.note_all_names(found.path(), touched)?, Noted::WithFolder]
            } else {
                [self.note(found.path(), touched)?, self.note(&arrival, touched)?]
            };
            let is_one_thing = ends[1] == Noted::WithFolder || has_package_name(&arrival);
            if found.file_type().is_dir() && ends[0] == Noted::WithFolder && is_one_thing {
                walk.skip_current_dir();
            }
        }
        Ok(())
    }

    /// Writing to a file changes it under each of its names.
    fn note_all_names(&self, path: &Path, touched: &mut Touched) -> io::Result<Noted> {
        let noted = self.note(path, touched)?;
        if let Some(id @ (_, inode)) = shared_id(path).filter(|_| noted == Noted::Alone) {
            let inodes = self.inodes.get_or_init(|| survey::files_by_inode(&self.checkpoint.subject));
            for name in inodes.get(&inode).into_iter().flatten().filter(|name| shared_id(name) == Some(id)) {
                self.note(name, touched)?;
            }
        }
        Ok(noted)
    }

    fn note(&self, path: &Path, touched: &mut Touched) -> io::Result<Noted> {
        if is_in_git(path) {
            touched.lasting.insert(IN_GIT.into());
            return Ok(Noted::WithFolder);
        }
        let checkpoint = &*self.checkpoint;
        // A workspace that is made for its first file stays.
        if checkpoint.subject.disk.workspace.starts_with(path) && !path.exists() {
            return Ok(Noted::Alone);
        }
        let mut ledger = checkpoint.ledger.lock();
        let packages = checkpoint.packages_around(&ledger, path);
        let path = packages.unwrap_or(path);
        if !touched.paths.contains(path) {
            if !ledger.join(path) {
                let (found, content) = checkpoint.subject.disk.open(path, checkpoint.subject.file_bytes)?;
                let before = if packages.is_some() { found.into_packages() } else { found };
                checkpoint.write_note(&mut ledger, path, &self.step, before, content)?;
            }
            touched.paths.insert(path.to_owned());
        }
        Ok(if packages.is_some() { Noted::WithFolder } else { Noted::Alone })
    }
}

#[derive(PartialEq)]
enum Noted {
    Alone,
    /// It is, or lies in, a folder whose files are not followed one by one.
    WithFolder,
}

impl Observer for Recorder {
    fn before(&self, intent: Intent<'_>) -> io::Result<()> {
        let mut touched = self.touched.lock();
        self.follow(intent, &mut touched).inspect_err(|cause| {
            let what = match intent {
                Intent::Start { .. } => "The command was not run".into(),
                Intent::Write(path) | Intent::Replace(path) | Intent::Move { from: path, .. } => {
                    format!("{} was left as it is", self.checkpoint.subject.disk.name(path))
                }
            };
            touched
                .refusal
                .get_or_insert(format!("{what}, because no copy could be kept for undo: {cause}."));
        })
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(ended) = self.ended.take() {
            let _shutting_down = ended.send(std::mem::take(self.touched.get_mut()));
        }
    }
}

impl Ledger {
    /// Shares the note of a call that goes on beside this one, if that has changed the path already.
    pub fn join(&mut self, path: &Path) -> bool {
        self.held.get_mut(path).map(|(_, calls)| *calls += 1).is_some()
    }
}

impl Checkpoint {
    pub fn write_note(
        &self,
        ledger: &mut Ledger,
        path: &Path,
        step: &StepPath,
        before: State,
        content: Option<impl Read>,
    ) -> io::Result<()> {
        let journal = match &mut ledger.journal {
            Some(journal) => journal,
            none => none.insert(Journal::create(&self.journals, &self.subject.run)?),
        };
        let mut note = Note { name: self.subject.disk.name(path), step: step.clone(), before, start: 0 };
        journal.append(&mut note, content)?;
        ledger.held.insert(path.to_owned(), (note, 1));
        Ok(())
    }

    /// The outermost folder of packages that `path` is or lies in.
    fn packages_around<'a>(&'a self, ledger: &Ledger, path: &'a Path) -> Option<&'a Path> {
        let disk = &self.subject.disk;
        let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
        // A tag that the run has written itself does not take a user's folder out of the checkpoint.
        let is_older = |tag: &Path| !ledger.held.contains_key(tag) && !ledger.entries.contains_key(tag);
        let holds_packages = |folder: &&Path| {
            let is_known = match ledger.held.get(*folder) {
                Some((note, _)) => note.before.is_packages(),
                None => ledger.entries.get(*folder).is_some_and(|entry| entry.after.is_packages()),
            };
            is_known || has_package_name(folder) || is_tagged(folder, is_older)
        };
        let own = (path != disk.workspace && is_folder(path)).then_some(path);
        let folders: Vec<&Path> = own.into_iter().chain(disk.folders_above(path)).collect();
        folders.into_iter().rev().find(holds_packages)
    }
}
