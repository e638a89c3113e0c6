//! Asking a person.

use skillwire_protocol::{
    Approval, ApprovalKind, Decision, Preview, PreviewFormat, StageVersion, StepPath, Verdict,
};

use super::{Halt, RunContext, delivery};

/// What to ask.
pub(crate) struct Question<'a> {
    pub step: &'a StepPath,
    pub kind: ApprovalKind,
    pub tool: &'a str,
    pub call: Option<&'a str>,
    pub skill: Option<&'a str>,
    pub stage: Option<&'a StageVersion>,
    pub preview: Preview,
    pub options: Vec<String>,
}

impl RunContext {
    /// The person's answer, or [`Halt::Waiting`] until there is one.
    pub async fn ask(&self, question: Question<'_>) -> Result<Decision, Halt> {
        let Question { step, kind, tool, call, skill, stage, preview, options } = question;
        let redactor = &self.snapshot.redactor;
        let Preview { title, format, text: exact } = preview;
        let text = if format == PreviewFormat::Diff {
            redactor.numbered(&exact)
        } else {
            redactor.text(exact.clone())
        };
        let preview = Preview { title: redactor.text(title), format, text };
        let earlier = self.log.history(|history| {
            history
                .approval(step, call)
                .map(|(approval, decision)| (approval.preview == preview, decision.cloned()))
        });
        match earlier {
            Some((_, None)) => return Err(Halt::Waiting),
            // An approval covers what was shown. If the file has changed since, the new diff is shown.
            Some((unchanged, Some(decision))) if unchanged || decision.decision == Verdict::Deny => {
                let text = decision.text.map(|edited| redactor.carry_over(&exact, edited));
                return Ok(Decision { text, ..decision });
            }
            _ => {}
        }
        let conversation = &self.info.conversation;
        if kind == ApprovalKind::Call && self.resources.store.stands(tool, skill, stage, conversation).await?
        {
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
            stage: stage.cloned(),
            conversation: conversation.clone(),
            preview,
            options,
        };
        delivery::request_approval(self, approval);
        Err(Halt::Waiting)
    }
}
