//! Editing or retrying a message: its turn and the later ones stop, and what they set is undone.

use std::sync::Arc;

use skillwire_protocol::{Exchange, GivenContext, Run, RunStatus, StateEvent};
use skillwire_store::{CommandTurn, Replacement, Session};

use crate::lifecycle::title_of;
use crate::plan::given;
use crate::{Engine, EngineError, World};

impl Engine {
    /// Makes room for `message` in the place of the run `from`.
    pub(crate) async fn replace_turns(
        self: &Arc<Self>,
        world: &World,
        conversation: &str,
        from: &str,
        message: &str,
    ) -> Result<(), EngineError> {
        let replaced = self.follow(from, None).await?.run;
        if replaced.conversation != conversation {
            return Err(EngineError::Invalid("`replaces` names a run of another conversation".into()));
        }
        let unfinished = [RunStatus::Running, RunStatus::Waiting, RunStatus::Interrupted];
        self.cancel_turns(conversation, from, &unfinished).await?;
        let commands = self.store.command_turns(conversation).await?;
        let replacement = Replacement {
            conversation,
            from,
            old_title: &title_of(&replaced.message),
            new_title: &title_of(&world.redactor.text(message.to_owned())),
            session: session_before(world, &replaced, &commands),
        };
        if let Some(conversation) = self.store.replace_turns(replacement).await? {
            self.announce_everywhere(StateEvent::ConversationChanged { conversation });
        }
        Ok(())
    }
}

/// What the commands before this run had set, unless those from it on change nothing.
fn session_before(world: &World, run: &Run, commands: &[CommandTurn]) -> Option<Session> {
    let (kept, leaving) = commands.split_at(commands.partition_point(|turn| turn.id < run.id));
    if !leaving.iter().any(|turn| given::changes_session(&turn.message)) {
        return None;
    }
    let exchange =
        |turn: &CommandTurn| Exchange { message: turn.message.clone(), answer: turn.output.clone() };
    let earlier = GivenContext { history: kept.iter().map(exchange).collect(), ..GivenContext::default() };
    let last_start = kept.iter().rfind(|turn| given::starts_session(&turn.message));
    Some(Session {
        pinned: given::pin(&earlier, |name| world.library.find(&run.agent, name).is_some()),
        history_from: last_start.map(|turn| turn.id.clone()),
    })
}
