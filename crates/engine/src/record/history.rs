//! What a run has done so far, indexed for the questions that driving it again asks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use skillwire_protocol::{
    Actor, Approval, ClientContext, Cut, Decision, EditorRun, FileInfo, FileVersion, Port, Rewrite, Routing,
    RunEvent, RunRecord, StepPath, StepStatus, Verdict,
};

#[derive(Default)]
pub(crate) struct RunHistory {
    pub records: Vec<Arc<RunRecord>>,
    /// In order, so that the steps inside one lie together.
    by_step: BTreeMap<StepPath, Vec<Arc<RunRecord>>>,
    /// The latest approval for each call, or for each step that is itself a review.
    approvals: HashMap<StepPath, HashMap<Option<String>, Approval>>,
    /// What each step's calls did to files.
    file_changes: BTreeMap<StepPath, Vec<Arc<RunRecord>>>,
    /// The files in the results of each step's calls, by call.
    result_files: HashMap<StepPath, HashMap<String, Vec<FileInfo>>>,
    /// The messages that joined the run, and its compactions. They outlast the step that recorded them.
    pub lasting: Vec<Arc<RunRecord>>,
    is_pipeline: bool,
    notices: HashSet<String>,
    /// The calls that have waited for a person in mid-course, and have no result yet.
    paused: HashSet<(StepPath, String)>,
    /// The approvals that wait, by id.
    pub open: HashMap<String, Approval>,
    decisions: HashMap<String, Decision>,
    /// The number of the event with which the run last ended. Only a person starts it again after that.
    pub ended_at: Option<u32>,
    routed_at: Option<u32>,
}

/// A stage or step that needs no more work.
pub(crate) struct Settled {
    pub status: StepStatus,
    pub output: String,
    pub port: Option<Port>,
    pub cut: Option<Cut>,
    pub files: Vec<FileInfo>,
}

impl Settled {
    /// The event that gives this result to a stage without running it.
    pub fn reused_as(self, step: StepPath) -> RunEvent {
        let Self { status, output, port, cut, files } = self;
        let status = if status == StepStatus::Skipped { status } else { StepStatus::Reused };
        RunEvent::StepFinished { step, status, output, port, truncated: cut.is_some(), cut, files }
    }
}

/// What the request asked for, from the run's first event.
#[derive(Default)]
pub(crate) struct Opening<'a> {
    pub message: &'a str,
    pub started_by: Option<&'a Actor>,
    pub pipeline: Option<&'a String>,
    pub skill: Option<&'a String>,
    pub editor: Option<&'a EditorRun>,
    pub workspace: Option<&'a String>,
    pub reply_to: Option<&'a String>,
    pub context: Option<&'a ClientContext>,
    pub agent: &'a str,
    pub files: &'a [FileInfo],
    pub is_replacement: bool,
    pub leaves_skill: bool,
}

impl<'a> Opening<'a> {
    pub fn of(first: Option<&'a RunRecord>) -> Self {
        match first.map(|record| &record.event) {
            Some(RunEvent::Started {
                message,
                started_by,
                pipeline,
                skill,
                editor,
                workspace,
                reply_to,
                context,
                agent,
                files,
                replaces,
                leave_skill,
                ..
            }) => Self {
                message,
                started_by: started_by.as_ref(),
                pipeline: pipeline.as_ref(),
                skill: skill.as_ref(),
                editor: editor.as_ref(),
                workspace: workspace.as_ref(),
                reply_to: reply_to.as_ref(),
                context: context.as_ref(),
                agent,
                files,
                is_replacement: replaces.is_some(),
                leaves_skill: *leave_skill,
            },
            _ => Self::default(),
        }
    }
}

impl RunHistory {
    pub fn of(records: Vec<RunRecord>) -> Self {
        let mut history = Self::default();
        records.into_iter().for_each(|record| history.push(record.into()));
        history
    }

    pub fn only(&self, keep: impl Fn(&RunRecord) -> bool) -> Self {
        let mut history = Self::default();
        self.records.iter().filter(|record| keep(record)).for_each(|record| history.push(Arc::clone(record)));
        history
    }

