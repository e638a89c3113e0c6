//! The extension point at which a program that embeds these crates replaces ranking, search or filtering.

use skillwire_catalog::Entry;
use skillwire_protocol::Candidate;

use crate::Query;

/// Skillwire's own ranking: at most so many candidates, best first.
pub type BuiltinRanker<'a> = &'a dyn Fn(&Query, usize) -> Vec<Candidate>;

/// Override any of the three, and pass it to [`crate::Router::with_strategy`]. Whatever it returns, the router
/// drops skills that do not exist, cannot run or were narrowed away.
pub trait Strategy: Send + Sync {
    /// Whether the skill is a candidate for this message at all.
    fn narrow(&self, _query: &Query, _entry: &Entry) -> bool {
        true
    }

    /// Orders the shortlist.
    fn rank(&self, query: &Query, limit: usize, builtin: BuiltinRanker) -> Vec<Candidate> {
        builtin(query, limit)
    }

    /// Answers the model's `find_skills`.
    fn search(&self, query: &Query, limit: usize, builtin: BuiltinRanker) -> Vec<Candidate> {
        self.rank(query, limit, builtin)
    }
}
