//! Carrying out the calls in a reply. Every failure becomes a result that the model can act on.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::join_all;
use skillwire_protocol::{ApprovalKind, Preview, RunEvent, RunRecord, ToolCall, Verdict};
use skillwire_state::management::is_management;
use skillwire_tools::{Call, Grant, Rejection, ToolOutput};

use super::{Setup, Step, host};
use crate::run::{Halt, Question, RunContext};

pub(crate) const HOLDS_MARK: &str = "The call holds `[redacted key]`, which stands for a key that is hidden. It would \
    put that mark in the key's place, so it was not made. Change only the parts around the key, as an edit does.";
const STAGE_HOLDS_MARK: &str = "The call was not made, because it holds `[redacted key]` where a key was. Models and \
    people are shown that mark, and a run cannot get back a key that has changed since. Let tool stages pass the \
    text on, or start the run again.";
const PARALLEL_CALLS: usize = 8;
const CALLS_PER_REPLY: usize = 64;
/// How often the same call may be made with nothing changed in between.
const REPEATS_ALLOWED: u32 = 2;
/// A model that asks this often, though it is refused, gets no more tools.
const REPEATS_STUCK: u32 = 4;

pub struct Dispatcher<'a> {
    pub grant: Grant,
    pub(super) caller: Caller<'a>,
    pub(super) step: &'a Step<'a>,
    pub(super) setup: &'a Setup<'a>,
    /// Results from before the step was driven again, by call id.
    recorded: HashMap<String, ToolOutput>,
    repeats: HashMap<(String, String), u32>,
    /// A tool other than the two for choosing a skill has been called.
    pub(super) has_acted: bool,
}