    pub fn opening(&self) -> Opening<'_> {
        Opening::of(self.records.first().map(Arc::as_ref))
    }

    pub fn push(&mut self, record: Arc<RunRecord>) {
        if let RunEvent::ToolFinished { step, call, files, .. } = &record.event {
            if !self.paused.is_empty() {
                self.paused.remove(&(step.clone(), call.clone()));
            }
            if !files.is_empty() {
                self.result_files.entry(step.clone()).or_default().insert(call.clone(), files.clone());
            }
        }
        match &record.event {
            RunEvent::StepReopened { step, afresh: true } => self.forget(step),
            RunEvent::StepReopened { step, .. }
            | RunEvent::StepStarted { step, .. }
            | RunEvent::Replied { step, .. }
            | RunEvent::ToolRequested { step, .. }
            | RunEvent::ToolCalled { step, .. }
            | RunEvent::ToolFinished { step, .. }
            | RunEvent::ToolRefused { step, .. }
            | RunEvent::Activated { step, .. }
            | RunEvent::AskedAgain { step, .. }
            | RunEvent::FilesShown { step, .. }
            | RunEvent::ToolsShown { step, .. }
            | RunEvent::StepFinished { step, .. } => {
                self.by_step.entry(step.clone()).or_default().push(Arc::clone(&record))
            }
            RunEvent::Steered { step, .. } | RunEvent::Compacted { step, .. } => {
                self.by_step.entry(step.clone()).or_default().push(Arc::clone(&record));
                self.lasting.extend(self.is_chat_step(step).then(|| Arc::clone(&record)));
            }
            RunEvent::FilesChanged { step, .. } => {
                self.file_changes.entry(step.clone()).or_default().push(Arc::clone(&record))
            }
            RunEvent::ToolPaused { step, call } => _ = self.paused.insert((step.clone(), call.clone())),
            RunEvent::Notice { text, .. } => _ = self.notices.insert(text.clone()),
            RunEvent::Routed { routing, .. } => {
                self.routed_at.get_or_insert(record.n);
                self.is_pipeline = routing.pipeline.is_some();
            }
            RunEvent::ApprovalRequested { approval } => {
                self.approvals
                    .entry(approval.step.clone())
                    .or_default()
                    .insert(approval.call.clone(), approval.clone());
                self.open.insert(approval.id.clone(), approval.clone());
            }
            RunEvent::ApprovalResolved { id, decision, .. } => {
                self.open.remove(id);
                self.decisions.insert(id.clone(), decision.clone());
            }
            RunEvent::Finished { .. } => {
                // A resumed run asks again whatever was unanswered or denied.
                self.ended_at = Some(record.n);
                self.open.clear();
                self.decisions.retain(|_, decision| decision.decision == Verdict::Approve);
            }
            _ => {}
        }
        self.records.push(record);
    }

    /// Makes it as if the step, and those inside it, had never begun. An approval of their work goes with them.
    fn forget(&mut self, path: &StepPath) {
        let inside = self.by_step.range(path.descendants()).map(|(step, _)| step.clone());
        for step in inside.chain([path.to_owned()]).collect::<Vec<_>>() {
            self.by_step.remove(&step);
            self.approvals.remove(&step);
            self.file_changes.remove(&step);
            self.result_files.remove(&step);
            self.paused.retain(|(paused, _)| *paused != step);
        }
    }

    pub fn step(&self, path: &StepPath) -> &[Arc<RunRecord>] {
        self.by_step.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether the step speaks with the user, and so sees the conversation and becomes part of it. A stage, a
    /// delegate and a worker have a transcript of their own.
    pub fn is_chat_step(&self, path: &StepPath) -> bool {
        !self.is_pipeline && path.parent().is_none()
    }

    /// The records of each such step that has asked a model, in order.
    pub fn chat_steps(&self) -> Vec<(&StepPath, &[Arc<RunRecord>])> {
        let asks_model = |records: &[Arc<RunRecord>]| {
            records.iter().any(|record| matches!(record.event, RunEvent::StepStarted { call: Some(_), .. }))
        };
        let steps =
            self.by_step.iter().filter(|(path, records)| self.is_chat_step(path) && asks_model(records));
        let mut steps: Vec<_> = steps.map(|(path, records)| (path, records.as_slice())).collect();
        steps.sort_by_key(|(_, records)| records[0].n);
        steps
    }

    /// The turn that the run's message has become part of.
    pub fn joined(&self) -> Option<&String> {
        self.records.iter().find_map(|record| match &record.event {
            RunEvent::Joined { into } => Some(into),
            _ => None,
        })
    }

    /// The files that the step, and those inside it, made or changed, as they left them.
    pub fn files_made(&self, path: &StepPath) -> Vec<FileInfo> {
        if self.file_changes.is_empty() {
            return Vec::new();
        }
        let inside = self.file_changes.range(path.descendants()).map(|(_, records)| records);
        let mut records: Vec<_> = inside.chain(self.file_changes.get(path)).flatten().collect();
        records.sort_by_key(|record| record.n);
        let mut latest = indexmap::IndexMap::new();
        for record in records {
            let RunEvent::FilesChanged { changes, .. } = &record.event else { continue };
            latest.extend(changes.iter().map(|change| (&change.path, &change.file)));
        }
        latest.into_values().flatten().cloned().collect()
    }

    pub fn result_files(&self, step: &StepPath, call: &str) -> &[FileInfo] {
        self.result_files.get(step).and_then(|calls| calls.get(call)).map_or(&[], Vec::as_slice)
    }

    pub fn is_paused(&self, step: &StepPath, call: &str) -> bool {
        !self.paused.is_empty() && self.paused.contains(&(step.clone(), call.to_owned()))
    }

    pub fn has_notice(&self, text: &str) -> bool {
        self.notices.contains(text)
    }

    /// A failure counts only when an error edge took it. Any other is tried again.
    pub fn settled(&self, path: &StepPath) -> Option<Settled> {
        match &self.step(path).last()?.event {
            RunEvent::StepFinished { status, output, port, cut, files, .. }
                if *status != StepStatus::Failed || port.is_some() =>
            {
                Some(Settled {
                    status: *status,
                    output: output.clone(),
                    port: port.clone(),
                    cut: *cut,
                    files: files.clone(),
                })
            }
            _ => None,
        }
    }

    /// A run of part of a pipeline settles the other stages before it is routed.
    pub fn was_left_out(&self, path: &StepPath) -> bool {
        self.step(path)
            .first()
            .is_some_and(|first| self.routed_at.is_none_or(|routed_at| first.n < routed_at))
    }

    /// The event that began the step, if that attempt is still going on.
    pub fn begun(&self, path: &StepPath) -> Option<&Arc<RunRecord>> {
        let mut newest_first = self.step(path).iter().rev();
        let edge = newest_first.find(|record| {
            matches!(record.event, RunEvent::StepStarted { .. } | RunEvent::StepFinished { .. })
        })?;
        (matches!(edge.event, RunEvent::StepStarted { .. }) && self.ended_at < Some(edge.n)).then_some(edge)
    }

    /// How many attempts at the step have failed since the run last ended.
    pub fn failures(&self, path: &StepPath) -> u32 {
        let recent = self.step(path).iter().filter(|record| self.ended_at < Some(record.n));
        recent
            .filter(|record| {
                matches!(record.event, RunEvent::StepFinished { status: StepStatus::Failed, .. })
            })
            .count() as u32
    }

    pub fn ends_refused(&self, path: &StepPath) -> bool {
        self.step(path).last().is_some_and(|record| matches!(record.event, RunEvent::ToolRefused { .. }))
    }

    /// Whether the step, or one inside it, last made a call that may or may not have taken effect.
    pub fn ends_in_doubt(&self, path: &StepPath) -> bool {
        let inside = self.by_step.range(path.descendants()).map(|(step, _)| step);
        inside.chain([path]).filter(|step| self.settled(step).is_none()).any(|step| {
            let mut recent = self.step(step).iter().rev().take_while(|record| self.ended_at < Some(record.n));
            let last = recent.find(|record| {
                !matches!(
                    record.event,
                    RunEvent::StepFinished { .. } | RunEvent::FilesShown { .. } | RunEvent::Compacted { .. }
                )
            });
            last.is_some_and(|record| matches!(record.event, RunEvent::ToolFinished { in_doubt: true, .. }))
        })
    }

    /// The steps inside this one that have begun and not ended.
    pub fn open_steps(&self, path: &StepPath) -> Vec<StepPath> {
        let inside = self.by_step.range(path.descendants()).map(|(step, _)| step);
        inside.filter(|step| self.begun(step).is_some()).cloned().collect()
    }

    /// The approval asked for this call, and its answer unless it still waits.
    pub fn approval(&self, step: &StepPath, call: Option<&str>) -> Option<(&Approval, Option<&Decision>)> {
        let approval = self.approvals.get(step)?.get(&call.map(str::to_owned))?;
        let decision = self.decisions.get(&approval.id);
        (decision.is_some() || self.open.contains_key(&approval.id)).then_some((approval, decision))
    }

    /// Calls with effects that began since the run last ended and have no result, as (step, call, tool).
    pub fn cut_calls(&self) -> Vec<(StepPath, String, String)> {
        let mut cut = indexmap::IndexMap::new();
        for record in self.records.iter().filter(|record| self.ended_at < Some(record.n)) {
            match &record.event {
                RunEvent::ToolCalled { step, call, tool, effects: true, .. } => {
                    _ = cut.insert((step, call), tool)
                }
                // A paused call finds out by itself whether its command is still there.
                RunEvent::ToolFinished { step, call, .. } | RunEvent::ToolPaused { step, call } => {
                    _ = cut.swap_remove(&(step, call))
                }
                _ => {}
            }
        }
        cut.into_iter().map(|((step, call), tool)| (step.clone(), call.clone(), tool.clone())).collect()
    }

    pub fn routing(&self) -> Option<(Routing, Option<Rewrite>)> {
        self.records.iter().rev().find_map(|record| match &record.event {
            RunEvent::Routed { routing, rewrite } => Some((routing.clone(), rewrite.clone())),
            _ => None,
        })
    }

    /// Oldest first, so a later version of a file replaces an earlier one.
    pub fn versions(&self) -> impl Iterator<Item = &FileVersion> {
        self.records.iter().flat_map(|record| match &record.event {
            RunEvent::Versions { files } => files.as_slice(),
            _ => &[],
        })
    }
}
