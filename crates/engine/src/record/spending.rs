//! What a run adds to the totals of spending.

use skillwire_protocol::{Actor, Run, RunEvent, RunRecord, StepPath, Usage};
use skillwire_store::{Account, DAY_MS};

use super::RunHistory;

/// The model calls since the run last ended or waited. They are stored in the commit in which it does so again, and
/// so exactly once, also across a crash.
pub(super) fn unbooked(run: &Run, history: &RunHistory) -> Vec<(Account, Usage)> {
    let skill_of = |step: &StepPath| {
        history.step(step).iter().find_map(|record| match &record.event {
            RunEvent::StepStarted { skill, .. } => skill.clone(),
            _ => None,
        })
    };
    let book = |record: &RunRecord| match &record.event {
        RunEvent::ModelCalled { step, model, usage, .. } if usage.total() > 0 => {
            let account = Account {
                day: record.at / DAY_MS,
                skill: skill_of(step).unwrap_or_default(),
                model: model.clone(),
                schedule: if let Actor::Schedule(name) = &run.started_by {
                    name.clone()
                } else {
                    String::new()
                },
            };
            Some((account, *usage))
        }
        _ => None,
    };
    let since = history.records.iter().rev();
    let since =
        since.take_while(|record| !matches!(record.event, RunEvent::Waiting | RunEvent::Finished { .. }));
    since.filter_map(|record| book(record)).collect()
}
