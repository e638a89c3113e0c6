//! Editing or retrying a message: its turn and the later ones stop, and what they set is undone.

use std::sync::Arc;

use skillwire_common::keys::holds_mark;
use skillwire_protocol::{Actor, Exchange, Run, RunDetail, RunStatus, StateEvent};
use skillwire_state::StateSnapshot;
use skillwire_store::{CommandTurn, Replacement, Session};

use super::Engine;
use super::turns::refuse_if_joined;
use crate::client_history;
use crate::error::EngineError;
use crate::record::{Opening, title_of};

impl Engine {
    /// Makes room for `message` in the place of the run `from`. With `rewind`, files are put back too.
    pub(super) async fn replace_turns(
        self: &Arc<Self>,
        snapshot: &StateSnapshot,
        conversation: &str,
        from: &str,
        message: &str,
        rewind: bool,
    ) -> Result<(), EngineError> {
        let RunDetail { run: replaced, events } = self.follow(from, None).await?;
        if replaced.conversation != conversation {
            return Err(EngineError::Invalid("`replaces` names a run of another conversation".into()));
        }
        refuse_if_joined(&events, "replace")?;
        if rewind {
            Box::pin(self.check_rewind(conversation, from)).await?;
        }
        let unfinished = [RunStatus::Running, RunStatus::Waiting, RunStatus::Interrupted];
        self.cancel_turns(conversation, from, &unfinished).await?;
        if rewind {
            Box::pin(self.rewind(conversation, from)).await?;
        }
        let replacement = Replacement {
            conversation,
            from,
            old_title: &title_of(&replaced.message),
            new_title: &title_of(&snapshot.redactor.text(message.to_owned())),
            session: session_before(snapshot, &replaced, &self.store.command_turns(conversation).await?),
        };
        if let Some(conversation) = self.store.replace_turns(replacement).await? {
            self.state
                .feed
                .announce_everywhere(&self.store, StateEvent::ConversationChanged { conversation });
        }
        Ok(())
    }

    /// A retry or an edit sends the message back as it was shown. Whoever wrote it gets its keys in it again.
    pub(super) async fn with_keys_of(
        &self,
        run: &str,
        asker: &Actor,
        message: String,
    ) -> Result<String, EngineError> {
        if !holds_mark(&message) || self.run(run).await?.started_by != *asker {
            return Ok(message);
        }
        let events = self.resources.exact_events(run).await?;
        Ok(self.state.snapshot().redactor.carry_over(Opening::of(events.first()).message, message))
    }
}

/// What the commands before this run had set, unless those from it on change nothing.
fn session_before(snapshot: &StateSnapshot, run: &Run, commands: &[CommandTurn]) -> Option<Session> {
    let (kept, leaving) = commands.split_at(commands.partition_point(|turn| turn.id < run.id));
    if !leaving.iter().any(|turn| client_history::changes_session(&turn.message)) {
        return None;
    }
    let exchange = |turn: &CommandTurn| Exchange {
        message: turn.message.clone(),
        answer: turn.output.clone(),
        files: Vec::new(),
    };
    let earlier: Vec<Exchange> = kept.iter().map(exchange).collect();
    let last_start = kept.iter().rfind(|turn| client_history::starts_session(&turn.message));
    Some(Session {
        pinned: client_history::pin(&earlier, |name| snapshot.skill(&run.agent, name).is_some()),
        history_from: last_start.map(|turn| turn.id.clone()),
    })
}
