//! The one path of a tool call, whoever makes it: admit, approve, execute, record.
//!
//! Every failure on the way becomes a result, which a model can act on.

use std::borrow::Cow;
use std::sync::Arc;

use skillwire_protocol::{ApprovalKind, FailureCode, FileInfo, RunEvent, RunRecord, ToolCall, Verdict};
use skillwire_tools::{Grant, Rejection, ToolFacts, ToolOutput};
use tracing::Instrument;

use super::handler::{CallSite, CallSource, Handler, Invocation};
use super::own_tools;
use crate::record::RunHistory;
use crate::run::{Halt, Output, Question};

const HOLDS_MARK: &str = "The call holds `[redacted key]`, which stands for a key that is hidden. It would \
    put that mark in the key's place, so it was not made. Change only the parts around the key, as an edit does.";
const STAGE_HOLDS_MARK: &str = "The call was not made, because it holds `[redacted key]` where a key was. Models and \
    people are shown that mark, and a run cannot get back a key that has changed since. Let tool stages pass the \
    text on, or start the run again.";

/// A call that is within its grant, with valid arguments.
pub(super) struct Admitted {
    /// The tool's own name.
    tool: String,
    pub facts: ToolFacts,
    approval: Option<ApprovalKind>,
    /// It only reads, and needs neither a person nor the step's state.
    pub can_overlap: bool,
    handler: Box<dyn Handler>,
}

/// A call's result, and the grant after it if the call has narrowed that.
pub(super) type Handled = (ToolOutput, Option<Grant>);

