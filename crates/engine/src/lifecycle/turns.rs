//! The turns of one conversation follow each other. A message that is sent during one joins it if it can, and otherwise
//! waits for a turn of its own.
//!
//! Each message is a run either way. The turn that it joins has it in its own log, and its run ends when that turn does.

use std::sync::Arc;

use skillwire_protocol::{ApprovalKind, Decision, FailureCode, RunEvent, RunRecord, RunStatus, Verdict};
use skillwire_router::Builtin;

use super::{Engine, POLL_EVERY, Versions};
use crate::client_history;
use crate::error::EngineError;
use crate::plan::activation;
use crate::record::RunHistory;
use crate::run::{Earlier, Halt, RunContext, Ticket, room_for_messages, steered};
use crate::tokens::estimate;

const STILL_WAITING: &str =
    "The turn that this message has joined waits for an approval or an answer. It goes on after that.";

impl Engine {
    /// Waits until the run may go on, or gives the turn that its message has joined.
    pub(super) async fn take_turn(
        self: &Arc<Self>,
        run: &mut RunContext,
        ticket: &mut Option<Ticket>,
    ) -> Result<Option<String>, Halt> {
        let joined = run.log.history(|history| history.joined().cloned());
        let command = client_history::command(&run.info.message).filter(|_| !names_its_work(run));
        if joined.is_some()
            || matches!(command, Some(Builtin::Help | Builtin::Skills { .. } | Builtin::Usage { .. }))
        {
            *ticket = None;
        }
        let Some(place) = ticket else { return Ok(joined) };
        let may_join = may_join(run);
        if may_join {
            place.offer(&run.info);
        }
        let info = run.info.clone();
        let host = loop {
            if let Some(host) = place.called().await {
                break host;
            }
            while self.store.is_busy_elsewhere(&info.conversation, &info.id).await? {
                tokio::time::sleep(POLL_EVERY).await;
            }
            if info.pipeline.is_some() {
                return Ok(None);
            }
            run.set_earlier(
                Earlier::load(&self.resources, &info.conversation, &info.agent, &info.id, None).await?,
            );
            if !may_join {
                return Ok(None);
            }
            match self.join_earlier(run).await? {
                Some(host) => break host,
                None if place.let_older_pass() => {}
                None => return Ok(None),
            }
        };
        run.log.record(RunEvent::Joined { into: host.clone() });
        *ticket = None;
        Ok(Some(host))
    }

    /// The result of a run whose message has joined the turn `host`.
    pub(super) async fn share_result(&self, run: &RunContext, host: &str) -> Result<String, Halt> {
        let host = self.stopped(host).await?;
        match host.status {
            RunStatus::Waiting | RunStatus::Running => Ok(STILL_WAITING.into()),
            // The chat gets the turn's own result.
            _ if run.log.history(|history| history.opening().reply_to.is_some()) => Ok(String::new()),
            RunStatus::Done => Ok(host.output.unwrap_or_default()),
            RunStatus::Cancelled => Err(Halt::Cancelled),
            RunStatus::Failed | RunStatus::Interrupted => Err(Halt::failed(
                host.error_code.unwrap_or(FailureCode::Internal),
                host.error.unwrap_or_default(),
            )),
        }
    }

    /// For a turn that has no task to take the message: it waits for a person, or took it before a restart.
    async fn join_earlier(self: &Arc<Self>, run: &RunContext) -> Result<Option<String>, Halt> {
        if let Some(host) = run.earlier.host_of(&run.info.id) {
            return Ok(Some(host));
        }
        let Some(last) = run.earlier.turns().next_back() else { return Ok(None) };
        let waits = last.records.last().is_some_and(|record| record.event == RunEvent::Waiting);
        let mut since =
            run.earlier.runs.iter().filter(|history| history.records[0].run > last.records[0].run);
        // The message is then meant for the skill that was pinned, which may have another model.
        let is_pinned_since = since.any(|history| client_history::changes_session(history.opening().message));
        if !waits || is_pinned_since || last.opening().started_by != Some(&run.info.started_by) {
            return Ok(None);
        }
        // A question that came after the message is not what it answers. Ids sort by time.
        let questions =
            last.open.values().filter(|open| open.kind == ApprovalKind::Question && open.id < run.info.id);
        let joined = match questions.map(|question| &question.id).min() {
            Some(question) => self.answer_with(run, question).await,
            None => self.leave_message(run, last).await,
        };
        match joined {
            Ok(()) => Ok(Some(last.records[0].run.clone())),
            // Someone has answered or stopped it meanwhile, or it takes no messages.
            Err(EngineError::NotFound { .. } | EngineError::Conflict(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// An answer is only text, so it names the paths at which tools can read its files.
    async fn answer_with(self: &Arc<Self>, run: &RunContext, question: &str) -> Result<(), EngineError> {
        let mut text = run.info.message.clone();
        for file in &run.info.attachments {
            text += &format!("\nAttached: {}", run.path_of(file).await?);
        }
        let decision = Decision {
            decision: Verdict::Approve,
            scope: None,
            reason: None,
            text: Some(text.trim().to_owned()),
        };
        self.decide(question, decision, run.info.started_by.clone()).await.map(drop)
    }

    /// The turn's model reads it once the approval has its answer.
    async fn leave_message(self: &Arc<Self>, run: &RunContext, host: &RunHistory) -> Result<(), EngineError> {
        let window = host.records.iter().rev().find_map(|record| match &record.event {
            RunEvent::ModelCalled { step, request: Some(facts), .. } if host.is_chat_step(step) => {
                Some(facts.window.size)
            }
            _ => None,
        });
        let fits = window.is_none_or(|window| estimate(&run.info.message) <= room_for_messages(host, window));
        let step = host.chat_steps().pop().filter(|_| fits && host.opening().context.is_none());
        let (step, _) = step.ok_or_else(|| EngineError::Conflict("the turn takes no messages".into()))?;
        let (engine, id, event) =
            (Arc::clone(self), host.records[0].run.clone(), steered(step.clone(), &run.info));
        // To its end even if this run is cancelled, since the turn is claimed on the way.
        skillwire_common::threads::detached(async move {
            let _alone = engine.reopening.lock().await;
            let stored = engine.resources.stored_run(&id).await?;
            let active = engine.reopen(stored, &[RunStatus::Waiting], "joined").await?;
            active.log.post([RunEvent::Resumed, event], []);
            engine.spawn(engine.state.snapshot(), Arc::clone(&active), Versions::Recorded);
            let _ = active.log.settle().await;
            Ok(())
        })
        .await
    }
}

/// A message that has joined a turn is part of that turn's record, and no longer acts by itself.
pub(super) fn refuse_if_joined(events: &[RunRecord], verb: &str) -> Result<(), EngineError> {
    events.iter().try_for_each(|record| match &record.event {
        RunEvent::Joined { into } => {
            Err(EngineError::Conflict(format!("that message has joined the turn {into}, so {verb} that one")))
        }
        _ => Ok(()),
    })
}

fn names_its_work(run: &RunContext) -> bool {
    run.log.history(|history| history.opening().pipeline.or(history.opening().skill).is_some())
}

/// Only a plain message does that has not been routed yet.
fn may_join(run: &RunContext) -> bool {
    let is_bare = run.log.history(|history| {
        let opening = history.opening();
        history.routing().is_none()
            && opening.context.is_none()
            && !opening.is_replacement
            && !opening.leaves_skill
    });
    is_bare && !names_its_work(run) && activation::is_plain(&run.snapshot, &run.info.agent, &run.info.message)
}
