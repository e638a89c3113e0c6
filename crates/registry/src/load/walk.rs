//! Reads parts of a tree from disk. Each folder is watched before it is listed, and all folders are listed
//! before any file is read.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use skillwire_protocol::{Diagnostic, Severity};

use super::names;
use super::origin::{Kind, Links, Origin};
use super::record::{File, Reading, Record, is_gone, report};
use super::resolve::guarded;
use super::tree::{Folder, Node, Nodes, Setting};
use crate::leftovers;
use crate::watcher::Watcher;

/// How many folders below a root a skill may be.
pub const MAX_DEPTH: usize = 8;

/// How many folders and skill files one root may hold.
pub const MAX_ENTRIES: usize = 100_000;

/// Fewer jobs than this are done sooner than threads are started.
const PARALLEL_FROM: usize = 64;

/// How many folders are listed between two checks of the count.
const FOLDERS_AT_ONCE: usize = 1024;

pub(super) struct Visit {
    /// The path through the root, and through any link on the way.
    pub path: PathBuf,
    /// The entry's name in the real folder that holds it.
    pub place: PathBuf,
    pub setting: Setting,
    pub file_type: Option<FileType>,
    pub bundles_files: Option<bool>,
}

impl Visit {
    fn name(&self) -> &OsStr {
        self.place.file_name().unwrap_or_default()
    }

    fn is_root(&self) -> bool {
        self.setting.depth == 0
    }
}

pub(super) struct Walk<'a> {
    pub origin: &'a Origin,
    pub roots: &'a [PathBuf],
    pub watcher: &'a mut Watcher,
    /// What the visited paths held, to save reading unchanged files.
    pub before: &'a Nodes,
    /// How many nodes the rest of the tree has.
    pub elsewhere: usize,
    /// It deletes the temporary files that killed processes left.
    pub sweeps: bool,
}

#[derive(Default)]
struct Found {
    nodes: Nodes,
    /// Not yet listed, each with its real path.
    folders: Vec<(Visit, PathBuf)>,
    /// Not yet read.
    files: Vec<(PathBuf, File)>,
}

impl Found {
    fn problem(&mut self, visit: &Visit, diagnostic: Diagnostic) {
        let record = Arc::new(Record::problem(&visit.place, diagnostic));
        self.nodes.entry(visit.path.clone()).or_default().reading = Some(Reading { record, stamp: None });
    }
}

