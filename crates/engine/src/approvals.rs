//! Asking a person, and taking the answer. Nothing that a model can call leads to [`Engine::decide`].

use std::sync::Arc;

use skillwire_protocol::{
    Approval, ApprovalKind, ApprovalScope, Decision, Preview, RunEvent, RunStatus, StandingApproval, Verdict,
};

use crate::run::{Context, Halt, Versions};
use crate::{Engine, EngineError, Started};

/// What to ask.
pub(crate) struct Question<'a> {
    pub step: &'a str,
    pub kind: ApprovalKind,
    pub tool: &'a str,
    pub call: Option<&'a str>,
    pub skill: Option<&'a str>,
    pub preview: Preview,
    pub options: Vec<String>,
}

impl Context {
    /// The person's answer, or [`Halt::Waiting`] until there is one.
    pub async fn ask(&self, question: Question<'_>) -> Result<Decision, Halt> {
        let Question { step, kind, tool, call, skill, preview, options } = question;
        let redact = |text| self.world.redactor.text(text);
        let preview = Preview { title: redact(preview.title), text: redact(preview.text), ..preview };
        let earlier = self.log.past(|past| {
            past.approval(step, call)
                .map(|(approval, decision)| (approval.preview == preview, decision.cloned()))
        });
        match earlier {
            Some((_, None)) => return Err(Halt::Waiting),
            // An approval covers what was shown. If the file has changed since, the new diff is shown.
            Some((unchanged, Some(decision))) if unchanged || decision.decision == Verdict::Deny => {
                return Ok(decision);
            }
            _ => {}
        }
        let conversation = &self.info.conversation;
        if kind == ApprovalKind::Call && self.engine.store.stands(tool, skill, conversation).await? {
            return Ok(Decision { decision: Verdict::Approve, scope: None, reason: None, text: None });
        }
        let approval = Approval {
            id: skillwire_store::new_id(),
            run: self.info.id.clone(),
            step: step.to_owned(),
            kind,
            tool: tool.to_owned(),
            call: call.map(str::to_owned),
            skill: skill.map(str::to_owned),
            conversation: conversation.clone(),
            preview,
            options,
        };
        self.log.record(RunEvent::ApprovalRequested { approval });
        Err(Halt::Waiting)
    }
}

impl Engine {
    /// Answers an approval, and lets its run go on. Each approval takes one answer.
    pub async fn decide(self: &Arc<Self>, id: &str, decision: Decision) -> Result<Started, EngineError> {
        let _alone = self.reopening.lock().await;
        let gone = || EngineError::not_found("waiting approval", id);
        let approval = self.store.approval(id).await?.ok_or_else(gone)?;
        if let Some(standing) = standing(&approval, &decision)? {
            self.store.add_standing_approval(&standing).await?;
        }
        if let Some(active) = self.active(&approval.run) {
            if active.log.answer(id, decision.clone()) {
                active.answered.send_replace(());
                let _ = active.log.settle().await;
                return Ok(Started { active });
            }
            self.let_rest(&approval.run).await;
        }
        let active =
            self.reopen(self.stored_run(&approval.run).await?, &[RunStatus::Waiting], "answered").await?;
        let answered = active.log.answer(id, decision);
        active.log.record(RunEvent::Resumed);
        let started = self.spawn(self.world(), active, Versions::Recorded);
        // On disk before the next answer is looked at, so that this one is seen to be spent.
        started.accepted().await?;
        if answered { Ok(started) } else { Err(gone()) }
    }
}

fn standing(approval: &Approval, decision: &Decision) -> Result<Option<StandingApproval>, EngineError> {
    let invalid = |cause: &str| Err(EngineError::Invalid(cause.into()));
    let (skill, conversation) = match (decision.decision, decision.scope.unwrap_or_default(), &approval.skill)
    {
        (Verdict::Deny, ..) | (_, ApprovalScope::Once, _) => return Ok(None),
        _ if approval.kind != ApprovalKind::Call => return invalid("this can only be approved once"),
        (_, ApprovalScope::Always, None) => {
            return invalid("no skill is active: approve it once or for the conversation");
        }
        (_, ApprovalScope::Always, Some(skill)) => (Some(skill.clone()), None),
        (_, ApprovalScope::Conversation, _) => (None, Some(approval.conversation.clone())),
    };
    let (id, tool) = (approval.id.clone(), approval.tool.clone());
    Ok(Some(StandingApproval { id, tool, skill, conversation, created_at: skillwire_store::now() }))
}
