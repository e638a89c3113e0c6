//! A run's events on their way to the store and then to clients.

mod activity;
mod artifacts;
mod history;
mod keeping;
mod live;
mod log;
mod redact;
mod replies;
mod spending;

pub use activity::{Activity, Observer, Operation, OperationKind};
pub(crate) use history::{Opening, RunHistory, Settled};
pub(crate) use live::LiveRuns;
pub use live::Watcher;
pub(crate) use log::{Log, Superseded};
pub(crate) use redact::Revealed;
pub(crate) use skillwire_common::keys::Redactor;

use std::collections::HashSet;

use skillwire_protocol::{
    Actor, Conversation, FileChange, FileInfo, Run, RunEvent, RunRecord, RunStatus, Usage,
};

const TITLE_CHARS: usize = 80;

/// Brings a run's summary up to date with one more event.
fn advance(run: &mut Run, record: &RunRecord) {
    run.updated_at = record.at;
    match &record.event {
        RunEvent::Routed { routing, .. } => run.pipeline.clone_from(&routing.pipeline),
        RunEvent::ModelCalled { usage, .. } => run.usage += *usage,
        RunEvent::FilesChanged { changes, .. } => apply_changes(&mut run.files, changes),
        RunEvent::Waiting => run.status = RunStatus::Waiting,
        RunEvent::Resumed => mark_running(run),
        RunEvent::Finished { status, output, error, error_code, .. } => {
            run.status = *status;
            run.output.clone_from(output);
            run.error.clone_from(error);
            run.error_code = *error_code;
        }
        _ => {}
    }
}

/// Keeps the newest version of each path, and none of one that is gone.
fn apply_changes(files: &mut Vec<FileInfo>, changes: &[FileChange]) {
    let paths: HashSet<&str> = changes.iter().map(|change| change.path.as_str()).collect();
    files.retain(|file| file.path.as_deref().is_none_or(|path| !paths.contains(path)));
    files.extend(changes.iter().filter_map(|change| change.file.clone()));
}

fn mark_running(run: &mut Run) {
    run.status = RunStatus::Running;
    (run.output, run.error, run.error_code) = (None, None, None);
}

/// Who recalls the run, and whose earlier runs it recalls.
fn memory_owner(run: &Run) -> String {
    match &run.started_by {
        // All of a group read the answer, so it must not draw on what its asker said in private.
        Actor::Person { .. } => format!("chat:{}", run.conversation),
        Actor::Schedule(_) => Actor::Owner.to_string(),
        other => other.to_string(),
    }
}

/// The summary after just these events. The stored row may be behind them or ahead.
fn replayed(mut run: Run, events: &[RunRecord]) -> Run {
    mark_running(&mut run);
    run.usage = Usage::default();
    run.files.clear();
    events.iter().for_each(|record| advance(&mut run, record));
    run
}

/// The conversation as it is listed if this run is its first.
pub fn conversation_of(run: &Run) -> Conversation {
    Conversation {
        id: run.conversation.clone(),
        title: title_of(
            run.attachments
                .first()
                .filter(|_| run.message.trim().is_empty())
                .map_or(&run.message, |file| &file.name),
        ),
        agent: run.agent.clone(),
        pinned: None,
        updated_at: run.created_at,
    }
}

pub(crate) fn title_of(message: &str) -> String {
    message.trim().lines().next().unwrap_or_default().chars().take(TITLE_CHARS).collect()
}
