//! The file that holds what paths were before calls changed them, until the store does.
//!
//! Each note is a line of JSON, and then the bytes of a file if it tells of one. One file for all of them keeps
//! `rm -r` quick. The process that writes it holds its lock, so an unlocked one was left by a crash.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillwire_protocol::StepPath;

use crate::state::State;

/// This many copies are flushed to the disk one by one. Later ones outlast a crash of the server, but not a power cut.
const FLUSHED_COPIES: u32 = 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub name: String,
    pub step: StepPath,
    pub before: State,
    /// Where the file's bytes start in the journal.
    #[serde(skip)]
    pub start: u64,
}

impl Note {
    /// The number of bytes that follow it.
    pub fn bytes(&self) -> Option<u64> {
        self.before.file().filter(|file| file.gap.is_none()).map(|file| file.size)
    }
}

pub struct Journal {
    pub path: PathBuf,
    file: File,
    length: u64,
    copies: u32,
}

impl Journal {
    pub fn create(folder: &Path, run: &str) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let path = folder.join(format!("{run}-{}", skillwire_store::new_id()));
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&path)?;
        file.lock()?;
        Ok(Self { path, file, length: 0, copies: 0 })
    }

    /// Adds the note, whole or not at all.
    pub fn append(&mut self, note: &mut Note, content: Option<impl Read>) -> io::Result<()> {
        let mut line = serde_json::to_vec(note)?;
        line.push(b'\n');
        note.start = self.length + line.len() as u64;
        let size = note.bytes().unwrap_or(0);
        let written = self.file.write_all(&line).and_then(|()| {
            let Some(content) = content else { return Ok(()) };
            if io::copy(&mut content.take(size), &mut self.file)? < size {
                return Err(io::Error::other("another program is changing it"));
            }
            self.copies += 1;
            if self.copies <= FLUSHED_COPIES { self.file.sync_data() } else { Ok(()) }
        });
        match written {
            Ok(()) => self.length = note.start + size,
            Err(_) => {
                self.file.seek(SeekFrom::Start(self.length))?;
                self.file.set_len(self.length)?;
            }
        }
        written
    }

    /// The journals in the folder, oldest first, each with its run.
    pub fn all_in(folder: &Path) -> Vec<(String, PathBuf)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let named = entries.filter_map(|entry| {
            let run = entry.file_name().to_str()?.split_once('-')?.0.to_owned();
            Some((run, entry.path()))
        });
        let mut all: Vec<_> = named.collect();
        all.sort();
        all
    }

    /// Takes over a journal and reads its notes. None if it is in use or gone.
    pub fn adopt(path: PathBuf) -> io::Result<Option<(Self, Vec<Note>)>> {
        let file = match File::open(&path) {
            Ok(file) if file.try_lock().is_ok() => file,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => return Ok(None),
        };
        let length = file.metadata()?.len();
        let mut reader = BufReader::new(&file);
        let (mut notes, mut line, mut position) = (Vec::new(), Vec::new(), 0);
        loop {
            line.clear();
            position += reader.read_until(b'\n', &mut line)? as u64;
            // A note that was cut short tells of a change that was never let go ahead.
            let Ok(note) = serde_json::from_slice::<Note>(&line) else { break };
            let size = note.bytes().unwrap_or(0);
            if position + size > length {
                break;
            }
            notes.push(Note { start: position, ..note });
            position += size;
            reader.seek_relative(size as i64)?;
        }
        Ok(Some((Self { path, file, length, copies: 0 }, notes)))
    }

    pub fn delete(self) -> io::Result<()> {
        fs::remove_file(&self.path)
    }
}
