//! Who is asking, and what they may do.

use std::time::Duration;

use axum::http::Method;
use skillwire_protocol::Scope;

use crate::Server;

/// How soon a token that was revoked through another server loses its open connections here.
const RECHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub enum Caller {
    /// The home's own token, or a browser that was logged in with it.
    Owner,
    Named {
        hash: String,
        scopes: Vec<Scope>,
    },
}

/// What a route asks of its caller.
#[derive(Debug, PartialEq)]
pub(crate) enum Need {
    /// Whoever can do this can give themselves every scope, or run any program.
    Owner,
    Scope(Scope),
    /// The handler decides.
    AnyToken,
}

impl Need {
    pub fn of(method: &Method, path: &str) -> Self {
        let parts: Vec<&str> = path.trim_start_matches('/').splitn(5, '/').collect();
        match parts[..] {
            ["api", "tokens" | "config" | "setup" | "login-links", ..] => Self::Owner,
            ["mcp", ..] | ["v1", "models", ..] => Self::AnyToken,
            _ if method.is_safe() => Self::Scope(Scope::Read),
            ["api", "route"] | ["api", "check", _] => Self::Scope(Scope::Read),
            ["v1", ..] | ["api", "runs"] | ["api", "runs", _, "cancel" | "resume"] => {
                Self::Scope(Scope::Chat)
            }
            ["api", "approvals" | "standing-approvals", ..] => Self::Scope(Scope::Approve),
            // A paired person can approve.
            ["api", "people", ..] => Self::Owner,
            _ => Self::Scope(Scope::Manage),
        }
    }
}

impl Caller {
    pub fn may(&self, scope: Scope) -> bool {
        match self {
            Self::Owner => true,
            Self::Named { scopes, .. } => scopes.contains(&scope),
        }
    }

    /// Why the caller is turned away, if they are.
    pub(crate) fn lacks(&self, need: &Need) -> Option<String> {
        match (self, need) {
            (Self::Named { .. }, Need::Owner) => {
                Some("Only the home's own token can do this, not a named one.".into())
            }
            (_, Need::Scope(scope)) if !self.may(*scope) => {
                Some(format!("This token does not have the scope `{}`.", format!("{scope:?}").to_lowercase()))
            }
            _ => None,
        }
    }

    /// Ends when the caller's token is revoked or the server stops. Long-lived connections race against it.
    pub async fn dismissed(&self, server: &Server) {
        let revoked = async {
            let Self::Named { hash, .. } = self else { return std::future::pending().await };
            let mut revocations = server.auth.revocations.subscribe();
            while !matches!(server.engine.store().token(hash).await, Ok(None)) {
                let _ = tokio::time::timeout(RECHECK_EVERY, revocations.changed()).await;
            }
        };
        server.stop.run_until_cancelled(revoked).await;
    }
}
