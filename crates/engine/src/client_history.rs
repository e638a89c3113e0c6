//! The history of a client that keeps its own conversation. Built-in commands in it mean what they would in ours.

use skillwire_catalog::{Catalog, slug};
use skillwire_protocol::{ClientContext, Exchange};
use skillwire_router::{Builtin, Explicit, Triggers};
use skillwire_store::{Store, StoreError};

/// The skill that the latest `/skill NAME` among these messages pinned. A mistyped name pinned nothing. A skill that
/// was pinned and has gone since is still named, because dropping the pin would widen the grant.
pub async fn pin(
    store: &Store,
    messages: &[&str],
    exists: impl Fn(&str) -> bool,
) -> Result<Option<String>, StoreError> {
    for message in messages.iter().rev() {
        match command(message) {
            Some(Builtin::NewSession) => break,
            Some(Builtin::Pin { name, .. }) if exists(&name) || store.has_done_run(message).await? => {
                return Ok(Some(slug(&name)));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// The exchanges since the last `/session --new` that a model answered.
pub fn turns(ClientContext { history, .. }: &ClientContext) -> impl Iterator<Item = &Exchange> {
    let start =
        history.iter().rposition(|exchange| starts_session(&exchange.message)).map_or(0, |place| place + 1);
    history[start..].iter().filter(|exchange| match command(&exchange.message) {
        Some(Builtin::Pin { rest, .. }) => !rest.is_empty(),
        other => other.is_none(),
    })
}

pub fn starts_session(message: &str) -> bool {
    command(message) == Some(Builtin::NewSession)
}

/// Whether the message sets the pin, or where the history begins.
pub fn changes_session(message: &str) -> bool {
    matches!(command(message), Some(Builtin::Pin { .. } | Builtin::NewSession))
}

fn command(message: &str) -> Option<Builtin> {
    let message = Some(message.trim_start()).filter(|message| message.starts_with(['/', '!']))?;
    let nothing = Catalog::default();
    match Triggers::default().resolve(&nothing, &nothing.skills, &|_| true, message)? {
        Explicit::Builtin(command) => Some(command),
        _ => None,
    }
}
