//! What runs do to files, and taking it back.
//!
//! A path is copied just before a call first changes it, so the cost follows what changes and not the size of the
//! workspace. The copy goes into a journal on disk, which outlasts a crash. When the call has ended, each such path is
//! looked at again, and both of its states go into the store.

mod checkpoint;
mod diff;
mod disk;
mod entry;
mod error;
mod journal;
mod listing;
mod packages;
mod recorder;
mod settle;
mod state;
mod survey;
mod undo;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_common::HomeLayout;
use skillwire_files::Files;
use skillwire_protocol::Actor;
use skillwire_store::Store;

use self::checkpoint::Checkpoint;
pub use self::checkpoint::{Recording, Report};
pub use self::disk::Disk;
pub use self::error::CheckpointError;
pub use self::undo::Plan;

/// A run, and where it works.
pub struct Subject {
    pub run: String,
    pub conversation: String,
    /// Whom its copies belong to.
    pub owner: Actor,
    pub disk: Disk,
    /// A larger file is not copied.
    pub file_bytes: u64,
    /// Whether tools may read a path. No other is looked at, even if a command outside the sandbox changes it.
    pub may_read: Box<dyn Fn(&Path) -> bool + Send + Sync>,
}

pub struct Checkpoints {
    store: Store,
    files: Files,
    journals: PathBuf,
    /// Those of the runs in progress that have made a call with effects.
    open: Mutex<HashMap<String, Arc<Checkpoint>>>,
}

impl Checkpoints {
    pub fn new(store: Store, files: Files) -> Self {
        let journals = files.home().join(HomeLayout::FILE_JOURNALS);
        Self { store, files, journals, open: Mutex::default() }
    }
}
