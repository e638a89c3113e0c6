//! Connects a run to its checkpoint, and puts what its calls did to files in its log.

use std::sync::{Arc, LazyLock};

use skillwire_checkpoints::{Disk, Recording, Report, Subject};
use skillwire_common::paths::real_path;
use skillwire_protocol::{Run, RunEvent, StepPath};
use skillwire_state::StateSnapshot;

use skillwire_tools::{Observer, ToolOutput};

use super::{Halt, RunContext};
use crate::record::Log;

pub(crate) fn disk(snapshot: &StateSnapshot) -> Disk {
    Disk::new(&real_path(snapshot.settings().workspace.as_ref()))
}

pub(crate) fn subject(snapshot: &StateSnapshot, run: &Run) -> Subject {
    // Making its rules looks through the workspace, and only a command outside the sandbox needs them.
    let tools = Arc::clone(&snapshot.tools);
    let workspace = LazyLock::new(move || tools.workspace());
    Subject {
        run: run.id.clone(),
        conversation: run.conversation.clone(),
        owner: run.started_by.clone(),
        disk: disk(snapshot),
        file_bytes: snapshot.settings().limits.file_bytes,
        may_read: Box::new(move |path| workspace.allows(&path.to_string_lossy())),
    }
}

/// Begins to watch what a call does to files.
pub(crate) async fn begin(run: &RunContext, step: &StepPath) -> Result<(Arc<dyn Observer>, Recording), Halt> {
    let log = Arc::downgrade(&run.log);
    let report = move |report| log.upgrade().map_or((), |log| record(&log, report));
    let begun = run.resources.checkpoints.record(subject(&run.snapshot, &run.info), step.clone(), report);
    begun.await.map_err(Halt::unavailable)
}

/// A program may pass over the error that it was given when no copy could be kept.
pub(crate) fn with_refusal(output: ToolOutput, refusal: Option<String>) -> ToolOutput {
    match refusal {
        Some(refusal) => ToolOutput {
            ok: false,
            content: format!("{}\n[{refusal}]", output.content.text()).into(),
            ..output
        },
        None => output,
    }
}

pub(crate) fn record(log: &Log, Report { step, changes }: Report) {
    match changes {
        Ok(changes) if changes.is_empty() => {}
        Ok(changes) => log.record_if_open(RunEvent::FilesChanged { step, changes }),
        Err(cause) => log.record_if_open(RunEvent::Notice {
            step,
            text: format!(
                "The files that this step changed cannot be listed yet: {cause}. Their earlier content is kept, and \
                 they can be undone once that is mended."
            ),
        }),
    }
}