/// Whose calls these are.
#[derive(Clone, Copy)]
pub(super) struct Caller<'a> {
    pub run: &'a RunContext,
    pub step: &'a str,
    pub skill: Option<&'a str>,
    /// A tool stage's results are data, and are never cut.
    pub verbatim: bool,
    /// The bytes of one result that the model has room for. None when no model of this run reads it.
    pub share: Option<usize>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(run: &'a RunContext, step: &'a Step<'a>, setup: &'a Setup<'a>) -> Self {
        let (mut grant, mut recorded) = (setup.grant.clone(), HashMap::new());
        for record in run.log.history(|history| history.step(step.key).to_vec()) {
            match &record.event {
                RunEvent::ToolFinished { call, output, ok, .. } => {
                    recorded.insert(call.clone(), ToolOutput { text: output.clone(), ok: *ok });
                }
                RunEvent::ToolRefused { call, reason, .. } => {
                    drop(recorded.insert(call.clone(), failure(reason)))
                }
                RunEvent::Activated { skill, tools, .. } => {
                    grant = run
                        .skill(skill)
                        .map_or_else(|_| grant.keep(&[]), |entry| grant.narrow(entry).keep(tools));
                }
                _ => {}
            }
        }
        let caller = Caller {
            run,
            step: step.key,
            skill: step.skill.map(|entry| entry.skill.id.as_str()),
            verbatim: false,
            share: None,
        };
        Self { grant, caller, step, setup, recorded, repeats: HashMap::new(), has_acted: false }
    }

    pub fn is_stuck(&self) -> bool {
        self.repeats.values().any(|count| *count >= REPEATS_STUCK)
    }

    pub fn forget_repeats(&mut self) {
        self.repeats.clear();
    }

    pub fn refuse_all(&self, calls: &[ToolCall], reason: &str) {
        calls.iter().for_each(|call| drop(self.caller.refuse(call, reason)));
    }

    /// One result for each call, in order. Calls that only read run side by side, and all others one by one.
    pub async fn run(&mut self, calls: &[ToolCall]) -> Result<Vec<ToolOutput>, Halt> {
        self.share_room(calls.len());
        let caller = self.caller;
        let mut results: Vec<Option<ToolOutput>> = calls.iter().map(|_| None).collect();
        let mut reading = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let prepared = match self.admit(index, call).await {
                Ok(prepared) => prepared,
                Err(result) => {
                    results[index] = Some(result);
                    continue;
                }
            };
            let only_reads =
                !prepared.effects() && prepared.approval().is_none() && prepared.host_arguments().is_none();
            if !only_reads || reading.len() == PARALLEL_CALLS {
                read_together(caller, &mut reading, &mut results).await?;
            }
            if only_reads {
                reading.push((index, call, prepared));
            } else if let Some(arguments) =
                prepared.host_arguments().filter(|_| is_management(prepared.tool()))
            {
                results[index] = Some(Box::pin(caller.manage(call, &prepared, arguments)).await?);
            } else if let Some(denial) = caller.seek_approval(call, &prepared).await? {
                results[index] = Some(denial);
            } else if let Some(arguments) = prepared.host_arguments() {
                caller.announce(call, prepared.effects()).await?;
                let output = Box::pin(self.host(call, prepared.tool(), arguments)).await?;
                results[index] = Some(caller.finish(call, prepared.tool(), output));
            } else {
                results[index] = Some(caller.execute(call, prepared).await?);
            }
        }
        read_together(caller, &mut reading, &mut results).await?;
        let results: Vec<ToolOutput> = results.into_iter().flatten().collect();
        self.offer_the_rest(&results);
        Ok(results)
    }

    /// The call, ready to run, or else the result that it gets without running.
    async fn admit(&mut self, index: usize, call: &ToolCall) -> Result<Call, ToolOutput> {
        self.has_acted |= !host::is_for_choosing(&call.name);
        let prepared = self.grant.admit(&call.name, &call.arguments, &self.caller.run.exposure).await;
        let same = (call.name.clone(), call.arguments.clone());
        if prepared.as_ref().is_ok_and(Call::effects) {
            // Something may have changed, so other calls are worth making again.
            self.repeats.retain(|other, _| *other == same);
        }
        let count = *self.repeats.entry(same).and_modify(|count| *count += 1).or_insert(1);
        if let Some(result) = self.recorded.remove(&call.id) {
            Err(result)
        } else if index >= CALLS_PER_REPLY {
            Err(self.caller.refuse(call, &format!("One reply may make at most {CALLS_PER_REPLY} calls.")))
        } else if prepared.as_ref().is_ok_and(Call::effects)
            && self.caller.run.log.would_pass_on_mark(&call.arguments, true)
        {
            Err(self.caller.refuse(call, HOLDS_MARK))
        } else if count > REPEATS_ALLOWED && prepared.is_ok() {
            Err(self
                .caller
                .refuse(call, "This repeats an earlier call exactly. Use that result, or do something else."))
        } else {
            prepared.map_err(|rejection| self.caller.reject(call, rejection))
        }
    }
}

async fn read_together(
    caller: Caller<'_>,
    reading: &mut Vec<(usize, &ToolCall, Call)>,
    results: &mut [Option<ToolOutput>],
) -> Result<(), Halt> {
    let mut running = Vec::new();
    for (index, call, prepared) in reading.drain(..) {
        running.push(async move { (index, caller.execute(call, prepared).await) });
    }
    for (index, result) in join_all(running).await {
        results[index] = Some(result?);
    }
    Ok(())
}

/// Calls a tool for a pipeline's `tool:` stage, under the same grant, approval and record as a model's call.
pub(crate) async fn call_directly(
    run: &RunContext,
    step: &str,
    grant: &Grant,
    call: &ToolCall,
) -> Result<ToolOutput, Halt> {
    let caller = Caller { run, step, skill: None, verbatim: true, share: None };
    let prepared = match grant.admit(&call.name, &call.arguments, &run.exposure).await {
        Ok(prepared) if prepared.host_arguments().is_some() => {
            return Ok(caller.refuse(call, "Only a skill can use this tool, not a tool stage."));
        }
        Ok(prepared) if prepared.effects() && run.log.would_pass_on_mark(&call.arguments, false) => {
            return Ok(caller.refuse(call, STAGE_HOLDS_MARK));
        }
        Ok(prepared) => prepared,
        Err(rejection) => return Ok(caller.reject(call, rejection)),
    };
    match caller.seek_approval(call, &prepared).await? {
        Some(denial) => Ok(denial),
        None => caller.execute(call, prepared).await,
    }
}

