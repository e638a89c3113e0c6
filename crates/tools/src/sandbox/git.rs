//! Commands that change a git repository. A person approves each, and it then runs in the sandbox.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

const CHANGING: &[&str] = &[
    "add",
    "checkout",
    "cherry-pick",
    "commit",
    "fetch",
    "merge",
    "mv",
    "notes",
    "pull",
    "push",
    "reset",
    "restore",
    "revert",
    "rm",
    "switch",
    "update-index",
    "update-ref",
];
/// These only list, when they have no argument or one of [`LISTING`].
const CHANGING_OR_LISTING: &[&str] = &["branch", "tag", "worktree", "stash"];
const LISTING: &[&str] = &[
    "list",
    "show",
    "-a",
    "-l",
    "-r",
    "-v",
    "-vv",
    "--all",
    "--contains",
    "--list",
    "--merged",
    "--no-merged",
    "--remotes",
    "--show-current",
];

/// It only decides whether a person is asked. A command that it misses finds the repository closed.
pub fn changes_repository(script: &str) -> bool {
    script.split(['\n', ';', '&', '|', '(', ')']).any(|command| {
        // The split above may have cut a quoted message in two.
        let words =
            shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(String::from).collect());
        let is_prefix = |word: &&str| {
            word.contains('=')
                || ["if", "then", "else", "do", "{", "!", "env", "xargs", "time"].contains(word)
        };
        let mut words = words.iter().map(String::as_str).skip_while(is_prefix);
        if words.next().is_none_or(|program| program.rsplit('/').next() != Some("git")) {
            return false;
        }
        while let Some(word) = words.next() {
            match word {
                "-C" | "-c" => _ = words.next(),
                _ if word.starts_with('-') => {}
                _ if CHANGING_OR_LISTING.contains(&word) => {
                    return words.next().map_or(word == "stash", |argument| !LISTING.contains(&argument));
                }
                _ => return CHANGING.contains(&word),
            }
        }
        false
    })
}

/// The user's name and address, which lie in settings that code cannot read, and no upkeep in the background.
pub fn variables(workspace: &Path) -> Vec<(OsString, OsString)> {
    let mut git = Command::new("git");
    git.args(["config", "--null", "--get-regexp", r"^user\.(name|email)$"]).current_dir(workspace);
    let printed = git.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let identity = printed.split('\0').filter_map(|setting| setting.split_once('\n'));
    let settings: Vec<_> = identity.chain([("gc.auto", "0"), ("maintenance.auto", "false")]).collect();
    let mut variables = vec![("GIT_CONFIG_COUNT".to_owned(), settings.len().to_string())];
    for (number, (key, value)) in settings.into_iter().enumerate() {
        variables.push((format!("GIT_CONFIG_KEY_{number}"), key.into()));
        variables.push((format!("GIT_CONFIG_VALUE_{number}"), value.into()));
    }
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::changes_repository;

    #[test]
    fn commands_that_only_read_need_no_question() {
        let changing = "git commit -m 'a; b'\ncd x && /usr/bin/git -C y -c a=b add .\nA=1 git stash\ngit branch new\ngit worktree add w";
        let reading = "git status\ngit log --grep commit\ngit branch\ngit branch -a | head\ngit stash list\necho git commit\ngit -C add diff";
        assert_eq!(changing.lines().find(|command| !changes_repository(command)), None);
        assert_eq!(reading.lines().find(|command| changes_repository(command)), None);
    }
}
