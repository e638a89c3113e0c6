//! Approvals as buttons.

use std::sync::Arc;

use skillwire_engine::EngineError;
use skillwire_protocol::{Access, Approval, ApprovalKind, Decision, Verdict};

use super::split::shortened;
use super::{Bot, Service};

/// With the button that declines, these fill the five rows of five that Discord allows.
const MOST_OPTIONS: usize = 24;
const LONGEST_LABEL: usize = 80;
const APPROVE: &str = "approve";
const DENY: &str = "deny";

pub struct Button {
    pub label: String,
    /// What comes back when it is pressed: `APPROVAL:CHOICE`, within Telegram's 64 bytes.
    pub data: String,
}

pub enum Pressed {
    /// The approval is settled, so its buttons can go. The text gives the outcome.
    Settled(String),
    Forbidden,
}

impl Pressed {
    pub fn text(&self) -> &str {
        match self {
            Self::Settled(text) => text,
            Self::Forbidden => "You are not allowed to answer this.",
        }
    }
}

pub fn of(approval: &Approval) -> Vec<Button> {
    let button = |label: &str, choice: &str| Button {
        label: shortened(label, LONGEST_LABEL),
        data: format!("{}:{choice}", approval.id),
    };
    if approval.kind != ApprovalKind::Question {
        return vec![button("Approve", APPROVE), button("Deny", DENY)];
    }
    let options = approval.options.iter().enumerate().filter(|(_, option)| !option.trim().is_empty());
    let options = options.take(MOST_OPTIONS).map(|(place, option)| button(option, &place.to_string()));
    options.chain([button("Decline", DENY)]).collect()
}

impl<S: Service> Bot<S> {
    /// Acts on a press. Its data comes from a client, which can send any.
    pub async fn press(
        self: &Arc<Self>,
        chat: &str,
        person: &str,
        data: &str,
    ) -> Result<Pressed, EngineError> {
        if !matches!(self.access(person).await?, Some(Access::Listed | Access::Paired)) {
            return Ok(Pressed::Forbidden);
        }
        let over = || Ok(Pressed::Settled("This is no longer waiting".into()));
        let (id, choice) = data.split_once(':').unwrap_or_default();
        let Some(approval) = self.store().approval(id).await? else { return over() };
        let option = choice.parse().ok().and_then(|place: usize| approval.options.get(place));
        let (decision, outcome) = match (choice, option) {
            _ if !self.was_asked_in(&approval, chat).await? => return Ok(Pressed::Forbidden),
            (APPROVE, _) => (Verdict::Approve, "Approved"),
            (DENY, _) => (Verdict::Deny, "Denied"),
            (_, Some(option)) => (Verdict::Approve, option.as_str()),
            _ => return Ok(Pressed::Forbidden),
        };
        let decision = Decision { decision, scope: None, reason: None, text: option.cloned() };
        match self.post.backend.engine.decide(id, decision, self.actor(person)).await {
            Err(EngineError::NotFound { .. }) => over(),
            decided => {
                let bot = Arc::clone(self);
                let chat = chat.to_owned();
                let run = decided?.id;
                tokio::spawn(async move {
                    drop(bot.stop.run_until_cancelled(bot.type_during(&chat, &run)).await)
                });
                Ok(Pressed::Settled(shortened(outcome, LONGEST_LABEL)))
            }
        }
    }

    pub(super) async fn was_asked_in(&self, approval: &Approval, chat: &str) -> Result<bool, EngineError> {
        Ok(self.post.backend.engine.reply_address(&approval.run).await? == Some(self.address(chat)))
    }
}
