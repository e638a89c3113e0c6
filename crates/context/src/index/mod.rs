//! The index of one workspace. A load indexes a few changed files itself, and leaves larger amounts to a background
//! thread.

mod file;
mod files;
pub(crate) mod ignores;
mod outline;
mod tree;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};
use std::time::Instant;

use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use skillwire_router::Router;
use skillwire_tools::Workspace;

use self::file::Parsed;
pub use self::file::{File, MAX_FILE_BYTES};
use self::files::Files;
pub use self::ignores::Ignores;
pub use self::outline::Language;
use self::tree::{MAX_ENTRIES, Tree};
use crate::FIRST_WAIT;
use crate::page::gist;

/// When a load finds more new text than this, it leaves all of it to the thread.
const MOST_READ_IN_A_LOAD: u64 = 2 << 20;
const LONGEST_NAMED_PATH: usize = 100;
/// What opening a file costs, in bytes of text.
const FILE_OVERHEAD: u64 = 1 << 10;
const FILES_ENCODED_AT_ONCE: usize = 16;

pub struct Index {
    root: PathBuf,
    /// Held through a whole refresh, and taken before `state`.
    disk: Mutex<Disk>,
    state: Mutex<State>,
    progress: Condvar,
}

struct Disk {
    tree: Tree,
    swept_at: Option<Instant>,
}

struct State {
    workspace: Arc<Workspace>,
    files: Files,
    unread: BTreeSet<String>,
    /// Source files that are left out for their size.
    too_large: BTreeSet<String>,
    /// The files that are being read. A refresh removes those that have changed again or are gone.
    reading: HashMap<ThreadId, String>,
    unencoded: BTreeSet<String>,
    /// Whose encoder makes the vectors, once a search by meaning was asked for.
    router: Option<Router>,
    has_thread: bool,
    /// Until when loads wait for the words, and for the vectors.
    words_due: Instant,
    vectors_due: Instant,
}

impl State {
    fn files_left(&self) -> usize {
        self.unread.len() + self.reading.len()
    }

    fn forget_work_on(&mut self, path: &str) {
        self.unread.remove(path);
        self.reading.retain(|_, reading| reading != path);
    }

    fn store(&mut self, path: String, parsed: Option<Parsed>) {
        match parsed.map(|parsed| self.files.insert(parsed)) {
            Some(true) => drop(self.unencoded.insert(path)),
            Some(false) => {}
            None => {
                self.files.remove(&path);
                self.unencoded.remove(&path);
            }
        }
    }
}

