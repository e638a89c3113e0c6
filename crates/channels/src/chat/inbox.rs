//! Stores incoming chat messages, and starts a run or answers a question with each.

use std::sync::Arc;
use std::time::Duration;

use skillwire_engine::EngineError;
use skillwire_files::{FileError, FileUse};
use skillwire_protocol::{
    Access, Actor, ApprovalKind, Decision, FileInfo, Origin, RunRequest, StateEvent, Verdict,
};
use skillwire_state::chats::ChatAddress;
use skillwire_state::quotes;
use skillwire_store::{Body, ChatMessage, OutboxMessage, Received, StoreError};

use super::{Bot, Fault, Service};

/// An answer that comes sooner needs no sign of typing, which could even arrive after it.
const TYPING_AFTER: Duration = Duration::from_millis(200);
/// Telegram delivers a message again for a day at most, and Discord for minutes.
const REMEMBER_MESSAGES: Duration = Duration::from_secs(3 * 24 * 3600);
/// Nothing marks an album's last part, so it counts as whole when none has come for this long.
const ALBUM_PAUSE: Duration = Duration::from_millis(1500);
/// An album has ten parts at most, and other people's messages may come between them.
const LOOK_AHEAD: u64 = 100;

pub struct Sender {
    pub id: String,
    pub name: String,
}

/// A message that is meant for the bot, or a part of an album that may be.
pub struct Incoming {
    /// An id that is unique among all of the channel's messages.
    pub origin: String,
    pub chat: String,
    pub sender: Sender,
    pub message: ChatMessage,
}

fn is_addressed(message: &ChatMessage) -> bool {
    message.album.as_ref().is_none_or(|album| album.is_addressed)
}

/// The text of a message, or the captions of an album's parts.
fn own_text(parts: &[Received]) -> String {
    let texts = parts.iter().map(|part| part.message.text.as_str()).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("\n\n")
}

impl<S: Service> Bot<S> {
    /// Keeps the message, if its sender is allowed. The service may be told that it arrived only after this.
    pub async fn accept(
        &self,
        Incoming { origin, chat, sender, mut message }: Incoming,
    ) -> Result<bool, StoreError> {
        let store = self.store();
        let channel = &self.post.name;
        match self.access(&sender.id).await? {
            Some(Access::Listed | Access::Paired) => {
                message.text = self.as_invoked(message.text.trim());
                if store.receive(channel, &chat, &origin, &sender.id, &message).await? {
                    self.received.send_replace(());
                }
                return Ok(true);
            }
            Some(Access::Requested) => {}
            None if !is_addressed(&message) => {}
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
            loop {
                let parts = self.next_parts(&chat).await?;
                let Some(first) = parts.first() else { return Ok(()) };
                let remark = match self.act_on(&chat, first, &parts).await {
                    Ok(remark) => remark,
                    Err(
                        error @ (EngineError::Unavailable(_)
                        | EngineError::Store(_)
                        | EngineError::File(FileError::Store(_))),
                    ) => {
                        return Err(error);
                    }
                    Err(cause) => Some(format!("That did not run: {cause}.")),
                };
                let reply = remark.map(|text| OutboxMessage::new(channel, &chat, Body::Plain(text)));
                let origins: Vec<&str> = parts.iter().map(|part| part.origin.as_str()).collect();
                store.close_messages(channel, &origins, reply.as_ref()).await?;
            }
        };
        self.stop.run_until_cancelled(all).await.unwrap_or(Ok(()))
    }

    /// The chat's oldest message, with the rest of its album if it has one. Empty if none waits.
    async fn next_parts(&self, chat: &str) -> Result<Vec<Received>, StoreError> {
        let album_of = |part: &Received| Some((part.sender.clone(), part.message.album.as_ref()?.id.clone()));
        let mut parts = self.store().next_messages(&self.post.name, chat, 1).await?;
        let Some(album) = parts.first().and_then(album_of) else { return Ok(parts) };
        loop {
            tokio::time::sleep(ALBUM_PAUSE).await;
            let known = parts.len();
            parts = self.store().next_messages(&self.post.name, chat, LOOK_AHEAD).await?;
            parts.retain(|part| album_of(part).as_ref() == Some(&album));
            if parts.len() == known {
                return Ok(parts);
            }
        }
    }

