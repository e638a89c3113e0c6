//! What the steps of one run share, and how a step is begun and finished.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_catalog::{Entry, Pipeline};
use skillwire_models::Model;
use skillwire_protocol::{
    ClientContext, FailureCode, FileInfo, FileKind, FileVersion, Loaded, Port, Run, RunEvent, RunRecord,
    StepPath, StepSetup, StepStatus, Verdict,
};
use skillwire_state::StateSnapshot;
use skillwire_tools::{Exposure, Grant};
use tracing::Instrument;

use super::{Earlier, Halt, Output, Resources, merge_files};
use crate::client_history;
use crate::record::{Log, RunHistory, Settled};

pub(crate) struct RunContext {
    pub resources: Arc<Resources>,
    pub snapshot: Arc<StateSnapshot>,
    pub log: Arc<Log>,
    /// The run as it was when this task began. Its message is the exact one, with any keys.
    pub info: Run,
    pub exposure: Exposure,
    pub client_context: Option<ClientContext>,
    /// Empty until the run has its turn.
    pub earlier: Earlier,
    /// The hashes of the files that the log already names.
    noted: Mutex<HashSet<String>>,
}

impl RunContext {
    /// `noted` has the hashes of the files that the log names already.
    pub fn new(
        resources: Arc<Resources>,
        snapshot: Arc<StateSnapshot>,
        log: Arc<Log>,
        noted: HashSet<String>,
    ) -> Self {
        let mut info = log.run();
        let exposure = Exposure::default();
        let client_context = log.history(|history| {
            history.opening().message.clone_into(&mut info.message);
            replay_exposure(history, &exposure);
            replay_approvals(history, &exposure);
            history.opening().context.cloned()
        });
        Self {
            resources,
            snapshot,
            log,
            info,
            exposure,
            client_context,
            earlier: Earlier::default(),
            noted: noted.into(),
        }
    }

    /// Before each call of this model.
    pub async fn check_budget(&self, model: &Model) -> Result<(), Halt> {
        let limits = &self.snapshot.settings().limits;
        let usage = self.log.usage();
        let cause = if usage.total() >= limits.tokens_per_run {
            format!(
                "The run has spent its {} tokens. Raise `limits.tokens_per_run` to resume it.",
                limits.tokens_per_run
            )
        } else if limits.usd_per_run.or(limits.usd_per_day).is_some() && !model.has_price() {
            format!(
                "The price of {} is unknown, so the budget in `limits` cannot be kept. Give its provider `prices`.",
                model.name()
            )
        } else if let Some(most) = limits.usd_per_run.filter(|most| self.known_cost() >= *most) {
            format!("The run has spent its ${most}. Raise `limits.usd_per_run` to resume it.")
        } else {
            return Ok(self.resources.daily_budget.check(&self.resources.store, limits).await?);
        };
        Err(Halt::failed(FailureCode::Limit, cause))
    }

    /// One call of an unknown price must not hide what the others have cost.
    fn known_cost(&self) -> f64 {
        let cost = |record: &Arc<RunRecord>| match &record.event {
            RunEvent::ModelCalled { usage, .. } => usage.cost_usd,
            _ => None,
        };
        let of_calls = || self.log.history(|history| history.records.iter().filter_map(cost).sum());
        self.log.usage().cost_usd.unwrap_or_else(of_calls)
    }

    /// A run that named no conversation has one of its own, with nothing before it.
    pub fn continues_conversation(&self) -> bool {
        self.info.conversation != self.info.id
    }

    /// What the earlier turns have read is in front of this one's model too.
    pub fn set_earlier(&mut self, earlier: Earlier) {
        earlier.runs.iter().for_each(|history| replay_exposure(history, &self.exposure));
        self.earlier = earlier;
    }

    pub fn client_instructions(&self) -> Option<&str> {
        self.client_context.as_ref().map(|context| context.instructions.as_str())
    }

    /// The skill, if it can run now.
    pub fn skill(&self, name: &str) -> Result<&Entry, Halt> {
        self.snapshot.runnable(&self.info.agent, name).map_err(Halt::unavailable)
    }

