//! Reading, renaming and deleting conversations.

use std::sync::Arc;

use skillwire_engine::{Engine, EngineError, conversation_of};
use skillwire_protocol::{Actor, Conversation, ConversationDetail, RunStatus, StateEvent};
use skillwire_state::LiveState;
use skillwire_store::{RunFilter, Store};

const PAGE: u32 = 30;
const LONGEST_TITLE: usize = 500;

pub struct Conversations {
    pub store: Store,
    pub state: Arc<LiveState>,
    /// It has the runs that are in progress.
    pub engine: Arc<Engine>,
}

impl Conversations {
    /// Whether the conversation is a bot's, or has a run that someone else started.
    pub async fn is_anothers(&self, id: &str, asker: &Actor) -> Result<bool, EngineError> {
        let snapshot = self.state.snapshot();
        let is_bots =
            id.split_once(':').is_some_and(|(channel, _)| snapshot.settings().chats.contains_key(channel));
        Ok(is_bots || self.store.has_other_starter(id, asker).await?)
    }

    /// The latest runs, or those before the run `before`.
    pub async fn get(&self, id: &str, before: Option<&str>) -> Result<ConversationDetail, EngineError> {
        let conversation = match self.store.conversation(id).await? {
            Some(listed) => listed,
            // A run that named no conversation is alone in an unlisted one, which has the run's own id.
            None => {
                let run = self.store.run(id).await?.filter(|run| run.conversation == id);
                conversation_of(&run.ok_or_else(|| EngineError::not_found("conversation", id))?)
            }
        };
        let filter = RunFilter {
            conversation: Some(id),
            before,
            current: true,
            limit: PAGE + 1,
            ..RunFilter::default()
        };
        let page = self.store.runs(&filter).await?;
        let more = page.len() > PAGE as usize;
        let mut runs = Vec::new();
        for run in page.into_iter().take(PAGE as usize).rev() {
            runs.push(self.engine.with_events(run).await?);
        }
        Ok(ConversationDetail { conversation, runs, more })
    }

    pub async fn rename(&self, id: &str, title: &str) -> Result<Conversation, EngineError> {
        let title = title.trim();
        if !(1..=LONGEST_TITLE).contains(&title.chars().count()) {
            return Err(EngineError::Invalid(format!("a title is 1 to {LONGEST_TITLE} characters")));
        }
        let renamed = self.store.rename_conversation(id, title).await?;
        let conversation = renamed.ok_or_else(|| EngineError::not_found("conversation", id))?;
        self.state.feed.announce_everywhere(
            &self.store,
            StateEvent::ConversationChanged { conversation: conversation.clone() },
        );
        Ok(conversation)
    }

    /// Cancels whatever is going on in it, then deletes it with its runs.
    pub async fn delete(&self, id: &str) -> Result<(), EngineError> {
        self.engine.cancel_turns(id, "", &[RunStatus::Running, RunStatus::Waiting]).await?;
        self.engine.stop_processes(|process| process.conversation == id);
        if !self.store.delete_conversation(id).await? {
            return Err(EngineError::not_found("conversation", id));
        }
        self.state
            .feed
            .announce_everywhere(&self.store, StateEvent::ConversationRemoved { id: id.to_owned() });
        Ok(self.engine.files().forget(id).await?)
    }
}
