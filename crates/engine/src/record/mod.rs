//! A run's events on their way to the store and then to clients.

mod activity;
mod artifacts;
mod hub;
mod keeping;
mod log;
mod past;
mod redact;
mod replies;

pub use activity::{Activity, Observer, Operation, OperationKind};
pub use hub::{Hub, Published, Watcher};
pub(crate) use log::{Log, Superseded};
pub(crate) use past::{Opening, Past, Settled};
pub(crate) use skillwire_plumbing::keys::Redactor;

use skillwire_protocol::{Run, RunEvent, RunRecord, RunStatus, Usage};

/// Brings a run's summary up to date with one more event.
fn advance(run: &mut Run, record: &RunRecord) {
    run.updated_at = record.at;
    match &record.event {
        RunEvent::Routed { routing, .. } => run.pipeline.clone_from(&routing.pipeline),
        RunEvent::Replied { usage, .. } | RunEvent::StepFinished { usage, .. } => run.usage += *usage,
        RunEvent::Waiting => run.status = RunStatus::Waiting,
        RunEvent::Resumed => (run.status, run.output, run.error) = (RunStatus::Running, None, None),
        RunEvent::Finished { status, output, error, .. } => {
            (run.status, run.output, run.error) = (*status, output.clone(), error.clone());
        }
        _ => {}
    }
}

/// The summary after just these events. The stored row may be behind them or ahead.
fn replayed(mut run: Run, events: &[RunRecord]) -> Run {
    (run.status, run.usage, run.output, run.error) = (RunStatus::Running, Usage::default(), None, None);
    events.iter().for_each(|record| advance(&mut run, record));
    run
}

/// Protocol types have string keys and no custom serialisers, so this cannot fail.
fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
