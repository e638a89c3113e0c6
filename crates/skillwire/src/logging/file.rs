//! The log's file and its rotation.
//!
//! Lines are few, so the file is opened for each. Several servers can then share it, and it comes back by
//! itself after it was moved, deleted or unwritable.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use super::LogConfig;

pub struct LogFile {
    path: PathBuf,
    largest: u64,
    old_files: u16,
    failing: AtomicBool,
}

impl LogFile {
    pub fn new(path: PathBuf, config: &LogConfig) -> Self {
        let largest = u64::from(config.file_mb.get()) << 20;
        Self { path, largest, old_files: config.old_files, failing: AtomicBool::new(false) }
    }

    fn open(&self) -> io::Result<File> {
        OpenOptions::new().create(true).append(true).open(&self.path)
    }

    fn append(&self, line: &[u8]) -> io::Result<()> {
        let is_full = |file: fs::Metadata| file.len() + line.len() as u64 > self.largest;
        let mut file = self.open()?;
        if is_full(file.metadata()?) {
            // Whoever has the lock rotates, and waiting for a process that is paused would stop this one.
            if file.try_lock().is_ok() && fs::metadata(&self.path).is_ok_and(is_full) {
                self.rotate()?;
            }
            file = self.open()?;
        }
        let before = file.metadata()?.len();
        // On a full disk, half a line would spoil the next one too.
        file.write_all(line).inspect_err(|_| drop(file.set_len(before)))
    }

    fn rotate(&self) -> io::Result<()> {
        let numbered = |number: u16| self.path.with_added_extension(number.to_string());
        for number in (1..self.old_files).rev() {
            let _may_be_missing = fs::rename(numbered(number), numbered(number + 1));
        }
        if self.old_files == 0 { fs::remove_file(&self.path) } else { fs::rename(&self.path, numbered(1)) }
    }
}

/// Each write is one whole line. One that cannot be written is lost, and stops nothing.
impl Write for &LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let result = self.append(line);
        if let (false, Err(error)) = (self.failing.swap(result.is_err(), Ordering::Relaxed), result) {
            let _ = writeln!(io::stderr(), "Cannot write {}: {error}", self.path.display());
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_lines_are_kept_in_order_within_the_bound() {
        let folder = tempfile::tempdir().unwrap();
        let log = LogFile {
            largest: 8,
            old_files: 2,
            ..LogFile::new(folder.path().join("server.log"), &LogConfig::default())
        };
        (100..109).for_each(|number| (&log).write_all(format!("{number}\n").as_bytes()).unwrap());
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!(
            ["server.log.2", "server.log.1", "server.log"].map(read),
            ["104\n105\n", "106\n107\n", "108\n"]
        );
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
