//! Stores incoming chat messages, and starts a run or answers a question with each.

use std::sync::Arc;
use std::time::Duration;

use skillwire_engine::EngineError;
use skillwire_protocol::{Access, Actor, ApprovalKind, Decision, Origin, RunRequest, StateEvent, Verdict};
use skillwire_state::chats::ChatAddress;
use skillwire_store::{Body, OutboxMessage, Received, StoreError};

use super::{Bot, Fault, Service};

/// An answer that comes sooner needs no sign of typing, which could even arrive after it.
const TYPING_AFTER: Duration = Duration::from_millis(200);
/// Telegram delivers a message again for a day at most, and Discord for minutes.
const REMEMBER_MESSAGES: Duration = Duration::from_secs(3 * 24 * 3600);

pub struct Sender {
    pub id: String,
    pub name: String,
}

/// A message that is meant for the bot.
pub struct Incoming {
    /// An id that is unique among all of the channel's messages.
    pub origin: String,
    pub chat: String,
    pub sender: Sender,
    /// Empty if it has only a picture, a voice or the like.
    pub text: String,
}

impl<S: Service> Bot<S> {
    /// Keeps the message, if its sender is allowed. The service may be told that it arrived only after this.
    pub async fn accept(
        &self,
        Incoming { origin, chat, sender, text }: Incoming,
    ) -> Result<bool, StoreError> {
        let store = self.store();
        let channel = &self.post.name;
        match self.access(&sender.id).await? {
            Some(Access::Listed | Access::Paired) => {
                if store.receive(channel, &chat, &origin, &sender.id, &self.as_invoked(text.trim())).await? {
                    self.received.send_replace(());
                }
                return Ok(true);
            }
            Some(Access::Requested) => {}
            None => {
                store.request_pairing(channel, &sender.id, &sender.name, &chat).await?;
                tracing::info!(target: "channels", "{channel}: ignoring {} until they are paired or listed", sender.id);
                self.post.backend.announce_everywhere(StateEvent::PeopleChanged);
            }
        }
        Ok(false)
    }

    pub(super) async fn access(&self, person: &str) -> Result<Option<Access>, StoreError> {
        if self.post.config.lists(person) {
            return Ok(Some(Access::Listed));
        }
        self.store().access(&self.post.name, person).await
    }

    pub(super) fn address(&self, chat: &str) -> ChatAddress {
        ChatAddress { channel: self.post.name.clone(), chat: chat.to_owned() }
    }

    /// One message at a time, so that each turn sees the answer to the one before.
    pub(super) async fn answer_messages(self: Arc<Self>, chat: String) -> Result<(), EngineError> {
        let store = self.store();
        let channel = &self.post.name;
        let all = async {
            while let Some(message) = store.next_message(channel, &chat).await? {
                let refusal = match self.act_on(&chat, &message).await {
                    Ok(()) => None,
                    Err(error @ (EngineError::Unavailable(_) | EngineError::Store(_))) => return Err(error),
                    Err(cause) => Some(OutboxMessage::new(
                        channel,
                        &chat,
                        Body::Plain(format!("That did not run: {cause}.")),
                    )),
                };
                store.close_message(channel, &message.origin, refusal.as_ref()).await?;
            }
            Ok(())
        };
        self.stop.run_until_cancelled(all).await.unwrap_or(Ok(()))
    }

    async fn act_on(&self, chat: &str, received: &Received) -> Result<(), EngineError> {
        let engine = &self.post.backend.engine;
        let address = self.address(chat).to_string();
        let key = format!("{}:{}", self.post.name, received.origin);
        let sender = self.actor(&received.sender);
        let run = if let Some(run) = self.store().run_with_key(&key).await? {
            run
        } else if received.message.is_empty() {
            return Err(EngineError::Invalid("only text can be read".into()));
        } else if let Some(question) = self.question_answered_by(received, chat).await? {
            let text = Some(received.message.clone());
            match engine
                .decide(
                    &question,
                    Decision { decision: Verdict::Approve, scope: None, reason: None, text },
                    sender,
                )
                .await
            {
                Err(EngineError::NotFound { .. }) => return Ok(()),
                decided => decided?.id,
            }
        } else {
            let request = RunRequest {
                message: received.message.clone(),
                conversation: Some(address.clone()),
                agent: Some(self.post.config.agent.clone()),
                channel: Some(Origin::Bot(self.post.name.clone())),
                reply_to: Some(address),
                idempotency_key: Some(key),
                started_by: sender,
                ..RunRequest::default()
            };
            engine.start(request, None).await?.id().to_owned()
        };
        self.type_during(chat, &run).await
    }

    pub(super) fn actor(&self, person: &str) -> Actor {
        Actor::Person { channel: self.post.name.clone(), id: person.to_owned() }
    }

    /// A question that was waiting in the chat when the message came. A command answers none.
    async fn question_answered_by(
        &self,
        received: &Received,
        chat: &str,
    ) -> Result<Option<String>, EngineError> {
        if received.answers.is_some() || received.message.starts_with(['/', '!']) {
            return Ok(received.answers.clone());
        }
        for approval in self.store().approvals().await?.into_iter().rev() {
            if approval.kind == ApprovalKind::Question
                && approval.id < received.id
                && self.was_asked_in(&approval, chat).await?
            {
                self.store().mark_as_answer(&self.post.name, &received.origin, &approval.id).await?;
                return Ok(Some(approval.id));
            }
        }
        Ok(None)
    }

    /// Shows typing until the run ends or waits.
    pub(super) async fn type_during(&self, chat: &str, run: &str) -> Result<(), EngineError> {
        let typing = async {
            let mut pause = TYPING_AFTER;
            loop {
                tokio::time::sleep(pause).await;
                pause = match self.service.show_typing(chat).await {
                    Ok(()) => S::TYPING_EVERY,
                    Err(Fault::Limited(asked)) => asked.max(S::TYPING_EVERY),
                    Err(_) => std::future::pending().await,
                };
            }
        };
        tokio::select! {
            stopped = self.post.backend.engine.stopped(run) => match stopped {
                // Its conversation was deleted.
                Err(EngineError::NotFound { .. }) => Ok(()),
                other => other.map(drop),
            },
            never = typing => never,
        }
    }

    pub(super) async fn forget_old_messages(&self) {
        loop {
            let before = skillwire_store::now().saturating_sub(REMEMBER_MESSAGES.as_millis() as u64);
            let _tried_again_next_time = self.store().forget_messages(before).await;
            tokio::time::sleep(REMEMBER_MESSAGES / 10).await;
        }
    }
}