    /// Gives what the sender has to be told besides the answer.
    async fn act_on(
        &self,
        chat: &str,
        first: &Received,
        parts: &[Received],
    ) -> Result<Option<String>, EngineError> {
        if !parts.iter().any(|part| is_addressed(&part.message)) {
            return Ok(None);
        }
        let key = format!("{}:{}", self.post.name, first.origin);
        if let Some(run) = self.store().run_with_key(&key).await? {
            return self.type_during(chat, &run).await.map(|()| None);
        }
        let sender = self.actor(&first.sender);
        let mut message = own_text(parts);
        let mut files = Vec::new();
        for part in parts {
            for file in &part.message.files {
                files.push(self.fetch(chat, &part.origin, file, &sender).await?);
            }
        }
        if (!message.is_empty() || !files.is_empty())
            && let Some(question) = self.question_answered_by(first, &message, chat).await?
        {
            return self.answer_question(chat, &question, message, &files, sender).await.map(|()| None);
        }
        let mut problems = Vec::new();
        if let Some((part, quote)) = parts.iter().find_map(|part| Some((part, part.message.quote.as_ref()?)))
        {
            let mut lines = vec![quote.text.clone()];
            for file in &quote.files {
                // The reply may be about something else, so it runs even if this file cannot be had.
                match self.fetch(chat, &part.origin, file, &sender).await {
                    Ok(file) => {
                        lines.push(format!("(Its file {:?} is attached.)", file.name));
                        files.push(file);
                    }
                    Err(EngineError::Invalid(cause)) => {
                        lines.push(format!("(A file is missing: {cause}.)"));
                        problems.push(format!("A file of the quoted message was left out: {cause}."));
                    }
                    Err(error) => return Err(error),
                }
            }
            message = quotes::join(&message, quote.author.as_deref(), lines.join("\n").trim());
        }
        if message.is_empty() && files.is_empty() {
            return Err(EngineError::Invalid("the message has no text and no file".into()));
        }
        let address = self.address(chat).to_string();
        let request = RunRequest {
            message,
            files: Some(files.into_iter().map(|file| file.id).collect()),
            conversation: Some(address.clone()),
            agent: Some(self.post.config.agent.clone()),
            channel: Some(Origin::Bot(self.post.name.clone())),
            reply_to: Some(address),
            idempotency_key: Some(key),
            started_by: sender,
            ..RunRequest::default()
        };
        let run = self.post.backend.engine.start(request, None).await?.id().to_owned();
        self.type_during(chat, &run).await?;
        Ok((!problems.is_empty()).then(|| problems.join("\n")))
    }

    /// An answer is only text, so it names the paths at which the run's tools can read its files.
    async fn answer_question(
        &self,
        chat: &str,
        question: &str,
        mut text: String,
        files: &[FileInfo],
        sender: Actor,
    ) -> Result<(), EngineError> {
        let engine = &self.post.backend.engine;
        if !files.is_empty()
            && let Some(approval) = self.store().approvals().await?.into_iter().find(|it| it.id == question)
        {
            let run = engine.run(&approval.run).await?;
            let ids: Vec<&str> = files.iter().map(|file| file.id.as_str()).collect();
            self.store().use_files(&ids, FileUse { run: &run.id, conversation: &run.conversation }).await?;
            for id in ids {
                let path = engine.files().lay_out(&run.conversation, &engine.files().get(id).await?).await?;
                text += &format!("\nAttached: {}", path.display());
            }
        }
        let text = Some(text.trim_start().to_owned());
        let decision = Decision { decision: Verdict::Approve, scope: None, reason: None, text };
        match engine.decide(question, decision, sender).await {
            Err(EngineError::NotFound { .. }) => Ok(()),
            decided => self.type_during(chat, &decided?.id).await,
        }
    }

    pub(super) fn actor(&self, person: &str) -> Actor {
        Actor::Person { channel: self.post.name.clone(), id: person.to_owned() }
    }

    /// A question that was waiting in the chat when the message came. A command answers none.
    async fn question_answered_by(
        &self,
        received: &Received,
        text: &str,
        chat: &str,
    ) -> Result<Option<String>, EngineError> {
        if received.answers.is_some() || text.starts_with(['/', '!']) {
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
