//! Reading, renaming and deleting conversations.

use std::collections::BTreeSet;
use std::sync::Arc;

use skillwire_protocol::{Conversation, ConversationDetail, RunStatus, StateEvent};
use skillwire_store::RunFilter;

use crate::lifecycle::conversation_of;
use crate::{Engine, EngineError};

const PAGE: u32 = 30;
const LONGEST_TITLE: usize = 500;

impl Engine {
    /// The latest runs, or those before the run `before`.
    pub async fn conversation(
        &self,
        id: &str,
        before: Option<&str>,
    ) -> Result<ConversationDetail, EngineError> {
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
            runs.push(match self.hub.follow(&run.id, None) {
                Some(live) => live,
                None => self.store.with_events(run).await?,
            });
        }
        Ok(ConversationDetail { conversation, runs, more })
    }

    pub async fn rename_conversation(&self, id: &str, title: &str) -> Result<Conversation, EngineError> {
        let title = title.trim();
        if !(1..=LONGEST_TITLE).contains(&title.chars().count()) {
            return Err(EngineError::Invalid(format!("a title is 1 to {LONGEST_TITLE} characters")));
        }
        let renamed = self.store.rename_conversation(id, title).await?;
        let conversation = renamed.ok_or_else(|| EngineError::not_found("conversation", id))?;
        self.announce_everywhere(StateEvent::ConversationChanged { conversation: conversation.clone() });
        Ok(conversation)
    }

    /// Cancels whatever is going on in it, then deletes it with its runs.
    pub async fn delete_conversation(self: &Arc<Self>, id: &str) -> Result<(), EngineError> {
        self.cancel_turns(id, "", &[RunStatus::Running, RunStatus::Waiting]).await?;
        if !self.store.delete_conversation(id).await? {
            return Err(EngineError::not_found("conversation", id));
        }
        self.announce_everywhere(StateEvent::ConversationRemoved { id: id.to_owned() });
        Ok(())
    }

    /// Cancels the conversation's runs that have one of these statuses, from the run `from` on.
    pub(crate) async fn cancel_turns(
        self: &Arc<Self>,
        conversation: &str,
        from: &str,
        statuses: &[RunStatus],
    ) -> Result<(), EngineError> {
        // A run that has only just started is not in the store yet.
        let active: Vec<_> = self.active.lock().values().cloned().collect();
        let mut runs: Vec<_> = active.iter().map(|active| active.log.run()).collect();
        runs.retain(|run| run.conversation == conversation);
        for &status in statuses {
            let filter = RunFilter {
                conversation: Some(conversation),
                status: Some(status),
                limit: u32::MAX,
                ..RunFilter::default()
            };
            runs.extend(self.store.runs(&filter).await?);
        }
        let ids: BTreeSet<&str> = runs.iter().map(|run| run.id.as_str()).filter(|id| *id >= from).collect();
        let results = futures_util::future::join_all(ids.into_iter().map(|id| self.cancel(id))).await;
        results.into_iter().try_for_each(|result| result.map(drop))
    }
}
