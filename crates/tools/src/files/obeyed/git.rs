//! Where git looks for a repository's settings and hooks.
//!
//! The files are read here because git may not be installed where Skillwire runs, and ignores the settings of a
//! repository that another user owns. Every value counts, also one that is overridden or under a condition.

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;

use skillwire_common::paths::{expand_tilde, real_path};

const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// It ends a circle of includes.
const MOST_CONFIG_FILES: usize = 64;

/// From githooks(5).
pub const HOOK_NAMES: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit \
    prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update \
    proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite \
    sendemail-validate fsmonitor-watchman post-index-change";

/// None of the paths need exist.
#[derive(Clone, Default)]
pub struct Setup {
    /// Files of settings, and programs that they name as hooks.
    pub files: Vec<PathBuf>,
    pub hook_folders: Vec<PathBuf>,
}

impl Setup {
    /// The system's and the user's settings. Relative paths in them start at each work tree.
    pub fn of_user() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let settings = variable("XDG_CONFIG_HOME").unwrap_or_else(|| expand_tilde(Path::new("~/.config")));
        let usual =
            ["/etc/gitconfig".into(), settings.join("git/config"), expand_tilde(Path::new("~/.gitconfig"))];
        let mut setup = Self::default();
        setup.read(
            usual
                .into_iter()
                .chain(variable("GIT_CONFIG_SYSTEM"))
                .chain(variable("GIT_CONFIG_GLOBAL"))
                .collect(),
        );
        setup
    }

    /// With the settings of the repository whose hooks run in `top`, and whose own files are at `dot_git`.
    pub fn with_repository(&self, top: &Path, dot_git: &Path) -> Self {
        // In a submodule or a linked work tree, `.git` is a file that says where they are.
        let own =
            top.join(text_of(dot_git).strip_prefix("gitdir:").map_or(dot_git, |path| Path::new(path.trim())));
        let pointer = own.join("commondir");
        let shared = own.join(text_of(&pointer).trim());
        let mut setup = self.clone();
        setup.read(vec![shared.join("config"), own.join("config.worktree")]);
        setup.files.push(pointer);
        setup.hook_folders.push(shared.join("hooks"));
        for path in setup.files.iter_mut().chain(&mut setup.hook_folders) {
            *path = top.join(&path);
        }
        setup
    }

    fn read(&mut self, mut waiting: Vec<PathBuf>) {
        let mut read = Vec::new();
        while let Some(file) = waiting.pop().filter(|_| read.len() < MOST_CONFIG_FILES) {
            let real = real_path(&file);
            if !read.contains(&real) {
                for (key, value) in
                    settings(&text_of(&file)).into_iter().filter(|(_, value)| !value.is_empty())
                {
                    let path = expand_tilde(Path::new(&value));
                    match key.as_str() {
                        "core.hookspath" => self.hook_folders.push(path),
                        "core.fsmonitor" if value != "true" && value != "false" => self.files.push(path),
                        "include.path" | "includeif.path" => {
                            waiting.extend(file.parent().map(|folder| folder.join(path)))
                        }
                        _ => {}
                    }
                }
                read.push(real);
            }
            self.files.push(file);
        }
    }
}

/// Empty unless it is a plain file. A named pipe would keep the reader waiting.
fn text_of(path: &Path) -> String {
    let is_plain = path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_CONFIG_BYTES);
    let bytes = if is_plain { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).replace("\r\n", "\n")
}

/// Each setting as `section.key` in lower case, with no subsection, and its value. The syntax is in git-config(1).
fn settings(text: &str) -> Vec<(String, String)> {
    let mut rest = text.chars().peekable();
    let mut section = String::new();
    let mut found = Vec::new();
    while let Some(&next) = rest.peek() {
        if next.is_ascii_alphabetic() {
            let key = name(&mut rest);
            while rest.next_if(|c| matches!(c, ' ' | '\t')).is_some() {}
            if rest.next_if_eq(&'=').is_some() {
                found.push((format!("{section}.{key}"), value(&mut rest, '\n')));
            }
            continue;
        }
        rest.next();
        match next {
            '#' | ';' => skip_line(&mut rest),
            '[' => {
                section = name(&mut rest);
                value(&mut rest, ']');
            }
            _ => {}
        }
    }
    found
}

fn name(rest: &mut Peekable<Chars>) -> String {
    let letters = std::iter::from_fn(|| rest.next_if(|c| c.is_ascii_alphanumeric() || *c == '-'));
    letters.map(|c| c.to_ascii_lowercase()).collect()
}

fn skip_line(rest: &mut Peekable<Chars>) {
    while rest.next_if(|c| *c != '\n').is_some() {}
}

/// The text up to `end`, without its quotes, escapes, comment and outer spaces.
fn value(rest: &mut Peekable<Chars>, end: char) -> String {
    let mut text = String::new();
    // The length without the unquoted spaces at the end.
    let mut length = 0;
    let mut quoted = false;
    while let Some(next) = rest.next().filter(|c| *c != '\n' && (quoted || *c != end)) {
        match next {
            '#' | ';' if !quoted => {
                skip_line(rest);
                continue;
            }
            ' ' | '\t' | '\r' if !quoted => {
                text.extend((!text.is_empty()).then_some(next));
                continue;
            }
            '"' => quoted = !quoted,
            '\\' => text.extend(match rest.next() {
                Some('\n') => None,
                Some('n') => Some('\n'),
                Some('t') => Some('\t'),
                Some('b') => Some('\u{8}'),
                other => other,
            }),
            _ => text.push(next),
        }
        length = text.len();
    }
    text.truncate(length);
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::settings;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whatever_git_accepts_is_read_as_git_reads_it(
            head in r##"\[(core|CORE|core "a\]\\"#;")\][ \n]"##,
            written in r#"([aé/= \t#;\[\]]|"[a #;]{0,3}"|\\[nt"\\\n]){0,8}"#,
            noise in r#"[aé=#;"\\\[\] \n]{0,20}"#,
        ) {
            let text = format!("; [other]\n{head}flag\n\tHooksPath = {written}\n");
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &text).unwrap();
            let git = std::process::Command::new("git")
                .args(["config", "--null", "--list", "--file"]).arg(file.path()).output().unwrap();
            prop_assume!(git.status.success());
            let listed = String::from_utf8(git.stdout).unwrap();
            let expected = listed.split_once("hookspath\n").unwrap().1.split('\0').next().unwrap();
            // Before version 2.45, git turns unquoted tabs into spaces.
            let (key, value) = settings(&format!("{text}{noise}")).remove(0);
            prop_assert_eq!(key, "core.hookspath");
            prop_assert_eq!(value.replace('\t', " "), expected.replace('\t', " "));
        }
    }
}
