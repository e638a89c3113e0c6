//! DiffOnly: the unstaged and staged changes, the new files, and the last commits.

use skillwire_tools::Workspace;

use crate::git::{Git, GitError, PATIENCE, Side};
use crate::index::Ignores;
use crate::page::{Page, gist};

const COMMITS: usize = 5;
const COMMIT_BYTES: usize = 400;
/// Their names have to fit on git's command line.
const MOST_FILES: usize = 200;
/// A file's diff gets this much, even if that leaves no room for the last files.
const LEAST_SHARE: usize = 500;
const LARGEST_NEW_FILE: u64 = 1 << 20;

#[derive(Default)]
struct Changes {
    paths: Vec<String>,
    /// Each file's diff, or a new file's text.
    patches: Vec<String>,
    /// Files that may look changed only because their filter is not run.
    unsure: Vec<String>,
    /// How many files are denied or ignored.
    hidden: usize,
    has_more: bool,
}

pub fn load(workspace: &Workspace, page: &mut Page) {
    let read = async {
        let git = Git::open(workspace.root()).await?;
        tokio::try_join!(
            changes(&git, Side::Unstaged, workspace),
            changes(&git, Side::Staged, workspace),
            new_files(&git, workspace),
            git.commits(COMMITS)
        )
    };
    let found =
        tokio::runtime::Handle::current().block_on(async { tokio::time::timeout(PATIENCE, read).await });
    let (unstaged, staged, untracked, commits) = match found.unwrap_or(Err(GitError::Slow)) {
        Ok(found) => found,
        Err(error) => return page.or_note(&format!("No changes can be shown, because {error}.")),
    };

    let lines = commits.iter().map(|commit| format!("- {}", gist(commit.trim(), COMMIT_BYTES)));
    let listed = page.list("Last commits:", lines, page.room() / 3);
    commits.iter().take(listed).filter_map(|commit| commit.split(' ').next()).for_each(|id| page.credit(id));

    let sides = [("Unstaged", &unstaged), ("Staged", &staged), ("Untracked", &untracked)];
    let mut patches = Vec::new();
    for (label, side) in sides {
        let names = side.paths.iter().map(|path| format!("- {path}"));
        let listed = page.list(&format!("{label} files:"), names, page.room() / 8);
        side.paths.iter().take(listed).for_each(|path| page.credit(path));
        page.truncated |= side.has_more;
        patches.extend(side.patches.iter().map(|patch| (label, patch)));
    }
    let unsure = unstaged.unsure.iter().map(|path| format!("- {path}"));
    page.list(
        "Git stores these through a filter that was not run, so their diffs may show false changes:",
        unsure,
        page.room() / 8,
    );
    // Shortest first, so that one huge diff cannot push the others out, and gets what they leave.
    patches.sort_by_key(|(_, patch)| patch.len());
    for (left, (label, patch)) in (1..=patches.len()).rev().zip(&patches) {
        page.quote(&format!("{label}:"), patch, LEAST_SHARE.max(page.room() / left));
    }
    let page_is_bare = sides.iter().all(|(_, side)| side.paths.is_empty());
    page.note = match unstaged.hidden + staged.hidden {
        0 => page_is_bare.then(|| "There are no changes and no new files.".into()),
        hidden => Some(format!("Changes to denied or ignored files are left out: {hidden}.")),
    };
}

async fn changes(git: &Git<'_>, side: Side, workspace: &Workspace) -> Result<Changes, GitError> {
    let (mut changes, hidden) = visible(git.changed(side).await?, workspace);
    if matches!(side, Side::Unstaged) {
        changes.unsure = git.filtered(&changes.paths).await?;
    }
    changes.patches = by_file(&git.patch(side, &changes.paths, &hidden).await?).map(str::to_owned).collect();
    Ok(changes)
}

/// A file that is not text, or is very large, is only listed.
async fn new_files(git: &Git<'_>, workspace: &Workspace) -> Result<Changes, GitError> {
    let (mut changes, _) = visible(git.untracked().await?, workspace);
    for path in &changes.paths {
        // Through a link, a file that git ignores could be read.
        let is_itself = workspace.resolve(path).as_ref() == Some(path);
        if is_itself
            && let Ok(text) = workspace.read(path, LARGEST_NEW_FILE)
            && !text.contains('\0')
        {
            changes.patches.push(format!("new file {path}\n{text}"));
        }
    }
    Ok(changes)
}

/// The paths that may be shown, and those that are denied or ignored.
fn visible(paths: Vec<String>, workspace: &Workspace) -> (Changes, Vec<String>) {
    let mut ignores = Ignores::new(workspace.root());
    let (mut paths, hidden): (Vec<String>, Vec<String>) =
        paths.into_iter().partition(|path| workspace.allows(path) && !ignores.has_file(path));
    paths.dedup();
    let has_more = paths.len() > MOST_FILES;
    paths.truncate(MOST_FILES);
    (Changes { paths, hidden: hidden.len(), has_more, ..Changes::default() }, hidden)
}

/// No line inside a hunk starts with a letter, so only a header can start with `diff`.
fn by_file(patch: &str) -> impl Iterator<Item = &str> {
    let ends = patch.match_indices("\ndiff --").map(|(at, _)| at + 1).chain([patch.len()]);
    ends.scan(0, |start, end| Some(&patch[std::mem::replace(start, end)..end]))
        .filter(|part| !part.is_empty())
}
