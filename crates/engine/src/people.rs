//! Who starts runs and answers approvals, and whose memory a run becomes.

use skillwire_protocol::Run;
use skillwire_state::chats::SCHEDULE_CHANNEL;

/// Whoever has the home's own token, in the page, the terminal or a program.
pub const OWNER: &str = "owner";
const TOKEN: &str = "token:";
const PERSON: &str = "person:";

pub fn token(name: &str) -> String {
    format!("{TOKEN}{name}")
}

/// Someone who talks to a bot, by the service's id for them.
pub fn person(channel: &str, id: &str) -> String {
    format!("{PERSON}{channel}:{id}")
}

/// Who recalls the run, and whose earlier runs it recalls.
pub(crate) fn rememberer(run: &Run) -> String {
    if run.started_by.starts_with(PERSON) {
        // All of a group read the answer, so it must not draw on what its asker said in private.
        format!("chat:{}", run.conversation)
    } else if run.channel == SCHEDULE_CHANNEL {
        OWNER.into()
    } else {
        run.started_by.clone()
    }
}

/// A token's idempotency keys are its own, so that it can neither fetch nor forestall another's run with one.
pub(crate) fn own_key(started_by: Option<&str>, key: String) -> String {
    match started_by {
        Some(token) if token.starts_with(TOKEN) => format!("{token}:{key}"),
        _ => key,
    }
}