impl Index {
    pub fn new(workspace: &Workspace) -> Arc<Self> {
        let now = Instant::now();
        Arc::new(Self {
            root: workspace.root().to_owned(),
            disk: Mutex::new(Disk { tree: Tree::new(workspace.root()), swept_at: None }),
            state: Mutex::new(State {
                workspace: Arc::new(workspace.clone()),
                files: Files::default(),
                unread: BTreeSet::new(),
                too_large: BTreeSet::new(),
                reading: HashMap::new(),
                unencoded: BTreeSet::new(),
                router: None,
                has_thread: false,
                words_due: now,
                vectors_due: now,
            }),
            progress: Condvar::new(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn tree(&self) -> MappedMutexGuard<'_, Tree> {
        MutexGuard::map(self.disk.lock(), |disk| &mut disk.tree)
    }

    pub fn files(&self) -> MappedMutexGuard<'_, Files> {
        MutexGuard::map(self.state.lock(), |state| &mut state.files)
    }

    /// Takes in every change that was made before this call.
    pub fn refresh(self: &Arc<Self>, workspace: &Workspace) {
        let asked_at = Instant::now();
        let mut disk = self.disk.lock();
        let new_rules = !self.state.lock().workspace.has_rules_of(workspace);
        // Loads that queue up behind one sweep share the next.
        if !new_rules && disk.swept_at > Some(asked_at) {
            return;
        }
        disk.swept_at = Some(Instant::now());
        let changes = disk.tree.sweep(workspace, new_rules);
        let (written, too_large): (Vec<_>, Vec<_>) =
            changes.written.into_iter().partition(|(_, bytes)| *bytes <= MAX_FILE_BYTES);

        let mut state = self.state.lock();
        state.workspace = Arc::new(workspace.clone());
        for path in changes.removed.iter().chain(written.iter().map(|(path, _)| path)) {
            state.too_large.remove(path);
        }
        let is_source = |path: &&String| Language::of(name(path)).is_some() && !path.contains(".min.");
        state.too_large.extend(too_large.iter().map(|(path, _)| path).filter(is_source).cloned());
        for path in changes.removed.into_iter().chain(too_large.into_iter().map(|(path, _)| path)) {
            state.forget_work_on(&path);
            state.store(path, None);
        }
        written.iter().for_each(|(path, _)| state.forget_work_on(path));
        if written.iter().map(|(_, bytes)| bytes + FILE_OVERHEAD).sum::<u64>() > MOST_READ_IN_A_LOAD {
            state.unread.extend(written.into_iter().map(|(path, _)| path));
            state.words_due = Instant::now() + FIRST_WAIT;
            self.start_thread(&mut state);
            return;
        }
        for (path, _) in written {
            let parsed = MutexGuard::unlocked(&mut state, || Parsed::read(workspace, &path));
            state.store(path, parsed);
        }
    }

    /// Starts the background thread on the vectors that are missing.
    pub fn encode_with(self: &Arc<Self>, router: &Router) {
        let mut state = self.state.lock();
        if !state.router.as_ref().is_some_and(|known| known.shares_encoder_with(router)) {
            state.files.drop_vectors();
            state.unencoded = state.files.paths().map(ToString::to_string).collect();
            (state.router, state.vectors_due) = (Some(router.clone()), Instant::now() + FIRST_WAIT);
        }
        if !state.unencoded.is_empty() {
            self.start_thread(&mut state);
        }
    }

    /// Gives new work a moment to finish, and then says what the index lacks.
    pub fn wait(&self, for_vectors: bool) -> Option<String> {
        let is_full = self.tree().is_full();
        let mut state = self.state.lock();
        let (words_due, vectors_due) = (state.words_due, state.vectors_due);
        // On a busy machine the thread gets little time, so a load that would only wait reads along.
        while Instant::now() < words_due && self.read_one(&mut state) {}
        self.progress.wait_while_until(&mut state, |state| state.files_left() > 0, words_due);
        if for_vectors {
            self.progress.wait_while_until(&mut state, |state| state.has_thread, vectors_due);
        }
        let left = state.files_left();
        let unencoded = state.unencoded.len();
        let done = state.files.len();
        if left > 0 {
            Some(format!("The index is still being built: {left} files are not read yet."))
        } else if for_vectors && unencoded > 0 {
            Some(format!("{unencoded} of {done} files are not indexed by meaning yet."))
        } else if is_full {
            Some(format!(
                "Only {MAX_ENTRIES} files and folders are indexed. List what is not needed in .gitignore."
            ))
        } else {
            let count = state.too_large.len();
            let first = gist(state.too_large.first()?, LONGEST_NAMED_PATH);
            Some(format!(
                "Source files above {} KiB were not searched: {count}, such as {first}.",
                MAX_FILE_BYTES >> 10
            ))
        }
    }

    fn start_thread(self: &Arc<Self>, state: &mut State) {
        if state.has_thread {
            return;
        }
        let index = Arc::downgrade(self);
        match thread::Builder::new().name("context".into()).spawn(move || work(&index)) {
            Ok(_) => state.has_thread = true,
            Err(error) => tracing::warn!(target: "context", "Cannot start indexing the workspace: {error}"),
        }
    }

    /// The lock is released for the slow part. False when no file is unread.
    fn read_one(&self, state: &mut MutexGuard<'_, State>) -> bool {
        let Some(path) = state.unread.pop_first() else { return false };
        let reader = thread::current().id();
        let workspace = Arc::clone(&state.workspace);
        state.reading.insert(reader, path.clone());
        let parsed = MutexGuard::unlocked(state, || Parsed::read(&workspace, &path));
        if state.reading.remove(&reader).is_some() {
            state.store(path, parsed);
        }
        if state.files_left() == 0 {
            self.progress.notify_all();
        }
        true
    }

    /// One small piece of the thread's work. False when none is left.
    fn step(&self) -> bool {
        let mut state = self.state.lock();
        if !self.read_one(&mut state) {
            state.has_thread = encode_some(&mut state).is_some() || !state.unread.is_empty();
            self.progress.notify_all();
        }
        state.has_thread
    }
}

/// Ends when the work is done, or the index is dropped.
fn work(index: &Weak<Index>) {
    skillwire_common::threads::lower_priority();
    while index.upgrade().is_some_and(|index| index.step()) {}
}

/// `None` when there is nothing to encode, or the encoder fails. The next load tries again.
fn encode_some(state: &mut MutexGuard<'_, State>) -> Option<()> {
    let router = state.router.clone()?;
    let paths = state.unencoded.iter().take(FILES_ENCODED_AT_ONCE);
    let batch: Vec<Arc<File>> = paths.filter_map(|path| state.files.get(path)).collect();
    let summaries: Vec<&str> = batch.iter().map(|file| &*file.summary).collect();
    summaries.first()?;
    let vectors = MutexGuard::unlocked(state, || {
        router.encoder(Instant::now())?.documents(&summaries).inspect_err(crate::search::warn).ok()
    })?;
    if state.router.as_ref()?.shares_encoder_with(&router) {
        for (file, vector) in batch.iter().zip(vectors) {
            if state.files.get(&file.path).is_some_and(|current| current.summary == file.summary) {
                state.unencoded.remove(&*file.path);
                state.files.set_vector(&file.path, vector);
            }
        }
    }
    Some(())
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { [folder, "/", name].concat() }
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold a path, from the nearest to the workspace itself.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""])
}
