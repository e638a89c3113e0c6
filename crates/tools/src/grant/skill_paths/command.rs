//! Puts the real paths of a skill's files into a command. Only a whole word is ever changed, or what follows its `=`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::shell::{Part, Role, Word, parts};
use super::{EXPANDED, Found, SkillPaths, assigned, is_project_file};

/// The program comes after these.
const BEFORE_PROGRAM: &[&str] = &[
    "if", "then", "else", "elif", "while", "until", "do", "!", "{", "time", "exec", "env", "nohup", "command",
];
/// Their arguments are text, or paths that can only be the project's.
const LEFT_ALONE: &[&str] = &["echo", "printf", "git", "gh", "rm", "rmdir", "case", "npm", "pnpm", "yarn"];
/// They make each file that they are given.
const MAKERS: &[&str] = &["touch", "tee", "mv"];
/// They make the last.
const COPIERS: &[&str] = &["cp", "ln", "rsync", "install"];
/// Their first operand is a pattern or a program, and no path.
const MATCHERS: &[&str] = &["grep", "egrep", "rg", "sed", "awk", "jq"];
/// Their first operand is a file even when it has no `/`. Elsewhere such a word may be anything, as in `make test`.
const READERS: &[&str] = &[
    "python", "python3", "bash", "sh", "node", "ruby", "perl", "source", ".", "cat", "head", "tail", "ls",
    "cd", "pushd", "cp",
];
const OUTPUT_OPTIONS: &[&str] = &[
    "-o",
    "-O",
    "--out",
    "--output",
    "--outdir",
    "--out-dir",
    "--output-dir",
    "--outfile",
    "--output-file",
    "--dest",
];

struct Respelling<'a> {
    paths: SkillPaths<'a>,
    command: &'a str,
    /// The working directory of each open subshell. None after a `cd` to a place that is not known.
    directories: Vec<Option<PathBuf>>,
    /// What the command has made so far. That is the project's, though it does not exist yet.
    made: Vec<PathBuf>,
    made_folders: Vec<PathBuf>,
    edits: Vec<(Range<usize>, String)>,
}

impl SkillPaths<'_> {
    /// The command as it will run in `directory`.
    pub fn respelt(&self, command: &str, directory: &Path) -> String {
        if self.is_empty() {
            return command.to_owned();
        }
        let directories = vec![Some(directory.to_owned())];
        let mut state = Respelling {
            paths: *self,
            command,
            directories,
            made: Vec::new(),
            made_folders: Vec::new(),
            edits: Vec::new(),
        };
        for part in parts(command) {
            match part {
                Part::Command(words) => state.command(&words),
                Part::Open => state.directories.push(state.directory()),
                Part::Close => drop(state.directories.pop()),
            }
        }
        state.edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut respelt = command.to_owned();
        state.edits.into_iter().for_each(|(range, text)| respelt.replace_range(range, &text));
        respelt
    }

    /// Whether this real path is an active skill's folder, or lies in one.
    pub(in crate::grant) fn holds(&self, path: &Path) -> bool {
        self.bundles.iter().any(|bundle| path.starts_with(bundle)) && path.iter().all(|part| part != "..")
    }

    /// The file that `python -m` would run from the driving skill.
    pub(in crate::grant) fn module(&self, name: &str) -> Option<PathBuf> {
        let file = self.bundles.first()?.join(format!("{}.py", name.replace('.', "/")));
        (self.holds(&file) && file.is_file()).then_some(file)
    }
}

