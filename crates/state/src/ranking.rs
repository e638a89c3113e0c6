//! Putting a question to the router, away from the async threads.

use std::sync::Arc;

use skillwire_catalog::Entry;
use skillwire_common::threads::blocking;
use skillwire_router::{Query, Router, Turn};

use crate::{StateSnapshot, skill_text};

/// How many earlier turns colour a ranking.
pub const RECENT_TURNS: usize = 3;
const MOST_FOUND: usize = 25;

pub struct Ranking {
    snapshot: Arc<StateSnapshot>,
    agent: String,
    message: String,
    recent: Vec<Turn>,
}

impl Ranking {
    pub fn new(snapshot: &Arc<StateSnapshot>, agent: &str, message: &str, turns: &[Turn]) -> Self {
        Self {
            snapshot: Arc::clone(snapshot),
            agent: agent.to_owned(),
            // The encoder may be a hosted one.
            message: snapshot.redactor.text(message.to_owned()),
            recent: turns[turns.len().saturating_sub(RECENT_TURNS)..].to_vec(),
        }
    }

    pub async fn ask<T: Send + 'static>(
        self,
        ask: impl FnOnce(&Router, &Query<'_>) -> T + Send + 'static,
    ) -> T {
        blocking(move || {
            let Self { snapshot, agent, message, recent } = &self;
            // This is asked of every skill, so it must not look anything up. The index may be one save ahead of
            // the run's files, and then choosing the new skill is refused like any unknown name.
            let usable = |entry: &Entry| snapshot.usable(entry);
            ask(&snapshot.services.router, &Query { agent, message, recent, usable: &usable })
        })
        .await
    }
}

impl StateSnapshot {
    /// The skills that fit best, one a line.
    pub async fn find_skills(self: &Arc<Self>, agent: &str, query: &str, limit: Option<usize>) -> String {
        let limit = limit.unwrap_or(10).clamp(1, MOST_FOUND);
        let found =
            Ranking::new(self, agent, query, &[]).ask(move |router, query| router.search(query, limit)).await;
        let skills = self.library.skills(agent);
        let entries = found.iter().filter_map(|hit| skills.get(&hit.id));
        let lines: String = entries.map(|entry| skill_text::line(&entry.skill)).collect();
        if lines.is_empty() { "No skill matches.".into() } else { self.redactor.text(lines) }
    }
}
