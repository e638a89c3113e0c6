//! Who is asking, and what they may do.

use std::time::Duration;

use skillwire_protocol::Scope;

use crate::Server;

/// How soon a token that was revoked through another server loses its open connections here.
const RECHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub enum Caller {
    /// The home's own token, or a browser that was logged in with it.
    Owner,
    Named {
        name: String,
        hash: String,
        scopes: Vec<Scope>,
    },
}

/// What a route or an MCP tool asks of its caller.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Need {
    /// No token: the route is public, or checks a secret of its own.
    Nothing,
    /// Any valid token, whatever its scopes.
    AnyToken,
    Read,
    Chat,
    Manage,
    Approve,
    /// Whoever can do this can give themselves every scope, or run any program.
    Owner,
}

impl Need {
    /// How the docs and the OpenAPI document call it, unless every token meets it.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Nothing | Self::AnyToken => None,
            Self::Read => Some("read"),
            Self::Chat => Some("chat"),
            Self::Manage => Some("manage"),
            Self::Approve => Some("approve"),
            Self::Owner => Some("owner"),
        }
    }
}

impl Caller {
    pub(crate) fn may(&self, need: Need) -> bool {
        let Self::Named { scopes, .. } = self else { return true };
        match need {
            Need::Nothing | Need::AnyToken => true,
            Need::Read => scopes.contains(&Scope::Read),
            Need::Chat => scopes.contains(&Scope::Chat),
            Need::Manage => scopes.contains(&Scope::Manage),
            Need::Approve => scopes.contains(&Scope::Approve),
            Need::Owner => false,
        }
    }

    /// Why the caller is turned away, if they are.
    pub(crate) fn lacks(&self, need: Need) -> Option<String> {
        match need {
            _ if self.may(need) => None,
            Need::Owner => Some("Only the home's own token can do this, not a named one.".into()),
            _ => need.name().map(|scope| format!("This token does not have the scope `{scope}`.")),
        }
    }

    /// Ends when the caller's token is revoked or the server stops. Long-lived connections race against it.
    pub async fn dismissed(&self, server: &Server) {
        let revoked = async {
            let Self::Named { hash, .. } = self else { return std::future::pending().await };
            let mut revocations = server.auth.revocations.subscribe();
            while !matches!(server.store.token(hash).await, Ok(None)) {
                let _ = tokio::time::timeout(RECHECK_EVERY, revocations.changed()).await;
            }
        };
        server.stop.run_until_cancelled(revoked).await;
    }
}
