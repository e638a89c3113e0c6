//! The append-only cache file of one encoder's vectors.
//!
//! The file holds the number of dimensions, then records of one size: key, vector, checksum. Writers take the
//! file's lock. Every read checks the record, so a crash or another process can cost a vector but never give a
//! wrong one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::Vector;
use super::cached::MAX_DIMENSIONS;

const KEY_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 8;
const HEADER_BYTES: u64 = 4;
/// Old versions of texts stay in the file. At this size it starts afresh.
const MAX_FILE_BYTES: u64 = 2 << 30;

type Key = [u8; KEY_BYTES];

pub(super) struct VectorFile {
    file: File,
    dimensions: usize,
    offsets: HashMap<Key, u64>,
    /// The end of the last whole record that was seen.
    end: u64,
}

fn digest<const BYTES: usize>(bytes: &[u8]) -> [u8; BYTES] {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|at| digest[at])
}

impl VectorFile {
    pub fn open(folder: &Path, identity: &str) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let path = folder.join(format!("{}.vectors", hex::encode(digest::<KEY_BYTES>(identity.as_bytes()))));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        Ok(Self { file, dimensions: 0, offsets: HashMap::new(), end: HEADER_BYTES })
    }

    pub fn get(&mut self, texts: &[&str]) -> io::Result<Vec<Option<Vector>>> {
        self.locked(|this| texts.iter().map(|text| this.read(digest(text.as_bytes()))).collect())
    }

    /// The vectors all have the same number of dimensions.
    pub fn put(&mut self, texts: &[&str], vectors: &[Vector]) -> io::Result<()> {
        let Some(dimensions) = vectors.first().map(Vector::dimensions) else { return Ok(()) };
        let mut records = Vec::new();
        for (text, vector) in texts.iter().zip(vectors) {
            let start = records.len();
            records.extend(digest::<KEY_BYTES>(text.as_bytes()));
            records.extend(vector.values.iter().map(|value| value.cast_unsigned()));
            records.extend(digest::<CHECKSUM_BYTES>(&records[start..]));
        }
        self.locked(|this| {
            if this.dimensions != dimensions || this.end > MAX_FILE_BYTES {
                this.forget(dimensions);
                this.file.set_len(0)?;
                this.file.rewind()?;
                this.file.write_all(&(dimensions as u32).to_le_bytes())?;
            }
            // This writes over the torn record that a crash may have left.
            this.file.seek(SeekFrom::Start(this.end))?;
            this.file.write_all(&records)
        })
    }

    fn locked<T>(&mut self, work: impl FnOnce(&mut Self) -> io::Result<T>) -> io::Result<T> {
        self.file.lock()?;
        let result = self.catch_up().and_then(|()| work(self));
        self.file.unlock().and(result)
    }

    /// Notes the records that were added since the last call, by this process or another.
    fn catch_up(&mut self) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        let mut header = [0; HEADER_BYTES as usize];
        if length >= HEADER_BYTES {
            self.file.rewind()?;
            self.file.read_exact(&mut header)?;
        }
        let dimensions = (u32::from_le_bytes(header) as usize).min(MAX_DIMENSIONS + 1);
        if dimensions != self.dimensions || length < self.end {
            self.forget(dimensions);
        }
        let mut record = self.blank_record();
        self.file.seek(SeekFrom::Start(self.end))?;
        let mut reader = BufReader::new(&self.file);
        while self.end + record.len() as u64 <= length {
            reader.read_exact(&mut record)?;
            self.offsets.insert(std::array::from_fn(|at| record[at]), self.end);
            self.end += record.len() as u64;
        }
        Ok(())
    }

    fn forget(&mut self, dimensions: usize) {
        (self.dimensions, self.end) = (dimensions, HEADER_BYTES);
        self.offsets.clear();
    }

    fn blank_record(&self) -> Vec<u8> {
        vec![0; KEY_BYTES + self.dimensions + CHECKSUM_BYTES]
    }

    fn read(&mut self, key: Key) -> io::Result<Option<Vector>> {
        let Some(&offset) = self.offsets.get(&key) else { return Ok(None) };
        let mut record = self.blank_record();
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut record)?;
        let (content, checksum) = record.split_at(KEY_BYTES + self.dimensions);
        let values = content.strip_prefix(&key).filter(|_| digest::<CHECKSUM_BYTES>(content) == checksum);
        Ok(values.map(|values| Vector::of_bytes(values.iter().map(|value| value.cast_signed()).collect())))
    }
}
