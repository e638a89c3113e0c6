//! Finding files by name and by content.

mod skipped;

use std::collections::HashSet;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use globset::{GlobBuilder, GlobMatcher};
use ignore::DirEntry;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_common::keys::cut_between_keys;

use self::skipped::{Cause, Skipped};
use super::pages::{self, Listing};
use super::target::{MAX_FILE_BYTES, Target, shown_path};
use super::{GROUP, Jail, Reading, Rules};
use crate::call::{Outcome, Rejection};
use crate::grant::Access;
use crate::tool::Tool;

const MAX_MATCHES: usize = 200;
const MAX_LINE_BYTES: usize = 400;
const MAX_TIME: Duration = Duration::from_secs(20);
/// As for git, a file is binary when it has a NUL this near its start.
const BINARY_TEST_BYTES: usize = 8000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// Regular expression to find within single lines. Without it, only paths are listed.
    #[serde(alias = "query")]
    pattern: Option<String>,
    /// Only files that match, such as *.rs or src/**/*.ts.
    glob: Option<String>,
    /// Where to search. Default: the workspace.
    #[serde(default)]
    path: String,
    #[serde(default)]
    ignore_case: bool,
    /// Also search what .gitignore lists.
    #[serde(default)]
    include_ignored: bool,
    /// First match to show, from 1.
    offset: Option<usize>,
}

struct Query {
    pattern: Option<Regex>,
    glob: Option<GlobMatcher>,
    include_ignored: bool,
    offset: Option<usize>,
    page: Option<usize>,
}

pub fn search_files(jail: Arc<Jail>) -> Tool {
    let description = "Search the text or the names of files. Skips .git and what .gitignore lists.";
    Tool::built_in(GROUP, "search_files", description, move |arguments: Arguments, bounds| {
        let Arguments { pattern, glob, path, ignore_case, include_ignored, offset } = arguments;
        let non_empty = |text: Option<String>| text.filter(|text| !text.is_empty());
        let query = Query {
            pattern: non_empty(pattern).map(|pattern| regex(&pattern, ignore_case)).transpose()?,
            glob: non_empty(glob).map(|glob| matcher(&glob, ignore_case)).transpose()?,
            include_ignored,
            offset,
            page: bounds.page(),
        };
        Reading::of(&jail, bounds, &path, move |rules, start| Search::new(rules, start, &query).run())
    })
}

fn regex(pattern: &str, ignore_case: bool) -> Result<Regex, Rejection> {
    let regex = RegexBuilder::new(pattern).case_insensitive(ignore_case).multi_line(true).crlf(true).build();
    regex
        .map_err(|error| Rejection::invalid(format!("Wrong `pattern` (for file names, use `glob`): {error}")))
}

fn matcher(glob: &str, ignore_case: bool) -> Result<GlobMatcher, Rejection> {
    let glob =
        if glob.contains('/') { glob.trim_start_matches("./").to_owned() } else { format!("**/{glob}") };
    let glob = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(ignore_case).build();
    Ok(glob.map_err(|error| Rejection::invalid(format!("Wrong `glob`: {error}")))?.compile_matcher())
}

struct Search<'a> {
    rules: &'a Rules,
    start: &'a Target,
    query: &'a Query,
    found: Listing,
    skipped: Skipped,
    /// The entries of the folders so far that the walk has not come to. It does not say which it leaves out.
    unvisited: HashSet<PathBuf>,
    /// Neighbours follow each other, so their folder is opened once.
    folder: Option<(PathBuf, Dir)>,
}

impl<'a> Search<'a> {
    fn new(rules: &'a Rules, start: &'a Target, query: &'a Query) -> Self {
        let found = Listing::new(query.offset, MAX_MATCHES, query.page);
        Self {
            rules,
            start,
            query,
            found,
            skipped: Skipped::default(),
            unvisited: HashSet::new(),
            folder: None,
        }
    }