impl CallSite<'_> {
    /// Records nothing, and has no effect.
    pub(super) async fn admit(self, grant: &Grant, call: &ToolCall) -> Result<Admitted, Rejection> {
        let prepared = grant.admit(&call.name, &call.arguments, Some(&self.run.exposure)).await?;
        let is_stage = self.stage().is_some();
        let is_own = prepared.host_arguments().is_some();
        let facts = prepared.facts();
        if is_own && is_stage {
            return Err(Rejection::Refused("Only a skill can use this tool, not a tool stage.".into()));
        }
        if facts.effects && self.run.log.would_pass_on_mark(&call.arguments, !is_stage) {
            return Err(Rejection::Refused(if is_stage { STAGE_HOLDS_MARK } else { HOLDS_MARK }.into()));
        }
        let tool = prepared.tool().to_owned();
        let is_asked_for =
            |kind: &ApprovalKind| *kind == ApprovalKind::Call && matches!(self.source, CallSource::Setup(_));
        let approval = prepared.approval(&self.run.exposure).filter(|kind| !is_asked_for(kind));
        let handler = match prepared.host_arguments() {
            Some(arguments) => own_tools::handler(&tool, arguments)?,
            None => Box::new(prepared),
        };
        Ok(Admitted {
            tool,
            facts,
            approval,
            can_overlap: !(is_own || facts.effects || approval.is_some()),
            handler,
        })
    }

    /// Asks a person if need be, runs the call, and records how it ended.
    pub(super) async fn execute(
        self,
        grant: &Grant,
        call: &ToolCall,
        admitted: Admitted,
    ) -> Result<Handled, Halt> {
        let Admitted { tool, facts, approval, handler, .. } = admitted;
        let mut invocation =
            Invocation { site: self, id: &call.id, grant: Cow::Borrowed(grant), approved: None };
        if let Some(kind) = approval
            && let Err(rejection) = self.approve(kind, &tool, &*handler, &mut invocation).await?
        {
            return Ok((self.reject(call, rejection), None));
        }
        self.record_call(call, facts.effects);
        // The intent to cause an effect is on disk before the effect, so that a crash cannot hide it.
        if facts.effects {
            self.run.log.settle().await?;
        }
        let mut output = handler
            .run(&mut invocation)
            .instrument(tracing::debug_span!(target: "runs", "tool", tool))
            .await?;
        let narrowed = if let Cow::Owned(grant) = invocation.grant { Some(grant) } else { None };
        let files = self.run.keep_files(&mut output).await;
        Ok((self.record_result(call, &tool, facts, output, files), narrowed))
    }

    async fn approve(
        self,
        kind: ApprovalKind,
        tool: &str,
        handler: &dyn Handler,
        invocation: &mut Invocation<'_>,
    ) -> Result<Result<(), Rejection>, Halt> {
        let preview = match handler.preview(invocation).await {
            Ok(preview) => preview,
            Err(cause) => return Ok(Err(Rejection::Invalid(cause))),
        };
        invocation.approved = Some(preview.clone());
        let question = Question {
            step: self.path,
            kind,
            tool,
            call: Some(invocation.id),
            skill: self.skill(),
            stage: self.stage(),
            preview,
            options: Vec::new(),
        };
        let decision = self.run.ask(question).await?;
        let reason = decision.reason.map(|reason| format!(" Their reason: {reason}")).unwrap_or_default();
        Ok(match decision.decision {
            Verdict::Approve => Ok(()),
            Verdict::Deny => Err(Rejection::Refused(format!("The user denied this call.{reason}"))),
        })
    }

    /// The whole path, for a step that is a single call and has no model. A failed call fails the step.
    pub async fn call_alone(self, grant: &Grant, call: &ToolCall) -> Result<Output, Halt> {
        let earlier = self.run.log.history(|history| history.step(self.path).to_vec());
        let had_effects =
            earlier.iter().any(|record| matches!(record.event, RunEvent::ToolCalled { effects: true, .. }));
        for record in earlier.iter().filter(|_| had_effects) {
            // The call succeeded, and what came after it did not. That is no reason to repeat its effect.
            if let RunEvent::ToolFinished { ok: true, output, files, .. } = &record.event {
                return Ok(Output { files: files.clone(), ..output.clone().into() });
            }
        }
        let output = match self.admit(grant, call).await {
            Ok(admitted) => self.execute(grant, call, admitted).await?.0,
            Err(rejection) => self.reject(call, rejection),
        };
        let text = output.into_result().map_err(|cause| Halt::failed(FailureCode::ToolFailed, cause))?;
        let files = self.run.log.history(|history| history.result_files(self.path, &call.id).to_vec());
        Ok(Output { files, ..text.into() })
    }

    /// Records a call that is not run, and gives its result.
    pub(super) fn reject(self, call: &ToolCall, rejection: Rejection) -> ToolOutput {
        match rejection {
            Rejection::Refused(reason) => self.refuse(call, &reason),
            Rejection::Invalid(cause) => self.answer(call, ToolOutput::failure(cause)),
        }
    }

    pub(super) fn refuse(self, call: &ToolCall, reason: &str) -> ToolOutput {
        self.run.log.record(RunEvent::ToolRefused {
            step: self.path.clone(),
            call: call.id.clone(),
            tool: call.name.clone(),
            reason: reason.into(),
        });
        ToolOutput::failure(reason)
    }

    /// Records a call whose result is known without running anything.
    pub(super) fn answer(self, call: &ToolCall, output: ToolOutput) -> ToolOutput {
        self.record_call(call, false);
        self.record_result(call, &call.name, ToolFacts::default(), output, Vec::new())
    }

    fn record_call(self, call: &ToolCall, effects: bool) {
        // A hand-off or a question that waited for a person is entered again, and is still the same call.
        let is_this = |record: &Arc<RunRecord>| matches!(&record.event, RunEvent::ToolCalled { call: id, .. } if *id == call.id);
        let in_this_round = |record: &&Arc<RunRecord>| !matches!(record.event, RunEvent::Replied { .. });
        let is_entered = |history: &RunHistory| {
            history.step(self.path).iter().rev().take_while(in_this_round).any(is_this)
        };
        let is_paused = |history: &RunHistory| history.is_paused(self.path, &call.id);
        if self.run.log.history(|history| if effects { is_paused(history) } else { is_entered(history) }) {
            return;
        }
        let ToolCall { id, name, arguments, .. } = call.clone();
        self.run.log.record(RunEvent::ToolCalled {
            step: self.path.clone(),
            call: id,
            tool: name,
            arguments,
            effects,
        });
    }

    fn record_result(
        self,
        call: &ToolCall,
        tool: &str,
        facts: ToolFacts,
        mut output: ToolOutput,
        files: Vec<FileInfo>,
    ) -> ToolOutput {
        if let Some(reads) = facts.reads {
            self.run.exposure.observe(reads, &output.content.text());
        }
        let shortened = self.shorten(&call.id, facts, &mut output.content);
        let text = output.content.text().into_owned();
        if let Some(rule) = facts.artifact {
            self.run.log.keep_artifact(rule, &call.arguments, &text, output.ok);
        }
        self.run.log.record(RunEvent::ToolFinished {
            step: self.path.clone(),
            call: call.id.clone(),
            tool: tool.into(),
            output: text,
            ok: output.ok,
            in_doubt: output.in_doubt && facts.effects,
            reads: facts.reads,
            shortened,
            files,
        });
        output
    }
}
