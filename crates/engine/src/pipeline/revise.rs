//! Resuming with edited files. Work is kept only where the stage, and all that led to it, is still the same.

use std::collections::HashSet;

use skillwire_catalog::{Fingerprint, MAX_NESTING, Pipeline, StageFiles, counterparts, fingerprints};
use skillwire_protocol::{RunEvent, Stage, StepPath, StepStatus};
use skillwire_state::Library;

use crate::record::{RunHistory, Settled};

/// The skills and pipelines of one moment, as one agent has them.
#[derive(Clone, Copy)]
pub(crate) struct Files<'a> {
    pub library: &'a Library,
    pub agent: &'a str,
}

impl StageFiles for Files<'_> {
    fn skill(&self, name: &str) -> Option<&str> {
        self.library.find(self.agent, name).map(|entry| entry.skill.hash.as_str())
    }

    fn pipeline(&self, name: &str) -> Option<&Pipeline> {
        super::find(&self.library.catalog, name).ok()
    }
}

/// How a stage of today's pipeline relates to the pipeline as it was.
pub(super) enum Change<'a> {
    /// It had this id.
    None(&'a str),
    /// It has the same task, and does it with another model, schema, skill text or sub-pipeline text.
    Method,
    Task,
}

/// One for each of today's stages. `None` if the pipeline is missing on either side.
pub(super) fn changes<'a>(
    (old, old_name): (&'a Files<'_>, &str),
    (new, new_name): (&Files<'_>, &str),
) -> Option<Vec<Change<'a>>> {
    let (before, after) = (old.pipeline(old_name)?, new.pipeline(new_name)?);
    let old_prints = fingerprints(before, old);
    let new_prints = fingerprints(after, new);
    let change = |(counterpart, print): (Option<usize>, &Fingerprint)| match counterpart {
        Some(index) if old_prints[index].whole == print.whole => Change::None(&before.file.stages[index].id),
        Some(index) if old_prints[index].task == print.task => Change::Method,
        _ => Change::Task,
    };
    Some(
        counterparts((before, &old_prints), (after, &new_prints))
            .into_iter()
            .zip(&new_prints)
            .map(change)
            .collect(),
    )
}

/// The events that take back what the edits have outdated.
pub(crate) fn revise(history: &RunHistory, pipeline: &str, old: Files<'_>, new: Files<'_>) -> Vec<RunEvent> {
    let mut revision = Revision { history, old, new, events: Vec::new() };
    revision.pipeline(pipeline, None, 0);
    revision.events
}

struct Revision<'a> {
    history: &'a RunHistory,
    old: Files<'a>,
    new: Files<'a>,
    events: Vec<RunEvent>,
}

impl Revision<'_> {
    fn pipeline(&mut self, name: &str, parent: Option<&StepPath>, depth: usize) {
        let (old, new) = (self.old, self.new);
        let Some(changes) = changes((&old, name), (&new, name)).filter(|_| depth <= MAX_NESTING) else {
            return;
        };
        let stages = new.pipeline(name).map_or(&[][..], |pipeline| &pipeline.file.stages);
        for (stage, change) in stages.iter().zip(changes) {
            let path = StepPath::within(parent, &stage.id);
            match change {
                _ if self.history.was_left_out(&path) => {}
                Change::None(id) if id == stage.id => {}
                Change::None(id) => {
                    let result = self.history.settled(&StepPath::within(parent, id));
                    self.events.extend(result.map(|result| result.reused_as(path)));
                }
                Change::Method => self.method(stage, &path, depth),
                Change::Task => self.reopen(&path, true),
            }
        }
        let ids: HashSet<&str> = stages.iter().map(|stage| stage.id.as_str()).collect();
        let earlier = old.pipeline(name).into_iter().flat_map(|pipeline| &pipeline.file.stages);
        for gone in earlier.filter(|stage| !ids.contains(stage.id.as_str())) {
            self.reopen(&StepPath::within(parent, &gone.id), true);
        }
    }

    /// What was finished by the old method is done again. What was under way goes on, so that its calls are not repeated.
    fn method(&mut self, stage: &Stage, path: &StepPath, depth: usize) {
        if stage.for_each.is_none() && stage.r#loop.is_none() {
            return self.unit(stage, path, depth);
        }
        self.reopen(path, false);
        let first = usize::from(stage.r#loop.is_some());
        let history = self.history;
        let parts =
            (first..).map(|number| path.child(number)).take_while(|part| !history.step(part).is_empty());
        for (place, part) in parts.enumerate() {
            // A later round's input came from a round that is now done again.
            if place > 0 && stage.r#loop.is_some() {
                self.reopen(&part, true)
            } else {
                self.unit(stage, &part, depth)
            }
        }
    }

    fn unit(&mut self, stage: &Stage, path: &StepPath, depth: usize) {
        if let Some(inner) = &stage.pipeline {
            self.pipeline(inner, Some(path), depth + 1);
        }
        let was_answered =
            matches!(self.history.settled(path), Some(Settled { status: StepStatus::Done, .. }));
        self.reopen(path, was_answered && stage.pipeline.is_none() && stage.tool.is_none());
    }

    fn reopen(&mut self, path: &StepPath, afresh: bool) {
        if !self.history.step(path).is_empty() {
            self.events.push(RunEvent::StepReopened { step: path.to_owned(), afresh });
        }
    }
}