    fn run(mut self) -> Outcome {
        self.start.metadata().map_err(self.start.failed("search"))?;
        let deadline = Instant::now() + MAX_TIME;
        let mut notes = Vec::new();
        let mut stopped_at = None;
        for entry in self.walk() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.is_io() => {
                    self.skipped.add(Cause::Unreadable, error.to_string());
                    continue;
                }
                // A line in a .gitignore that is no pattern ignores nothing.
                Err(_) => continue,
            };
            if Instant::now() > deadline {
                let name = self.name(entry.path());
                let cause = format!("Time ran out before {name} and all after it. Narrow `path` or `glob`.");
                if self.query.page.is_none() {
                    return Err(cause);
                }
                notes.push(cause);
            } else {
                self.visit(&entry)?;
            }
            if self.found.is_full() || !notes.is_empty() {
                stopped_at = Some(entry.into_path());
                break;
            }
        }
        self.note_unvisited(stopped_at.as_deref());
        if let Some(failure) = self.skipped.failure().filter(|_| self.query.page.is_none()) {
            return Err(failure);
        }
        notes.extend(self.skipped.notes());
        self.found.finish("matches", "No matches.", notes)
    }

    /// The walk only proposes names. Each file is checked and opened like any other.
    fn walk(&self) -> ignore::Walk {
        let start = &self.start.path;
        let rules = self.rules.clone();
        let obeys_lists = !self.query.include_ignored;
        ignore::WalkBuilder::new(start)
            .standard_filters(obeys_lists)
            .hidden(false)
            .parents(obeys_lists && *start != rules.workspace && start.starts_with(&rules.workspace))
            .git_global(false)
            .filter_entry(move |entry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                entry.file_name() != ".git" && (!is_folder || rules.check(entry.path(), Access::Read).is_ok())
            })
            .sort_by_file_name(Ord::cmp)
            .build()
    }

    fn visit(&mut self, entry: &DirEntry) -> Result<(), String> {
        let path = entry.path();
        self.unvisited.remove(path);
        let Some(kind) = entry.file_type() else { return Ok(()) };
        if kind.is_dir() {
            self.unvisited.extend(path.read_dir().into_iter().flatten().flatten().map(|inner| inner.path()));
            return Ok(());
        }
        let is_linked_folder = kind.is_symlink() && path.is_dir();
        if !is_linked_folder && !self.is_wanted(path) {
            return Ok(());
        }
        let file = Target::real(self.rules, path.to_owned(), Access::Read);
        match file {
            Err(_) => self.skip(Cause::Denied, path),
            Ok(file) if kind.is_file() => return self.search_in(path, &file),
            Ok(_) if kind.is_symlink() => match Target::followed(self.rules, path, Access::Read) {
                Ok(_) if is_linked_folder => self.skip(Cause::LinkedFolder, path),
                Ok(file) if path.is_file() => return self.search_in(path, &file),
                _ => self.skip(Cause::LinkOutside, path),
            },
            // A pipe, a socket or a device holds no text.
            Ok(_) => {}
        }
        Ok(())
    }

    fn is_wanted(&self, path: &Path) -> bool {
        let from = |folder: &Path| path.strip_prefix(folder).ok();
        let mut forms = from(&self.start.path).into_iter().chain(from(&self.rules.workspace));
        self.query.glob.as_ref().is_none_or(|glob| {
            forms.any(|form| glob.is_match(form))
                || (glob.glob().glob().starts_with('/') && glob.is_match(path))
        })
    }

    /// `path` is the name under which the walk met the file, which may be a link's.
    fn search_in(&mut self, path: &Path, file: &Target) -> Result<(), String> {
        let Some(pattern) = &self.query.pattern else { return self.found.add(&self.listed_name(path)?) };
        let text = match self.read(file) {
            Ok(text) if may_match(pattern, &text) => text,
            Ok(_) => return Ok(()),
            Err(cause) => {
                self.skip(cause, path);
                return Ok(());
            }
        };
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line)) {
            let name = self.listed_name(path)?;
            self.found.add(&match self.query.page.is_some() && line.len() > MAX_LINE_BYTES {
                true => format!("{name}:{number}: {}", around_match(line, number, pattern)),
                false => format!("{name}:{number}: {line}"),
            })?;
            if self.found.is_full() {
                break;
            }
        }
        Ok(())
    }

    fn read(&mut self, file: &Target) -> Result<String, Cause> {
        let path = file.path.parent().ok_or(Cause::Unreadable)?;
        let (_, folder) = match self.folder.take().filter(|(known, _)| known == path) {
            Some(same) => self.folder.insert(same),
            None => self.folder.insert((path.to_owned(), file.parent(false).or(Err(Cause::Unreadable))?.0)),
        };
        let unless_binary = |start: &[u8], cause| {
            if start.iter().take(BINARY_TEST_BYTES).any(|byte| *byte == 0) { Cause::Binary } else { cause }
        };
        match file.read_in(folder, MAX_FILE_BYTES) {
            Ok(bytes) => skillwire_catalog::decode(&bytes).map_err(|_| unless_binary(&bytes, Cause::NotUtf8)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                let mut start = [0; BINARY_TEST_BYTES];
                file.open_in(folder)
                    .and_then(|mut file| file.read_exact(&mut start))
                    .or(Err(Cause::Unreadable))?;
                Err(unless_binary(&start, Cause::TooLarge))
            }
            Err(_) => Err(Cause::Unreadable),
        }
    }

    fn note_unvisited(&mut self, stopped_at: Option<&Path>) {
        let mut passed: Vec<PathBuf> = self.unvisited.drain().collect();
        passed.retain(|path| !path.ends_with(".git") && stopped_at.is_none_or(|stop| path.as_path() < stop));
        passed.sort_unstable();
        for path in passed {
            if path.is_dir() || self.is_wanted(&path) {
                let is_denied = self.rules.check(&path, Access::Read).is_err();
                self.skip(if is_denied { Cause::Denied } else { Cause::Ignored }, &path);
            }
        }
    }

    fn skip(&mut self, cause: Cause, path: &Path) {
        let name = self.name(path);
        self.skipped.add(cause, name);
    }

    fn name(&self, path: &Path) -> String {
        pages::for_model(shown_path(self.rules, path).as_os_str())
    }

    fn listed_name(&self, path: &Path) -> Outcome {
        match self.query.page {
            Some(_) => Ok(self.name(path)),
            None => pages::as_data(shown_path(self.rules, path).as_os_str()),
        }
    }
}

/// The part of a long line in which its first match is, and how to read on.
fn around_match(line: &str, number: usize, pattern: &Regex) -> String {
    let first = pattern.find(line).map_or(0, |found| found.start());
    let near = first.saturating_sub(MAX_LINE_BYTES / 4);
    let start = cut_between_keys(line, near);
    let part = &line[start..cut_between_keys(line, near + MAX_LINE_BYTES)];
    format!(
        "{part} [part of a line with {} characters and {} matches; read_file has it at offset {number}, column {}]",
        line.chars().count(),
        pattern.find_iter(line).count(),
        line[..start].chars().count() + 1,
    )
}

/// One pass over a file is far quicker than one for each line. It misses nothing, unless the pattern can anchor
/// to the ends of the text.
fn may_match(pattern: &Regex, text: &str) -> bool {
    [r"\A", r"\z", "(?"].iter().any(|anchor| pattern.as_str().contains(anchor)) || pattern.is_match(text)
}
