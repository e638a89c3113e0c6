//! Asking git about a repository that is not trusted. Nothing that the repository configures is run.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::Command;

/// The time limit for all the git commands of one load together.
pub const PATIENCE: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 8 << 20;
const MAX_ERROR_BYTES: u64 = 4 << 10;
/// Git needs these to start and to find the user's own settings. All else, `GIT_DIR` too, is dropped.
const INHERITED: [&str; 5] = ["PATH", "HOME", "XDG_CONFIG_HOME", "SYSTEMROOT", "USERPROFILE"];
const SETTINGS: [(&str, &str); 4] = [
    ("core.fsmonitor", ""),
    ("core.hooksPath", "/dev/null"),
    ("core.quotePath", "false"),
    ("safe.bareRepository", "explicit"),
];
/// Looking into a submodule would start a git that obeys the submodule's configuration.
const DIFF_OPTIONS: [&str; 6] = [
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=dirty",
    "--submodule=short",
    "--no-color",
    "--relative",
];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git cannot be run: {0}")]
    Start(#[from] io::Error),
    #[error("git says: {0}")]
    Failed(String),
    #[error("the workspace is not in a git working tree")]
    NoRepository,
    #[error("the repository has filters that cannot be switched off")]
    Filters,
    #[error("git did not answer within {} seconds", PATIENCE.as_secs())]
    Slow,
}

#[derive(Clone, Copy)]
pub enum Side {
    Unstaged,
    Staged,
}

pub struct Git<'a> {
    workspace: &'a Path,
    /// Settings that switch each filter off.
    filters: Vec<(String, &'static str)>,
    /// `None` before the first commit.
    head: Option<String>,
    /// The workspace is only a part of the repository.
    is_part: bool,
}

impl<'a> Git<'a> {
    pub async fn open(workspace: &'a Path) -> Result<Self, GitError> {
        let mut git = Self { workspace, filters: Vec::new(), head: None, is_part: false };
        let (place, head, keys, hooks) = tokio::join!(
            git.run(&["rev-parse", "--is-inside-work-tree", "--show-prefix"]),
            git.run(&["rev-parse", "--verify", "--quiet", "HEAD"]),
            git.run(&["config", "--list", "--name-only", "--null"]),
            git.run(&["config", "--get", "core.hooksPath"]),
        );
        let place = match place {
            Err(GitError::Failed(cause)) if cause.contains("not a git repository") => String::new(),
            other => other?,
        };
        git.is_part = !place.strip_prefix("true").ok_or(GitError::NoRepository)?.trim().is_empty();
        git.head = head.ok().map(|id| id.trim().to_owned());
        // No option turns all filters off, so each is emptied by name. That needs every name, exactly.
        let keys = keys?;
        let filters = keys.split('\0').filter(|key| key.starts_with("filter."));
        if keys.len() as u64 >= MAX_OUTPUT_BYTES
            || filters.clone().any(|key| key.contains(char::REPLACEMENT_CHARACTER))
        {
            return Err(GitError::Filters);
        }
        git.filters = filters
            .map(|key| (key.to_owned(), if key.ends_with(".required") { "false" } else { "" }))
            .collect();
        // Before 2.31, git takes no settings from the environment.
        if hooks.ok().as_deref() != Some("/dev/null\n") {
            return Err(GitError::Failed("version 2.31 or later is needed".into()));
        }
        Ok(git)
    }

    /// The paths that differ, from the workspace. A renamed file is there under both names.
    pub async fn changed(&self, side: Side) -> Result<Vec<String>, GitError> {
        // Unlike a list of names, this leaves out files that were only touched.
        let counts = self.diff(side, &["--numstat", "-z", "--no-renames", "--", "."]).await?;
        let whole = counts.split_inclusive('\0').filter_map(|record| record.strip_suffix('\0'));
        Ok(whole.filter_map(|record| record.splitn(3, '\t').nth(2)).map(str::to_owned).collect())
    }

    /// The files that git neither tracks nor ignores, from the workspace.
    pub async fn untracked(&self) -> Result<Vec<String>, GitError> {
        self.paths(&["ls-files", "-z", "--others", "--exclude-standard"]).await
    }

