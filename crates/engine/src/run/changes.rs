//! Connects a run to its checkpoint, and puts what its calls did to files in its log.

use skillwire_checkpoints::{Disk, Report, Subject};
use skillwire_protocol::{Run, RunEvent};
use skillwire_state::StateSnapshot;

use crate::record::Log;

pub(crate) fn subject(snapshot: &StateSnapshot, run: &Run) -> Subject {
    let workspace = snapshot.tools.workspace();
    Subject {
        run: run.id.clone(),
        conversation: run.conversation.clone(),
        owner: run.started_by.clone(),
        disk: Disk::new(workspace.root()),
        file_bytes: snapshot.settings().limits.file_bytes,
        may_read: Box::new(move |path| workspace.allows(&path.to_string_lossy())),
    }
}

pub(crate) fn record(log: &Log, Report { step, changes }: Report) {
    match changes {
        Ok(changes) if changes.is_empty() => {}
        Ok(changes) => log.record(RunEvent::FilesChanged { step, changes }),
        Err(cause) => log.record(RunEvent::Notice {
            step,
            text: format!(
                "The files that this step changed cannot be listed yet: {cause}. Their earlier content is kept, and \
                 they can be undone once that is mended."
            ),
        }),
    }
}
