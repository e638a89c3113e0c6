//! Taking a person's answer to an approval. Nothing that a model can call leads to [`Engine::decide`].

use std::sync::Arc;

use skillwire_protocol::{
    Actor, Approval, ApprovalKind, ApprovalScope, Decision, Run, RunEvent, RunStatus, StandingApproval,
    Verdict,
};
use skillwire_store::Note;

use super::{Engine, Versions};
use crate::error::EngineError;
use crate::record::Log;

impl Engine {
    /// Answers an approval, and lets its run go on. Each approval takes one answer.
    pub async fn decide(
        self: &Arc<Self>,
        id: &str,
        mut decision: Decision,
        by: Actor,
    ) -> Result<Run, EngineError> {
        let (engine, id) = (Arc::clone(self), id.to_owned());
        let redactor = &self.state.snapshot().redactor;
        decision.reason = decision.reason.map(|reason| redactor.text(reason));
        decision.text = decision.text.map(|text| redactor.seal(&text, &id));
        self.unless_outage("the answer", async move {
            let gone = || EngineError::not_found("waiting approval", &id);
            let approval = engine.store.approval(&id).await?.ok_or_else(gone)?;
            let standing = standing(&approval, &decision)?;
            if !engine.store.answer(&id, &decision, &by).await? {
                return Err(gone());
            }
            if let Some(standing) = standing {
                engine.store.add_standing_approval(&standing).await?;
            }
            engine.act_on_answers(&approval.run).await?;
            Ok(engine.follow(&approval.run, None).await?.run)
        })
        .await
    }

    /// [`Self::act_on_answers`] in the background. What fails is tried again by [`Self::recover`].
    pub(super) fn deliver_answers(self: &Arc<Self>, run: String) {
        let engine = Arc::clone(self);
        tokio::spawn(async move { drop(engine.act_on_answers(&run).await) });
    }

    /// Hands a run the answers that are stored for it, wherever it is.
    async fn act_on_answers(self: &Arc<Self>, run: &str) -> Result<(), EngineError> {
        let _alone = self.reopening.lock().await;
        let mut answers = self.store.answers(run).await?;
        let redactor = &self.state.snapshot().redactor;
        for answer in &mut answers {
            answer.decision.text =
                answer.decision.text.take().map(|text| redactor.unseal(&text, &answer.id).text);
        }
        let record = |log: &Log| {
            answers
                .iter()
                .filter(|answer| log.answer(&answer.id, answer.decision.clone(), answer.by.clone()))
                .count()
        };
        if let Some(active) = self.active(run) {
            if record(&active.log) > 0 {
                let _ = active.log.settle().await;
                return Ok(());
            }
            self.wait_for_task_to_end(run).await;
        }
        if answers.is_empty() {
            return Ok(());
        }
        match self.reopen(self.resources.stored_run(run).await?, &[RunStatus::Waiting], "answered").await {
            Ok(active) => {
                record(&active.log);
                active.log.record(RunEvent::Resumed);
                self.spawn(self.state.snapshot(), Arc::clone(&active), Versions::Recorded);
                let _ = active.log.settle().await;
            }
            // Another process has the run. It looks for answers when told, and before it lets the run wait.
            Err(EngineError::Conflict(_)) => self.store.tell(Note::Answered { run: run.to_owned() }),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn standing(approval: &Approval, decision: &Decision) -> Result<Option<StandingApproval>, EngineError> {
    let invalid = |cause: &str| Err(EngineError::Invalid(cause.into()));
    let for_nothing = StandingApproval {
        id: approval.id.clone(),
        tool: approval.tool.clone(),
        skill: None,
        stage: None,
        conversation: None,
        created_at: skillwire_store::now(),
    };
    let Approval { skill, stage, conversation, .. } = approval.clone();
    match (decision.decision, decision.scope.unwrap_or_default()) {
        (Verdict::Deny, _) | (_, ApprovalScope::Once) => Ok(None),
        _ if approval.kind != ApprovalKind::Call => invalid("this can only be approved once"),
        (_, ApprovalScope::Always) if skill.is_none() && stage.is_none() => {
            invalid("no skill is active: approve it once or for the conversation")
        }
        (_, ApprovalScope::Always) => Ok(Some(StandingApproval { skill, stage, ..for_nothing })),
        (_, ApprovalScope::Conversation) => {
            Ok(Some(StandingApproval { conversation: Some(conversation), ..for_nothing }))
        }
    }
}
