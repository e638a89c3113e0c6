//! Making sure that files are on the disk, without waiting for each of thousands in turn.

use std::collections::HashMap;
use std::fs::File;
use std::io;

/// Up to this many files, a wait for each is shorter than one for all that other programs have written too.
const ONE_BY_ONE: usize = 64;

#[derive(Default)]
pub struct Flusher {
    count: usize,
    /// A file on each file system that is to be flushed whole.
    systems: HashMap<u64, File>,
}

impl Flusher {
    /// For a file that is written whole. It is on the disk once [`Self::finish`] has returned.
    pub fn add(&mut self, file: File) -> io::Result<()> {
        self.count += 1;
        #[cfg(target_os = "linux")]
        if self.count > ONE_BY_ONE {
            self.systems.insert(std::os::unix::fs::MetadataExt::dev(&file.metadata()?), file);
            return Ok(());
        }
        file.sync_all()
    }

    pub fn finish(self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        self.systems.values().try_for_each(rustix::fs::syncfs)?;
        Ok(())
    }
}