impl Walk<'_> {
    /// The error is what replaces the whole tree when it has too many entries.
    pub fn run(mut self, visits: Vec<Visit>) -> Result<Nodes, Nodes> {
        let mut found = Found::default();
        for visit in visits {
            self.enter(visit, &mut found);
        }
        loop {
            if self.elsewhere + found.nodes.len() + found.folders.len() > MAX_ENTRIES {
                return Err(self.refuse(found));
            }
            if found.folders.is_empty() {
                break;
            }
            let folders = found.folders.split_off(found.folders.len().saturating_sub(FOLDERS_AT_ONCE));
            self.watcher.acquire(folders.iter().map(|(_, real)| real));
            let listings = map(&folders, |(_, real)| list(real));
            for ((visit, real), listing) in folders.into_iter().zip(listings) {
                self.open(visit, real, listing, &mut found);
            }
        }
        let Self { origin, before, .. } = self;
        let readings = map(&found.files, |(path, file)| {
            file.read(origin, before.get(path).and_then(|node| node.reading.as_ref()))
        });
        for ((path, _), reading) in found.files.into_iter().zip(readings) {
            found.nodes.entry(path).or_default().reading = reading;
        }
        Ok(found.nodes)
    }

    fn refuse(self, found: Found) -> Nodes {
        self.watcher.release(found.nodes.into_values().flat_map(|node| node.watched));
        let root = &self.origin.path;
        let message =
            format!("nothing is loaded from here: it holds more than {MAX_ENTRIES} folders and files");
        let fix = "Name the folders that hold the skills as roots, instead of this one.";
        let record =
            Arc::new(Record::problem(root, report(Severity::Error, "too-many-files", root, message, fix)));
        let node = Node { reading: Some(Reading { record, stamp: None }), ..Node::default() };
        Nodes::from([(root.to_path_buf(), node)])
    }

    fn enter(&mut self, visit: Visit, found: &mut Found) {
        if !visit.is_root() && names::is_clutter(visit.name()) {
            if self.sweeps {
                leftovers::remove_if_abandoned(&visit.place);
            }
            return;
        }
        let file_type =
            visit.file_type.map_or_else(|| fs::symlink_metadata(&visit.place).map(|m| m.file_type()), Ok);
        match file_type {
            Ok(file_type) if file_type.is_symlink() => self.follow(visit, found),
            Ok(file_type) => self.admit(visit.place.clone(), visit, file_type.is_dir(), found),
            Err(error) if is_gone(&error) => {}
            Err(error) => found.problem(&visit, unreadable(&visit, &error)),
        }
    }

    fn is_wanted(&self, visit: &Visit, is_folder: bool) -> bool {
        match (self.origin.kind, is_folder) {
            (kind, _) if kind.is_single_file() => true,
            (Kind::Skill, true) => !(visit.setting.in_skill && names::is_resource_folder(visit.name())),
            (_, true) => visit.is_root(),
            (kind, false) => names::is_loaded(kind, visit.name(), visit.setting.flat_files),
        }
    }

    /// For an entry that is not loaded, though it looks as if it was meant to be.
    fn passed_over(&self, visit: &Visit, is_folder: bool) -> Option<Diagnostic> {
        let kind = self.origin.kind;
        let name = visit.name();
        let (message, fix) = if is_folder {
            let is_hidden = name.as_encoded_bytes().starts_with(b".");
            (kind != Kind::Skill && !is_hidden).then_some(())?;
            (
                "this folder is not searched: commands and pipelines cannot be nested",
                "Move its files up.".to_owned(),
            )
        } else {
            let meant = names::without_txt(name)?;
            (!visit.setting.in_skill && names::is_loaded(kind, meant, visit.setting.flat_files))
                .then_some(())?;
            (
                "this file is not loaded, because its name ends in `.txt`",
                format!("Rename it to {}.", meant.display()),
            )
        };
        Some(report(Severity::Warning, "not-loaded", &visit.place, message.to_owned(), &fix))
    }

    fn admit(&self, real: PathBuf, visit: Visit, is_folder: bool, found: &mut Found) {
        if !self.is_wanted(&visit, is_folder) {
            if let Some(diagnostic) = self.passed_over(&visit, is_folder) {
                found.problem(&visit, diagnostic);
            }
            return;
        }
        if !is_folder || self.origin.kind.is_single_file() {
            found.nodes.entry(visit.path.clone()).or_default();
            found
                .files
                .push((visit.path, File { place: visit.place, real, bundles_files: visit.bundles_files }));
        } else if visit.setting.depth > MAX_DEPTH {
            // Deep folders inside a skill are nearly always its data.
            let severity = if visit.setting.in_skill { Severity::Info } else { Severity::Warning };
            let message =
                format!("this folder is not searched: it is more than {MAX_DEPTH} folders below its root");
            let fix = "If it holds skills, move it up or add it to `skills_dir`.";
            found.problem(&visit, report(severity, "too-deep", &visit.place, message, fix));
        } else {
            found.folders.push((visit, real));
        }
    }

    fn follow(&mut self, mut visit: Visit, found: &mut Found) {
        if !self.is_wanted(&visit, true) && !self.is_wanted(&visit, false) {
            return;
        }
        let link = guarded(self.watcher, |trail| {
            let target = trail.resolve(&visit.place);
            // A linked `SKILL.md` bundles the files beside its target.
            if target.file_name().is_some_and(names::is_manifest) {
                trail.places.extend(target.parent().map(Path::to_owned));
            }
            (target, fs::metadata(&visit.place).map(|metadata| metadata.is_dir()))
        });
        let node = Node { trail: link.trail.places, watched: link.watched, ..Node::default() };
        found.nodes.insert(visit.path.clone(), node);
        let (target, is_folder) = link.value;
        let refusal = match is_folder {
            Ok(is_folder) if !self.is_wanted(&visit, is_folder) => return,
            // The walk of the root that holds such a link follows it. Following it here too would let a few
            // links multiply into millions of paths.
            Ok(true) if visit.setting.through_link => return,
            Ok(true) if visit.place.starts_with(&target) => {
                let fix = "Delete the link, or point it at a skill.".to_owned();
                ("link-loop", "the link leads to a folder that holds it".to_owned(), fix)
            }
            Ok(is_folder) => match self.forbid(&target, is_folder) {
                Some((message, fix)) => ("link-outside-roots", message, fix),
                None => {
                    visit.setting.through_link |= is_folder;
                    return self.admit(target, visit, is_folder, found);
                }
            },
            Err(error) => {
                let message =
                    format!("the link leads to {}, which cannot be opened: {error}", target.display());
                ("broken-link", message, "Delete the link, or point it at something that exists.".to_owned())
            }
        };
        let (code, message, fix) = refusal;
        let may_be_data = visit.setting.in_skill && !names::is_manifest(visit.name());
        let severity = if may_be_data { Severity::Warning } else { Severity::Error };
        found.problem(&visit, report(severity, code, &visit.place, message, &fix));
    }

    /// The cause and the fix, if a link may not lead there.
    fn forbid(&self, target: &Path, is_folder: bool) -> Option<(String, String)> {
        let outside =
            |what: &str| format!("the link is not followed: {} is outside {what}", target.display());
        match &self.origin.links {
            Links::IntoRoots if !self.roots.iter().any(|root| target.starts_with(root)) => {
                let root = target.parent().filter(|_| !is_folder).unwrap_or(target).display();
                let fix =
                    format!("Add {root} as a root, with `skills_dir` in config.yaml or with --skills-dir.");
                Some((outside("every skill root"), fix))
            }
            Links::Within(workspace) if !target.starts_with(workspace) => {
                Some((outside("the workspace"), "Replace the link with a copy of the file.".to_owned()))
            }
            _ => None,
        }
    }

    fn open(&mut self, visit: Visit, real: PathBuf, listing: io::Result<Listing>, found: &mut Found) {
        found.nodes.entry(visit.path.clone()).or_default().watched.push(real.clone());
        let entries = match listing {
            Ok(entries) => entries,
            Err(error) if is_gone(&error) => return,
            Err(error) => return found.problem(&visit, unreadable(&visit, &error)),
        };
        let manifests: Vec<_> = entries
            .iter()
            .filter(|(name, file_type)| !file_type.is_dir() && names::is_manifest(name))
            .map(|(name, _)| name.clone())
            .collect();
        // A stray `SKILL.md` beside the bundled skills must not turn them into its resources.
        let is_skill = !(manifests.is_empty() || self.origin.seeded && visit.is_root());
        let is_resources = !visit.is_root() && names::is_resource_folder(visit.name());
        let setting = Setting {
            depth: visit.setting.depth + 1,
            in_skill: visit.setting.in_skill || is_skill,
            flat_files: visit.setting.flat_files && !is_skill && !is_resources,
            ..visit.setting
        };
        let bundles_files = Some(entries.iter().any(|(name, _)| names::is_bundled_file(name)));
        for (name, file_type) in entries {
            let path = visit.path.join(&name);
            let place = real.join(&name);
            self.enter(Visit { path, place, setting, file_type: Some(file_type), bundles_files }, found);
        }
        found.nodes.entry(visit.path).or_default().folder = Some(Folder { real, setting, manifests });
    }
}

type Listing = Vec<(OsString, FileType)>;

fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // An entry whose type cannot be had was deleted just now.
        listing.extend(entry.file_type().ok().map(|file_type| (entry.file_name(), file_type)));
    }
    Ok(listing)
}

fn unreadable(visit: &Visit, error: &io::Error) -> Diagnostic {
    // Such as /etc/skillwire for an ordinary user: there may be nothing to load behind it.
    let severity = if visit.is_root() { Severity::Warning } else { Severity::Error };
    let message = format!("cannot read this folder: {error}");
    report(severity, "unreadable", &visit.place, message, "Let this user read it, or move it away.")
}

fn map<T: Sync, U: Send>(jobs: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    if jobs.len() < PARALLEL_FROM {
        jobs.iter().map(work).collect()
    } else {
        jobs.par_iter().map(work).collect()
    }
}
