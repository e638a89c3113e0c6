//! The calls in a model's replies: their order, their number, and those that the log has answered already.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use skillwire_protocol::{RunEvent, ToolCall};
use skillwire_tools::{Grant, READ_PROCESS, ToolOutput};

use super::call::Admitted;
use super::handler::{CallSite, CallSource};
use super::own_tools::{choosing, read_result};
use super::viewer::{Source, Viewer};
use super::{Setup, Step};
use crate::run::{Halt, RunContext};

const PARALLEL_CALLS: usize = 8;
const CALLS_PER_REPLY: usize = 64;
/// How often the same call may be made with nothing changed in between.
const REPEATS_ALLOWED: u32 = 2;
/// A model that asks this often, though it is refused, gets no more tools.
const REPEATS_STUCK: u32 = 4;

pub(super) struct Dispatcher<'a> {
    pub grant: Grant,
    pub site: CallSite<'a>,
    /// Results from before the step was driven again, by call id.
    recorded: HashMap<String, ToolOutput>,
    repeats: HashMap<(String, String), u32>,
    /// A tool other than the two for choosing a skill has been called.
    pub has_acted: bool,
}

impl<'a> Dispatcher<'a> {
    pub fn new(run: &'a RunContext, step: &'a Step<'a>, setup: &'a Setup<'a>) -> Self {
        let mut grant = setup.grant.clone();
        run.open_attachments(&mut grant);
        let mut recorded = HashMap::new();
        for record in run.log.history(|history| history.step(&step.path).to_vec()) {
            match &record.event {
                RunEvent::ToolFinished { call, output, ok, .. } => {
                    recorded
                        .insert(call.clone(), ToolOutput { ok: *ok, ..ToolOutput::success(output.as_str()) });
                }
                RunEvent::ToolRefused { call, reason, .. } => {
                    recorded.insert(call.clone(), ToolOutput::failure(reason.as_str()));
                }
                RunEvent::Activated { skill, tools, .. } => {
                    grant = run
                        .skill(skill)
                        .map_or_else(|_| grant.keep(&[]), |entry| grant.narrow(entry).keep(tools));
                }
                _ => {}
            }
        }
        run.offer_processes(&mut grant);
        let site = CallSite { run, path: &step.path, source: CallSource::Model(step, setup), share: None };
        Self { grant, site, recorded, repeats: HashMap::new(), has_acted: false }
    }

    pub fn is_stuck(&self) -> bool {
        self.repeats.values().any(|count| *count >= REPEATS_STUCK)
    }

    pub fn forget_repeats(&mut self) {
        self.repeats.clear();
    }

    /// One result for each call, in order. Calls that only read run side by side, and all others one by one.
    pub async fn run(&mut self, calls: &[ToolCall]) -> Result<Vec<ToolOutput>, Halt> {
        let share = read_result::share_of_each(self.site, &self.grant, calls.len())?;
        self.site.share = Some(share);
        self.grant.set_page_bytes(share);
        let mut results: Vec<Option<ToolOutput>> = calls.iter().map(|_| None).collect();
        let mut batch = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let admitted = match self.admit(index, call).await {
                Ok(admitted) => admitted,
                Err(result) => {
                    results[index] = Some(result);
                    continue;
                }
            };
            let is_alone = !admitted.can_overlap;
            if is_alone {
                self.execute(&mut batch, &mut results).await?;
            }
            batch.push((index, call, admitted));
            if is_alone || batch.len() == PARALLEL_CALLS {
                self.execute(&mut batch, &mut results).await?;
            }
        }
        self.execute(&mut batch, &mut results).await?;
        if self.site.run.log.history(|history| history.has_shortened_result(self.site.path)) {
            self.grant.offer_read_result();
        }
        self.site.run.offer_processes(&mut self.grant);
        let mut results: Vec<ToolOutput> = results.into_iter().flatten().collect();
        for (call, result) in calls.iter().zip(&mut results) {
            let files =
                self.site.run.log.history(|history| history.result_files(self.site.path, &call.id).to_vec());
            if !files.is_empty() {
                let mut viewer = Viewer::new(self.site, &mut self.grant)?;
                viewer.room /= calls.len();
                result.content.0.extend(Box::pin(viewer.show(&files, Source::Result)).await?);
            }
        }
        Ok(results)
    }

    /// The call, ready to run, or else the result that it gets without running.
    async fn admit(&mut self, index: usize, call: &ToolCall) -> Result<Admitted, ToolOutput> {
        self.has_acted |= !choosing::is_for_choosing(&call.name);
        let admitted = self.site.admit(&self.grant, call).await;
        let same = (call.name.clone(), call.arguments.clone());
        if admitted.as_ref().is_ok_and(|admitted| admitted.facts.effects) {
            // Something may have changed, so other calls are worth making again.
            self.repeats.retain(|other, _| *other == same);
        } else if call.name == READ_PROCESS {
            // Each gives what is new.
            self.repeats.remove(&same);
        }
        let count = *self.repeats.entry(same).and_modify(|count| *count += 1).or_insert(1);
        if let Some(result) = self.recorded.remove(&call.id) {
            Err(result)
        } else if index >= CALLS_PER_REPLY {
            Err(self.site.refuse(call, &format!("One reply may make at most {CALLS_PER_REPLY} calls.")))
        } else if count > REPEATS_ALLOWED && admitted.is_ok() {
            Err(self
                .site
                .refuse(call, "This repeats an earlier call exactly. Use that result, or do something else."))
        } else {
            admitted.map_err(|rejection| self.site.reject(call, rejection))
        }
    }

    /// Runs the batch side by side, and empties it.
    async fn execute(
        &mut self,
        batch: &mut Vec<(usize, &ToolCall, Admitted)>,
        results: &mut [Option<ToolOutput>],
    ) -> Result<(), Halt> {
        let mut running = Vec::new();
        let mut places = Vec::new();
        for (index, call, admitted) in batch.drain(..) {
            running.push(self.site.execute(&self.grant, call, admitted));
            places.push(index);
        }
        for (index, (output, narrowed)) in places.into_iter().zip(try_join_all(running).await?) {
            results[index] = Some(output);
            if let Some(grant) = narrowed {
                self.grant = grant;
            }
        }
        Ok(())
    }
}
