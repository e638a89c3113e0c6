//! The result of reading and parsing one file, before it is compared with any other.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use skillwire_catalog::{self as catalog, Command, Parsed, Pipeline, Skill, SkillFile};
use skillwire_protocol::{Diagnostic, Severity};

use super::names;
use super::origin::{Kind, Origin};
use crate::bundled;
use crate::files::read_with_metadata;

#[derive(Debug, Clone)]
pub(super) enum Value {
    Skill(Arc<Skill>),
    Command(Arc<Command>),
    Pipeline(Arc<Pipeline>),
    Text(Arc<str>),
}

#[derive(Debug)]
pub(super) struct Record {
    /// The name that the file claims. `None` for a folder or link that only has something to report.
    pub id: Option<String>,
    /// The path that users see.
    pub path: PathBuf,
    /// Where the bytes are. Two records with the same one are one file.
    pub real: PathBuf,
    pub hash: String,
    /// `None` with no error: a README or the like.
    pub value: Option<Value>,
    pub diagnostics: Vec<Diagnostic>,
    pub empty: bool,
    pub bundles_files: bool,
    /// An unedited copy of a bundled skill.
    pub bundled: bool,
}

impl PartialEq for Record {
    /// Compares hashes, which is cheaper than comparing the parsed values.
    fn eq(&self, other: &Self) -> bool {
        (&self.hash, &self.path, &self.real, &self.diagnostics, self.bundles_files)
            == (&other.hash, &other.path, &other.real, &other.diagnostics, other.bundles_files)
    }
}

impl Record {
    fn blank(path: &Path, real: &Path) -> Self {
        Self {
            id: None,
            path: path.to_owned(),
            real: real.to_owned(),
            hash: String::new(),
            value: None,
            diagnostics: Vec::new(),
            empty: false,
            bundles_files: false,
            bundled: false,
        }
    }

    pub fn has_error(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn problem(path: &Path, diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], ..Self::blank(path, path) }
    }
}

pub(super) fn report(severity: Severity, code: &str, path: &Path, message: String, fix: &str) -> Diagnostic {
    Diagnostic { fix: Some(fix.to_owned()), ..catalog::diagnostic(severity, code, path, message) }
}

/// Tells cheaply that a file has not changed since it was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    modified: SystemTime,
    length: u64,
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

impl Stamp {
    /// The coarsest clock of a common file system.
    const TICK: Duration = Duration::from_secs(2);

