//! What a run did between two rests, as timed operations. Metrics and traces are both made from this.

use std::collections::HashMap;
use std::sync::Arc;

use skillwire_protocol::{Run, RunEvent, RunRecord, StepStatus, Usage};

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

struct OpenStep<'a> {
    number: usize,
    model: Option<&'a str>,
    /// A model call begins when the step has nothing else left to do.
    idle_since: u64,
}

#[derive(Default)]
struct Reader<'a> {
    operations: Vec<Operation<'a>>,
    steps: HashMap<&'a str, OpenStep<'a>>,
    calls: HashMap<(&'a str, &'a str), u64>,
}

impl<'a> Activity<'a> {
    pub(super) fn of(run: &'a Run, records: &'a [Arc<RunRecord>], first: usize) -> Option<Self> {
        let (earlier, own) = records.split_at_checked(first)?;
        let (opening, mut reader) = (own.first()?, Reader::default());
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
    /// A step lasts until `last`, the time at which the run rests, unless it finishes sooner.
    fn read(&mut self, event: &'a RunEvent, at: u64, last: u64) {
        match event {
            RunEvent::StepStarted { step, parent, skill, call, .. } => {
                if let Some(retried) = self.steps.get(step.as_str()) {
                    self.operations[retried.number].ended = at;
                }
                let kind = OperationKind::Step { path: step, skill: skill.as_deref() };
                let number = self.push(parent.as_deref(), kind, at, last, false);
                let model = call.as_ref().map(|call| call.model.as_str());
                self.steps.insert(step, OpenStep { number, model, idle_since: at });
            }
            RunEvent::Replied { step, usage, .. } => self.replied(step, *usage, at),
            RunEvent::ToolCalled { step, call, .. } => drop(self.calls.insert((step, call), at)),
            RunEvent::ToolFinished { step, call, tool, ok, .. } => {
                let began = self.calls.remove(&(step, call)).unwrap_or(at);
                self.push(Some(step), OperationKind::Tool { name: tool, call }, began, at, !ok);
                self.idle(step, at);
            }
            RunEvent::ToolRefused { step, .. } => {
                self.push(Some(step), OperationKind::Refusal, at, at, false);
                self.idle(step, at);
            }
            RunEvent::StepFinished { step, status, usage, .. } => {
                if *usage != Usage::default() {
                    self.replied(step, *usage, at);
                }
                if let Some(open) = self.steps.remove(step.as_str()) {
                    let operation = &mut self.operations[open.number];
                    (operation.ended, operation.failed) = (at, *status == StepStatus::Failed);
                }
            }
            _ => {}
        }
    }

    fn replied(&mut self, step: &str, usage: Usage, at: u64) {
        if let Some(&OpenStep { model: Some(model), idle_since, .. }) = self.steps.get(step) {
            self.push(Some(step), OperationKind::Chat { model, usage }, idle_since, at, false);
            self.idle(step, at);
        }
    }

    fn idle(&mut self, step: &str, at: u64) {
        if let Some(open) = self.steps.get_mut(step) {
            open.idle_since = at;
        }
    }

    fn push(
        &mut self,
        step: Option<&str>,
        kind: OperationKind<'a>,
        began: u64,
        ended: u64,
        failed: bool,
    ) -> usize {
        let parent = step.and_then(|step| self.steps.get(step)).map(|open| open.number);
        let number = self.operations.len();
        self.operations.push(Operation { number, parent, kind, began, ended, failed });
        number
    }
}