    /// The files that are stored through a filter, as Git LFS does it.
    pub async fn filtered(&self, paths: &[String]) -> Result<Vec<String>, GitError> {
        if paths.is_empty() || self.filters.is_empty() {
            return Ok(Vec::new());
        }
        let arguments =
            ["check-attr", "-z", "filter", "--"].into_iter().chain(paths.iter().map(String::as_str));
        let fields = self.paths(&arguments.collect::<Vec<_>>()).await?;
        let is_set =
            |name: &str| self.filters.iter().any(|(key, _)| key.starts_with(&format!("filter.{name}.")));
        Ok(fields.chunks_exact(3).filter(|entry| is_set(&entry[2])).map(|entry| entry[0].clone()).collect())
    }

    /// The fields of an answer in which each ends with a zero byte.
    async fn paths(&self, arguments: &[&str]) -> Result<Vec<String>, GitError> {
        let answer = self.run(arguments).await?;
        Ok(answer
            .split_inclusive('\0')
            .filter_map(|field| field.strip_suffix('\0'))
            .map(str::to_owned)
            .collect())
    }

    /// The patch for these paths. A path also stands for whatever lies below it, unless that is in `hidden`.
    pub async fn patch(&self, side: Side, paths: &[String], hidden: &[String]) -> Result<String, GitError> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let is_below = |path: &&String| {
            paths.iter().any(|shown| path.strip_prefix(shown).is_some_and(|rest| rest.starts_with('/')))
        };
        let excluded = hidden.iter().filter(is_below).map(|path| format!(":(exclude,literal){path}"));
        let specs: Vec<String> =
            paths.iter().map(|path| format!(":(literal){path}")).chain(excluded).collect();
        let options = ["--patch", "--find-renames", "--"].into_iter().chain(specs.iter().map(String::as_str));
        self.diff(side, &options.collect::<Vec<_>>()).await
    }

    /// Newest first, each as its id, date, author and message.
    pub async fn commits(&self, count: usize) -> Result<Vec<String>, GitError> {
        let Some(head) = &self.head else { return Ok(Vec::new()) };
        let count = format!("--max-count={count}");
        let mut arguments =
            vec!["log", &count, "-z", "--no-show-signature", "--no-notes", "--no-patch", "--no-follow"];
        arguments.extend(["--encoding=UTF-8", "--format=%h %as %an: %B", head, "--"]);
        arguments.extend(self.is_part.then_some("."));
        Ok(self.run(&arguments).await?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Uses git's low-level commands, which never write the index and ignore the settings that restyle a diff.
    async fn diff(&self, side: Side, options: &[&str]) -> Result<String, GitError> {
        let empty_tree;
        let command: &[&str] = match (side, &self.head) {
            (Side::Unstaged, _) => &["diff-files"],
            (Side::Staged, Some(head)) => &["diff-index", "--cached", head],
            (Side::Staged, None) => {
                empty_tree = self.run(&["hash-object", "-t", "tree", "--no-filters", "--stdin"]).await?;
                &["diff-index", "--cached", empty_tree.trim()]
            }
        };
        self.run(&[command, &DIFF_OPTIONS, options].concat()).await
    }

    async fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        let mut command = Command::new("git");
        // Clearing the environment and setting PATH again would make Rust fork, which is slow in a large process.
        for (name, _) in std::env::vars_os() {
            if !INHERITED.iter().any(|kept| name.eq_ignore_ascii_case(kept)) {
                command.env_remove(name);
            }
        }
        // With no protocol allowed, even a git that is too old to know the first of these fetches nothing.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
        // Not through `-c`, which cannot name a filter that has `=` in its name.
        let filters = self.filters.iter().map(|(key, value)| (key.as_str(), *value));
        for (number, (key, value)) in SETTINGS.into_iter().chain(filters).enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (SETTINGS.len() + self.filters.len()).to_string());
        command.arg("--no-pager").arg("-C").arg(self.workspace).args(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);

        let mut child = command.spawn()?;
        let mut output = Vec::new();
        let mut errors = Vec::new();
        if let (Some(stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) {
            let read_output = async { stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).await };
            let read_errors = async {
                (&mut stderr).take(MAX_ERROR_BYTES).read_to_end(&mut errors).await?;
                tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await
            };
            tokio::try_join!(read_output, read_errors)?;
        }
        if child.wait().await?.success() || output.len() as u64 == MAX_OUTPUT_BYTES {
            return Ok(String::from_utf8_lossy(&output).into_owned());
        }
        let errors = String::from_utf8_lossy(&errors);
        let cause = errors.lines().find_map(|line| line.strip_prefix("fatal: ")).or(errors.lines().next());
        Err(GitError::Failed(cause.unwrap_or("it failed").trim_end_matches('.').to_owned()))
    }
}