    /// `None` for a file so new that a second write could still get the same time.
    fn of(metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let modified = metadata.modified().ok()?;
        let age = modified.elapsed().unwrap_or_else(|ahead| ahead.duration());
        (age > Self::TICK).then(|| Self {
            modified,
            length: metadata.len(),
            #[cfg(unix)]
            inode_and_change: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

#[derive(Debug, Clone)]
pub(super) struct Reading {
    pub record: Arc<Record>,
    pub stamp: Option<Stamp>,
}

pub(super) struct File {
    /// Where it was found. This differs from `real` when it is a link.
    pub place: PathBuf,
    pub real: PathBuf,
    /// Known when its folder was just listed.
    pub bundles_files: Option<bool>,
}

impl File {
    /// `None` when the file is gone. While it is unchanged, the record is the one from `before`.
    pub fn read(&self, origin: &Origin, before: Option<&Reading>) -> Option<Reading> {
        if let Some(before @ Reading { record, stamp: Some(stamp) }) = before
            && record.real == self.real
            && fs::metadata(&self.real).is_ok_and(|metadata| Stamp::of(&metadata) == Some(*stamp))
            && record.bundles_files == self.bundles_files(record)
        {
            return Some(before.clone());
        }
        let (mut record, stamp) = match read_with_metadata(&self.real) {
            Ok((bytes, metadata)) => (self.parse(origin, &bytes), Stamp::of(&metadata)),
            Err(error) if is_gone(&error) => return None,
            Err(error) => (self.unreadable(origin.kind, &error), None),
        };
        record.bundles_files = self.bundles_files(&record);
        let same = before.map(|before| &before.record).filter(|before| ***before == record);
        Some(Reading { record: same.cloned().unwrap_or_else(|| Arc::new(record)), stamp })
    }

    fn parse(&self, origin: &Origin, bytes: &[u8]) -> Record {
        // A linked skill is read as what it is at its real place, so that both paths give one skill.
        if origin.kind == Kind::Skill && self.real != self.place && SkillFile::of(&self.real).is_some() {
            let record = self.parse_as(origin, &self.real, bytes);
            if record.value.is_some() || record.has_error() {
                return record;
            }
        }
        self.parse_as(origin, &self.place, bytes)
    }

    fn parse_as(&self, origin: &Origin, path: &Path, bytes: &[u8]) -> Record {
        fn wrap<T>(parsed: Parsed<T>, wrap: fn(Arc<T>) -> Value) -> Parsed<Value> {
            Parsed { value: parsed.value.map(Arc::new).map(wrap), diagnostics: parsed.diagnostics }
        }
        let Parsed { value, diagnostics } = match origin.kind {
            Kind::Skill => wrap(catalog::parse_skill(path, bytes), Value::Skill),
            Kind::Command => wrap(catalog::parse_command(path, bytes), Value::Command),
            Kind::Pipeline => wrap(catalog::parse_pipeline(path, bytes), Value::Pipeline),
            Kind::Directives | Kind::WorkspaceInstructions | Kind::Disabled => {
                let Parsed { value, diagnostics } = catalog::parse_text(path, bytes);
                Parsed { value: value.map(Value::Text), diagnostics }
            }
            Kind::Watched => Parsed { value: Some(Value::Text("".into())), diagnostics: Vec::new() },
        };
        let (id, hash) = match &value {
            Some(Value::Skill(skill)) => (skill.id.clone(), skill.hash.clone()),
            Some(Value::Pipeline(pipeline)) => (pipeline.id.clone(), pipeline.hash.clone()),
            Some(Value::Command(command)) => (command.name.clone(), catalog::hash(bytes)),
            Some(Value::Text(_)) | None => (claimed_id(origin.kind, path, bytes), catalog::hash(bytes)),
        };
        let bundled = origin.seeded
            && path.strip_prefix(&*origin.path).is_ok_and(|relative| bundled::is_unedited(relative, bytes));
        let empty = bytes.is_empty();
        Record { id: Some(id), hash, value, diagnostics, empty, bundled, ..Record::blank(path, &self.real) }
    }

    fn unreadable(&self, kind: Kind, error: &io::Error) -> Record {
        let message = format!("cannot read this file: {error}");
        let fix = "Make it a regular file that this user may read, or move it away.";
        let diagnostics = vec![report(Severity::Error, "unreadable", &self.place, message, fix)];
        Record {
            id: Some(claimed_id(kind, &self.place, b"")),
            hash: catalog::hash(b""),
            diagnostics,
            ..Record::blank(&self.place, &self.real)
        }
    }

    fn bundles_files(&self, record: &Record) -> bool {
        let path = &record.path;
        let listed = self.bundles_files.filter(|_| *path == self.place);
        let list = || {
            let entries = path.parent().and_then(|folder| fs::read_dir(folder).ok());
            entries.into_iter().flatten().flatten().any(|entry| names::is_bundled_file(&entry.file_name()))
        };
        path.file_name().is_some_and(names::is_manifest) && listed.unwrap_or_else(list)
    }
}

pub(super) fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn claimed_id(kind: Kind, path: &Path, bytes: &[u8]) -> String {
    match kind {
        Kind::Skill => catalog::claimed_id(path, bytes),
        Kind::Command => catalog::command_name(path),
        Kind::Pipeline => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        Kind::Directives | Kind::WorkspaceInstructions | Kind::Disabled => String::new(),
        Kind::Watched => path.to_string_lossy().into_owned(),
    }
}