impl Respelling<'_> {
    fn command(&mut self, words: &[Word]) {
        let arguments: Vec<&Word> = words.iter().filter(|word| word.role == Role::Argument).collect();
        let is_before =
            |word: &Word| BEFORE_PROGRAM.contains(&word.text.as_str()) || assigned(&word.text).is_some();
        let start = arguments.iter().take_while(|word| is_before(word)).count();
        let program =
            arguments.get(start).map_or("", |word| word.text.rsplit('/').next().unwrap_or_default());
        let first = (start + 1..arguments.len()).find(|index| !arguments[*index].text.starts_with('-'));
        let mut destination = None;

        for (index, word) in arguments.iter().enumerate() {
            let (from, is_operand) = (assigned(&word.text).unwrap_or(0), index > start);
            let option = match (from, index.checked_sub(1)) {
                (0, Some(before)) => &arguments[before].text,
                _ => word.text[..from].trim_end_matches('='),
            };
            let path = &word.text[from..];
            let is_copy = is_operand && COPIERS.contains(&program) && index + 1 == arguments.len();
            let is_made =
                is_copy || (is_operand && MAKERS.contains(&program)) || OUTPUT_OPTIONS.contains(&option);
            let is_text = (is_operand && (LEFT_ALONE.contains(&program) || program == "mkdir"))
                || (Some(index) == first && MATCHERS.contains(&program) && option != "-f")
                || (index < start && path.contains(':'));
            let is_file = match option {
                "-r" | "--requirement" | "--with-requirements" if path.ends_with(".txt") => true,
                "run" => path.ends_with(".py"),
                "-m" | "-c" | "-e" => false,
                _ => Some(index) == first && READERS.contains(&program) && !is_project_file(path),
            };
            let real = self.word(word, from, !is_made && !is_text && (is_file || path.contains('/')));

            let place = self.place(path);
            if is_copy {
                let sources = arguments[start + 1..index]
                    .iter()
                    .filter_map(|source| Path::new(&source.text).file_name());
                self.made.extend(sources.filter_map(|name| Some(place.as_ref()?.join(name))));
                self.made_folders.extend(place);
            } else if is_made {
                self.made.extend(place);
            } else if is_operand && program == "mkdir" {
                self.made_folders.extend(place);
            } else if Some(index) == first {
                destination = real.or(place);
            }
        }
        for word in words {
            match word.role {
                Role::Input => drop(self.word(word, 0, !is_project_file(&word.text))),
                Role::Output => self.made.extend(self.place(&word.text)),
                _ => {}
            }
        }
        if let ("cd" | "pushd" | "popd", Some(directory)) = (program, self.directories.last_mut()) {
            // What a folder will hold that is not there yet, such as a new clone, cannot be told.
            *directory = destination.filter(|folder| folder.is_dir());
        }
    }

    /// Gives the real path, if the word was changed. A placeholder is filled in wherever it stands.
    fn word(&mut self, word: &Word, from: usize, may_be_file: bool) -> Option<PathBuf> {
        let path = &word.text[from..];
        let variable = path.strip_prefix('$').map(|rest| rest.trim_start_matches('{'));
        let variable =
            variable.and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
        let is_set =
            |name: &str| matches!(name, "" | "PWD" | "TMPDIR") || self.command.contains(&format!("{name}="));
        if variable.is_some_and(|name| is_set(name) || word.is_literal_at(from, self.command)) {
            return None;
        }
        let is_made = self.place(path).is_some_and(|place| {
            self.made_folders.contains(&place) || self.made.iter().any(|made| place.starts_with(made))
        });
        let is_prose = |found: &Found| {
            let before = &path[..path.len() - found.rest.len()];
            before.contains([' ', '\n', ':'])
                || (found.rest.contains([' ', '\n']) && found.rest.contains(EXPANDED))
        };
        let existing =
            || self.paths.existing(path, self.directory().as_deref()).filter(|_| may_be_file && !is_made);
        let placeholder = self
            .paths
            .by_placeholder(path)
            .filter(|found| !found.rest.contains([' ', '\n']) || found.bundle.join(found.rest).exists());
        let found = placeholder.or_else(existing).filter(|found| !is_prose(found))?;
        // A `/` at the very end stays.
        let end = if found.rest.is_empty() {
            word.text.trim_end_matches('/').len()
        } else {
            word.text.len() - found.rest.len()
        };
        self.edits.push(word.replacing(from..end, &found.start()));
        Some(found.bundle.join(found.rest))
    }

    fn directory(&self) -> Option<PathBuf> {
        self.directories.last().cloned().flatten()
    }

    /// Where a path leads as it stands, if that can be told.
    fn place(&self, path: &str) -> Option<PathBuf> {
        let path = self.paths.variables().expand(path);
        let from = if path.starts_with('/') { "/".into() } else { self.directory()? };
        (!path.contains(EXPANDED) && !path.starts_with('~')).then(|| from.join(path))
    }
}
