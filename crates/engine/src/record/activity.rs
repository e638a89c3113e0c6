//! What a run did from its start or resumption until it ended or waited, as timed operations.
//! Metrics and traces are both made from this.

use std::collections::HashMap;
use std::sync::Arc;

use skillwire_protocol::{Run, RunEvent, RunRecord, StepPath, StepStatus, Usage};

/// Called on the run's own task as it ends or begins to wait, so it must be quick.
pub type Observer = Box<dyn Fn(&Activity<'_>) + Send + Sync>;

pub struct Activity<'a> {
    pub run: &'a Run,
    /// The number of the event that started or resumed the run.
    pub first: u32,
    pub began: u64,
    pub operations: Vec<Operation<'a>>,
}

pub struct Operation<'a> {
    /// Unique within the activity, as is `parent`, which is the number of a step.
    pub number: usize,
    pub parent: Option<usize>,
    pub kind: OperationKind<'a>,
    pub began: u64,
    pub ended: u64,
    pub failed: bool,
}

pub enum OperationKind<'a> {
    Step {
        path: &'a str,
        skill: Option<&'a str>,
    },
    Chat {
        model: &'a str,
        usage: Usage,
    },
    Tool {
        name: &'a str,
        call: &'a str,
    },
    /// A call that was refused or denied.
    Refusal,
}

#[derive(Default)]
struct Reader<'a> {
    operations: Vec<Operation<'a>>,
    /// The number of each open step's operation.
    steps: HashMap<&'a StepPath, usize>,
    calls: HashMap<(&'a StepPath, &'a str), u64>,
}

impl<'a> Activity<'a> {
    pub(super) fn of(run: &'a Run, records: &'a [Arc<RunRecord>], first: usize) -> Option<Self> {
        let (earlier, own) = records.split_at_checked(first)?;
        let opening = own.first()?;
        let mut reader = Reader::default();
        for start in unfinished_steps(earlier) {
            reader.read(start, opening.at, run.updated_at);
        }
        own.iter().for_each(|record| reader.read(&record.event, record.at, run.updated_at));
        Some(Self { run, first: opening.n, began: opening.at, operations: reader.operations })
    }
}

/// The events that started the steps which go on when the run does, parents first.
fn unfinished_steps(records: &[Arc<RunRecord>]) -> impl Iterator<Item = &RunEvent> {
    let mut open = std::collections::BTreeMap::new();
    for record in records {
        match &record.event {
            RunEvent::StepStarted { step, .. } => drop(open.insert(step, &record.event)),
            RunEvent::StepFinished { step, .. } => drop(open.remove(step)),
            _ => {}
        }
    }
    open.into_values()
}

impl<'a> Reader<'a> {
    /// A step lasts until `last`, the time at which the run ends or waits, unless it finishes sooner.
    fn read(&mut self, event: &'a RunEvent, at: u64, last: u64) {
        match event {
            RunEvent::StepStarted { step, parent, skill, .. } => {
                if let Some(&retried) = self.steps.get(step) {
                    self.operations[retried].ended = at;
                }
                let kind = OperationKind::Step { path: step.as_str(), skill: skill.as_deref() };
                let number = self.push(parent.as_ref(), kind, at, last, false);
                self.steps.insert(step, number);
            }
            RunEvent::ModelCalled { step, model, duration_ms, usage, ok, .. } => {
                let began = at.saturating_sub(*duration_ms);
                self.push(Some(step), OperationKind::Chat { model, usage: *usage }, began, at, !ok);
            }
            RunEvent::ToolCalled { step, call, .. } => drop(self.calls.insert((step, call), at)),
            RunEvent::ToolFinished { step, call, tool, ok, .. } => {
                let began = self.calls.remove(&(step, call)).unwrap_or(at);
                self.push(Some(step), OperationKind::Tool { name: tool, call }, began, at, !ok);
            }
            RunEvent::ToolRefused { step, .. } => {
                _ = self.push(Some(step), OperationKind::Refusal, at, at, false)
            }
            RunEvent::StepFinished { step, status, .. } => {
                if let Some(number) = self.steps.remove(step) {
                    self.operations[number].ended = at;
                    self.operations[number].failed = *status == StepStatus::Failed;
                }
            }
            _ => {}
        }
    }

    fn push(
        &mut self,
        step: Option<&StepPath>,
        kind: OperationKind<'a>,
        began: u64,
        ended: u64,
        failed: bool,
    ) -> usize {
        let parent = step.and_then(|step| self.steps.get(step)).copied();
        let number = self.operations.len();
        self.operations.push(Operation { number, parent, kind, began, ended, failed });
        number
    }
}
