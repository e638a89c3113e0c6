//! The history of a client that keeps its own conversation. Built-in commands in it mean what they would in ours.

use skillwire_catalog::{Catalog, slug};
use skillwire_protocol::{ClientContext, Exchange};
use skillwire_router::{Builtin, Explicit, Triggers};

/// The skill that the latest `/skill NAME` pinned. A mistyped name fails its run, and so has no answer. A skill that
/// was pinned and has gone since is still named, because dropping the pin would widen the grant.
pub fn pin(history: &[Exchange], exists: impl Fn(&str) -> bool) -> Option<String> {
    session(history).iter().rev().find_map(|exchange| match command(&exchange.message)? {
        Builtin::Pin { name, .. } if exists(&name) || !exchange.answer.trim().is_empty() => Some(slug(&name)),
        _ => None,
    })
}

/// The exchanges that a model answered.
pub fn turns(context: &ClientContext) -> impl Iterator<Item = &Exchange> {
    session(&context.history).iter().filter(|exchange| match command(&exchange.message) {
        Some(Builtin::Pin { rest, .. }) => !rest.is_empty(),
        other => other.is_none(),
    })
}

/// What follows the last `/session --new`.
fn session(history: &[Exchange]) -> &[Exchange] {
    let last = history.iter().rposition(|exchange| starts_session(&exchange.message));
    &history[last.map_or(0, |place| place + 1)..]
}

pub fn starts_session(message: &str) -> bool {
    command(message) == Some(Builtin::NewSession)
}

/// Whether the message sets the pin, or where the history begins.
pub fn changes_session(message: &str) -> bool {
    matches!(command(message), Some(Builtin::Pin { .. } | Builtin::NewSession))
}

pub fn command(message: &str) -> Option<Builtin> {
    let (message, _) = skillwire_state::quotes::split(message);
    let message = Some(message.trim_start()).filter(|message| message.starts_with(['/', '!']))?;
    let nothing = Catalog::default();
    match Triggers::default().resolve(&nothing, &nothing.skills, &|_| true, message)? {
        Explicit::Builtin(command) => Some(command),
        _ => None,
    }
}