pub(super) fn failure(text: impl Into<String>) -> ToolOutput {
    ToolOutput { text: text.into(), ok: false }
}

impl Caller<'_> {
    /// `None` when the call may run, and the result for the model when a person denied it.
    async fn seek_approval(self, call: &ToolCall, prepared: &Call) -> Result<Option<ToolOutput>, Halt> {
        let Some(kind) = prepared.approval() else { return Ok(None) };
        self.ask(call, prepared.tool(), kind, prepared.preview().await).await
    }

    pub async fn ask(
        self,
        call: &ToolCall,
        tool: &str,
        kind: ApprovalKind,
        preview: Preview,
    ) -> Result<Option<ToolOutput>, Halt> {
        let Self { step, skill, .. } = self;
        let question =
            Question { step, kind, tool, call: Some(&call.id), skill, preview, options: Vec::new() };
        let decision = self.run.ask(question).await?;
        let reason = decision.reason.map(|reason| format!(" Their reason: {reason}")).unwrap_or_default();
        Ok((decision.decision == Verdict::Deny)
            .then(|| self.refuse(call, &format!("The user denied this call.{reason}"))))
    }

    async fn execute(self, call: &ToolCall, prepared: Call) -> Result<ToolOutput, Halt> {
        self.announce(call, prepared.effects()).await?;
        let tool = prepared.tool().to_owned();
        Ok(self.with_page_of(&tool).finish(call, &tool, prepared.run().await))
    }

    /// The intent to cause an effect is on disk before the effect, so that a crash cannot hide it.
    pub async fn announce(self, call: &ToolCall, effects: bool) -> Result<(), Halt> {
        self.called(call, effects);
        if effects {
            self.run.log.settle().await?;
        }
        Ok(())
    }

    pub fn called(self, call: &ToolCall, effects: bool) {
        // A hand-off or a question that waited for a person is entered again, and is still the same call.
        let announced = |record: &Arc<RunRecord>| matches!(&record.event, RunEvent::ToolCalled { call: id, .. } if *id == call.id);
        if !effects && self.run.log.history(|history| history.step(self.step).iter().any(announced)) {
            return;
        }
        let ToolCall { id, name, arguments, .. } = call.clone();
        self.run.log.record(RunEvent::ToolCalled {
            step: self.step.into(),
            call: id,
            tool: name,
            arguments,
            effects,
        });
    }

    pub fn finish(self, call: &ToolCall, tool: &str, ToolOutput { text, ok }: ToolOutput) -> ToolOutput {
        self.run.exposure.observe(tool, &text);
        let text = if self.verbatim { text } else { self.shortened(&call.id, text) };
        let (step, call, tool) = (self.step.into(), call.id.clone(), tool.into());
        self.run.log.record(RunEvent::ToolFinished {
            step,
            call,
            tool,
            output: text.clone(),
            ok,
            in_doubt: false,
        });
        ToolOutput { text, ok }
    }

    fn reject(self, call: &ToolCall, rejection: Rejection) -> ToolOutput {
        match rejection {
            Rejection::Refused(reason) => self.refuse(call, &reason),
            Rejection::Invalid(cause) => {
                self.called(call, false);
                self.finish(call, &call.name, failure(cause))
            }
        }
    }

    pub fn refuse(self, call: &ToolCall, reason: &str) -> ToolOutput {
        let (step, tool) = (self.step.into(), call.name.clone());
        self.run.log.record(RunEvent::ToolRefused {
            step,
            call: call.id.clone(),
            tool,
            reason: reason.into(),
        });
        failure(reason)
    }
}
