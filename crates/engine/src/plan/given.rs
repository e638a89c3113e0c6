//! The history of a client that keeps its own conversation. Built-in commands in it mean what they would in ours.

use skillwire_catalog::{Catalog, slug};
use skillwire_protocol::{Exchange, GivenContext};
use skillwire_router::{Builtin, Explicit, Triggers};

use super::builtin::PINNED;

/// The skill that the latest `/skill NAME` pinned. A mistyped name pinned nothing. A skill that was pinned and has
/// gone since is still named, because dropping the pin would widen the grant.
pub fn pin(given: &GivenContext, exists: impl Fn(&str) -> bool) -> Option<String> {
    session(given).iter().rev().find_map(|exchange| match command(exchange)? {
        Builtin::Pin { name, .. } if exists(&name) || exchange.answer.contains(PINNED) => Some(slug(&name)),
        _ => None,
    })
}

/// The exchanges that a model answered.
pub fn turns(given: &GivenContext) -> impl Iterator<Item = &Exchange> {
    session(given).iter().filter(|exchange| match command(exchange) {
        Some(Builtin::Pin { rest, .. }) => !rest.is_empty(),
        other => other.is_none(),
    })
}

/// What follows the last `/session --new`.
fn session(GivenContext { history, .. }: &GivenContext) -> &[Exchange] {
    let last = history.iter().rposition(|exchange| command(exchange) == Some(Builtin::NewSession));
    &history[last.map_or(0, |place| place + 1)..]
}

fn command(exchange: &Exchange) -> Option<Builtin> {
    let message = Some(exchange.message.trim_start()).filter(|message| message.starts_with(['/', '!']))?;
    let nothing = Catalog::default();
    match Triggers::default().resolve(&nothing, &nothing.skills, &|_| true, message)? {
        Explicit::Builtin(command) => Some(command),
        _ => None,
    }
}