    /// Records the exact versions of these files, once each.
    pub fn note_versions<'a>(
        &self,
        skills: impl IntoIterator<Item = &'a Entry>,
        pipelines: impl IntoIterator<Item = &'a Pipeline>,
    ) {
        let skills = skills
            .into_iter()
            .map(|entry| &entry.skill)
            .map(|s| (FileKind::Skill, &s.id, &s.path, &s.hash, s.source.text()));
        let pipelines = pipelines
            .into_iter()
            .map(|p| (FileKind::Pipeline, &p.id, &p.path, &p.hash, Arc::clone(&p.source)));
        let mut noted = self.noted.lock();
        let mut files = Vec::new();
        for (kind, id, path, hash, source) in pipelines.chain(skills) {
            if !noted.contains(hash) {
                noted.insert(hash.clone());
                self.log.keep_text(hash, &source);
                files.push(FileVersion {
                    kind,
                    id: id.clone(),
                    path: path.display().to_string(),
                    hash: hash.clone(),
                });
            }
        }
        if !files.is_empty() {
            self.log.record(RunEvent::Versions { files });
        }
    }

    /// Opens a step, unless it is open already. Whatever finished before it is on disk first.
    pub async fn begin(
        &self,
        path: &StepPath,
        skill: Option<&str>,
        input: &str,
        files: &[FileInfo],
        call: Option<StepSetup>,
    ) -> Result<(), Halt> {
        self.log.settle().await?;
        if self.log.history(|history| history.begun(path).is_none()) {
            self.log.record(RunEvent::StepStarted {
                step: path.to_owned(),
                parent: path.parent(),
                skill: skill.map(str::to_owned),
                input: input.to_owned(),
                call,
                files: files.to_vec(),
            });
        }
        Ok(())
    }

    /// Does the work of a step and records how it ended, unless the log already has its result.
    pub async fn once(
        &self,
        path: &StepPath,
        work: impl Future<Output = Result<Output, Halt>>,
    ) -> Result<Output, Halt> {
        if let Some(Settled { output: text, port, cut, files, .. }) =
            self.log.history(|history| history.settled(path))
        {
            return Ok(Output { content: text.into(), files, port, cut });
        }
        let mut result =
            work.instrument(tracing::debug_span!(target: "runs", "step", step = path.as_str())).await;
        if let Ok(output) = &mut result {
            output.files =
                merge_files(output.files.iter().chain(&self.log.history(|history| history.files_made(path))));
        }
        match &result {
            Ok(output) if output.port == Some(Port::Error) => self.finish(path, StepStatus::Failed, output),
            Ok(output) => self.finish(path, StepStatus::Done, output),
            Err(Halt::Failed(failure)) => {
                self.finish(path, StepStatus::Failed, &failure.message.clone().into())
            }
            Err(_) => {}
        }
        result
    }

    pub fn offer_processes(&self, grant: &mut Grant) {
        if grant.has_effects() {
            let running = self.resources.processes.in_background(&self.info.conversation);
            grant.offer_processes(running.iter().map(|tracked| (&*tracked.info.id, &*tracked.info.command)));
        }
    }

    /// Tells the user something, once in a run.
    pub fn notice(&self, step: &StepPath, text: String) {
        if !self.log.history(|history| history.has_notice(&text)) {
            self.log.record(RunEvent::Notice { step: step.clone(), text });
        }
    }

    pub fn finish(&self, path: &StepPath, status: StepStatus, output: &Output) {
        let Output { content, files, port, cut } = output;
        let step = path.to_owned();
        self.log.record(RunEvent::StepFinished {
            step,
            status,
            output: content.text().into_owned(),
            port: port.clone(),
            truncated: cut.is_some(),
            cut: *cut,
            files: files.clone(),
        });
    }
}

fn replay_exposure(history: &RunHistory, exposure: &Exposure) {
    let user_said = |message: &str| exposure.user_said(skillwire_state::quotes::split(message).0);
    for record in &history.records {
        match &record.event {
            RunEvent::Started { message, context, .. } => {
                user_said(message);
                context
                    .iter()
                    .flat_map(client_history::turns)
                    .for_each(|exchange| user_said(&exchange.message));
            }
            RunEvent::Steered { message, .. } => user_said(message),
            RunEvent::ToolFinished { reads: Some(reads), output, .. } => exposure.observe(*reads, output),
            RunEvent::StepStarted { call: Some(StepSetup { loaded, .. }), .. }
            | RunEvent::Activated { loaded, .. } => {
                expose(loaded.as_deref(), exposure);
            }
            RunEvent::FilesShown { .. } => exposure.read_local_files(),
            RunEvent::Compacted { summary: Some(summary), .. } if summary.has_read_files => {
                exposure.read_local_files();
            }
            _ => {}
        }
    }
}

/// A path outside the workspace is allowed for one run.
fn replay_approvals(history: &RunHistory, exposure: &Exposure) {
    for record in &history.records {
        if let RunEvent::ToolFinished { reads: Some(_), step, call, .. } = &record.event
            && let Some((approval, Some(decision))) = history.approval(step, Some(call))
            && decision.decision == Verdict::Approve
        {
            exposure.approved(&approval.preview);
        }
    }
}

/// What was loaded counts as local files that the run has read.
pub(crate) fn expose(loaded: Option<&[Loaded]>, exposure: &Exposure) {
    if loaded.is_some_and(|loaded| loaded.iter().any(|part| part.bytes > 0)) {
        exposure.read_local_files();
    }
}
