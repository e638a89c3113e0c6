//! The memory strategies: task lists, earlier runs, and what those runs wrote and tested.

use std::collections::HashSet;

use skillwire_catalog::MemoryStrategy;
use skillwire_protocol::{Memory, MemoryKind};
use skillwire_tools::Workspace;

use crate::index::ignores::Ignores;
use crate::page::{Page, gist, start};
use crate::search::{Search, best};

const TODO_FILES: [&str; 2] = [".skillwire/tasks/todo.md", ".toporic/tasks/todo.md"];
const MAX_TODO_BYTES: u64 = 1 << 20;
const MOST_ARTIFACTS: usize = 12;
/// How many memories are compared by meaning, since encoding is slow: the best by words, then the newest.
const MOST_ENCODED: usize = 64;
const ENCODED_BYTES: usize = 400;

/// What a memory strategy can draw on. The lists have the newest first.
pub struct Recall {
    pub strategy: MemoryStrategy,
    pub may_read_files: bool,
    pub tasks: Vec<Memory>,
    pub artifacts: Vec<Memory>,
}

pub fn load<'a>(
    recall: &Recall,
    search: impl FnOnce() -> Search<'a>,
    workspace: &Workspace,
    page: &mut Page,
) {
    let artifacts = current(&recall.artifacts, workspace);
    let chosen = match recall.strategy {
        _ if artifacts.is_empty() => Vec::new(),
        MemoryStrategy::HistoricalTasks => Vec::new(),
        MemoryStrategy::RecentArtifacts => artifacts,
        MemoryStrategy::RelatedArtifacts => related(&artifacts, &search()),
        MemoryStrategy::Combined => {
            let related = related(&artifacts, &search());
            let mut seen = HashSet::new();
            let in_turn = (0..MOST_ARTIFACTS).flat_map(|place| [related.get(place), artifacts.get(place)]);
            in_turn.flatten().copied().filter(|memory| seen.insert(&memory.id)).collect()
        }
    };
    if matches!(recall.strategy, MemoryStrategy::HistoricalTasks | MemoryStrategy::Combined) {
        let kept_for_artifacts = if chosen.is_empty() { 0 } else { page.room() / 2 };
        tasks(recall, workspace, page, kept_for_artifacts);
    }
    let most = page.room() / chosen.len().clamp(1, 3);
    for memory in chosen.iter().take(MOST_ARTIFACTS) {
        let what = match memory.kind {
            MemoryKind::Test => "Output of",
            MemoryKind::Edit => "New passage in",
            MemoryKind::File | MemoryKind::Task => "Written to",
        };
        let title = gist(&memory.title, 200);
        page.cite(&title, &format!("{what} {title} ({}):", time(memory)), &memory.text, most);
    }
    page.truncated |= chosen.len() > MOST_ARTIFACTS;
    page.or_note("There is nothing to recall.");
}

fn tasks(recall: &Recall, workspace: &Workspace, page: &mut Page, kept: usize) {
    for file in TODO_FILES.iter().filter(|file| recall.may_read_files && workspace.root().join(file).exists())
    {
        match workspace.read(file, MAX_TODO_BYTES) {
            Ok(text) => {
                let most = page.room().saturating_sub(kept) * 2 / 3;
                page.cite(file, &format!("{file}:"), &text.replace("\r\n", "\n"), most);
            }
            Err(cause) => page.note = Some(cause),
        }
    }
    let line =
        |task: &Memory| format!("- {}: {} => {}", time(task), gist(&task.title, 200), gist(&task.text, 300));
    let most = page.room().saturating_sub(kept);
    let listed =
        page.list("Earlier runs and how they ended, newest first:", recall.tasks.iter().map(line), most);
    page.sources.extend(recall.tasks.iter().take(listed).map(|task| gist(&task.title, 60)));
}

/// Leaves out files that are denied by now, and what a later write or test has superseded.
fn current<'m>(artifacts: &'m [Memory], workspace: &Workspace) -> Vec<&'m Memory> {
    let mut settled = HashSet::new();
    let mut ignores = Ignores::new(workspace.root());
    let is_current = |memory: &&'m Memory| {
        let is_test = memory.kind == MemoryKind::Test;
        let Some(key) = (if is_test { Some(memory.title.clone()) } else { workspace.resolve(&memory.title) })
        else {
            return false;
        };
        if !is_test && (!workspace.root().join(&key).exists() || ignores.has_file(&key)) {
            return false;
        }
        if memory.kind == MemoryKind::Edit {
            !settled.contains(&(is_test, key))
        } else {
            settled.insert((is_test, key))
        }
    };
    artifacts.iter().filter(is_current).collect()
}

fn related<'m>(artifacts: &[&'m Memory], search: &Search<'_>) -> Vec<&'m Memory> {
    let by_words = search.by_words_among(artifacts.iter().map(|memory| (&*memory.title, &*memory.text)));
    let mut scored: Vec<(&Memory, f32)> = artifacts.iter().copied().zip(by_words).collect();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    if let Some(rest) = scored.get_mut(MOST_ENCODED / 2..) {
        rest.sort_by(|a, b| b.0.id.cmp(&a.0.id));
    }
    let summary = |(memory, _): &(&Memory, f32)| {
        format!("{}: {}", start(&memory.title, ENCODED_BYTES), gist(&memory.text, ENCODED_BYTES))
    };
    let summaries: Vec<String> = scored.iter().take(MOST_ENCODED).map(summary).collect();
    let by_meaning = search.by_meaning_among(&summaries.iter().map(String::as_str).collect::<Vec<_>>());
    scored.iter_mut().zip(by_meaning).for_each(|((_, score), meaning)| *score += meaning);
    best(scored.into_iter()).into_iter().map(|(memory, _)| memory).collect()
}

fn time(memory: &Memory) -> String {
    let time = jiff::Timestamp::from_millisecond(memory.created_at.cast_signed()).unwrap_or_default();
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
