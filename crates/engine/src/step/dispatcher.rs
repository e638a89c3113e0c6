//! The calls in a model's replies: their order, their number, and those that the log has answered already.

use std::collections::{HashMap, HashSet};

use futures_util::future::try_join_all;
use skillwire_protocol::{RunEvent, ToolCall};
use skillwire_tools::{Grant, READ_PROCESS, Rejection};

use super::call::Admitted;
use super::handler::{CallSite, CallSource};
use super::own_tools::{choosing, read_result};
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
    /// The calls that had their result before the step was driven again.
    recorded: HashSet<String>,
    repeats: HashMap<(String, String), u32>,
    /// A tool other than the two for choosing a skill has been called.
    pub has_acted: bool,
}

impl<'a> Dispatcher<'a> {
    pub fn new(run: &'a RunContext, step: &'a Step<'a>, setup: &'a Setup<'a>) -> Self {
        let mut grant = setup.grant.clone();
        run.open_attachments(&mut grant);
        let mut recorded = HashSet::new();
        for record in run.log.history(|history| history.step(&step.path).to_vec()) {
            match &record.event {
                RunEvent::ToolFinished { call, .. } | RunEvent::ToolRefused { call, .. } => {
                    recorded.insert(call.clone());
                }
                RunEvent::ToolsShown { tools, .. } => grant.show_only(tools),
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

    /// Makes the calls on record that have no result yet, and gives how many rounds count against the step's limit.
    /// A person who resumes a run gives each step all its rounds anew.
    pub async fn catch_up(&mut self) -> Result<u32, Halt> {
        let CallSite { run, path, .. } = self.site;
        let (records, ended_at) = run.log.history(|history| (history.step(path).to_vec(), history.ended_at));
        let mut rounds = 0;
        for record in records {
            match &record.event {
                RunEvent::Replied { calls, .. } if !calls.is_empty() => {
                    self.run(calls).await?;
                    if ended_at < Some(record.n) { rounds += 1 } else { self.forget_repeats() }
                }
                RunEvent::Steered { .. } => self.forget_repeats(),
                _ => {}
            }
        }
        Ok(rounds)
    }

    pub fn is_stuck(&self) -> bool {
        self.repeats.values().any(|count| *count >= REPEATS_STUCK)
    }

    pub fn forget_repeats(&mut self) {
        self.repeats.clear();
    }

    /// Records a result for each call. Calls that only read run side by side, and all others one by one.
    pub async fn run(&mut self, calls: &[ToolCall]) -> Result<(), Halt> {
        let share = read_result::share_of_each(self.site, &self.grant, calls.len())?;
        self.site.share = Some(share);
        self.grant.set_page_bytes(share);
        let mut batch = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let Some(admitted) = self.admit(index, call).await else { continue };
            let is_alone = !admitted.can_overlap;
            if is_alone {
                self.execute(&mut batch).await?;
            }
            batch.push((call, admitted));
            if is_alone || batch.len() == PARALLEL_CALLS {
                self.execute(&mut batch).await?;
            }
        }
        self.execute(&mut batch).await?;
        self.site.run.offer_processes(&mut self.grant);
        Ok(())
    }

    /// The call, if it is to run. Any other has its result on record afterwards.
    async fn admit(&mut self, index: usize, call: &ToolCall) -> Option<Admitted> {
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
        if self.recorded.remove(&call.id) {
            return None;
        }
        let rejection = match admitted {
            _ if index >= CALLS_PER_REPLY => {
                Rejection::Refused(format!("One reply may make at most {CALLS_PER_REPLY} calls."))
            }
            Ok(_) if count > REPEATS_ALLOWED => Rejection::Refused(
                "This repeats an earlier call exactly. Use that result, or do something else.".into(),
            ),
            Ok(admitted) => return Some(admitted),
            Err(rejection) => rejection,
        };
        self.site.reject(call, rejection);
        None
    }

    /// Runs the batch side by side, and empties it.
    async fn execute(&mut self, batch: &mut Vec<(&ToolCall, Admitted)>) -> Result<(), Halt> {
        let mut running = Vec::new();
        for (call, admitted) in batch.drain(..) {
            running.push(self.site.execute(&self.grant, call, admitted));
        }
        if let Some(grant) =
            try_join_all(running).await?.into_iter().filter_map(|(_, changed)| changed).next_back()
        {
            self.grant = grant;
        }
        Ok(())
    }
}
