//! Putting a question to the router, away from the async threads.

use std::sync::Arc;

use skillwire_catalog::Entry;
use skillwire_router::{Query, Router};
use skillwire_store::Turn;

use crate::{World, blocking};

/// How many earlier turns colour a ranking.
const RECENT_TURNS: usize = 3;

pub(crate) struct Ranking {
    world: Arc<World>,
    agent: String,
    message: String,
    recent: Vec<skillwire_router::Turn>,
}

impl Ranking {
    pub fn new(world: &Arc<World>, agent: &str, message: &str, turns: &[Turn]) -> Self {
        let recent = turns[turns.len().saturating_sub(RECENT_TURNS)..].iter();
        Self {
            world: Arc::clone(world),
            agent: agent.to_owned(),
            // The encoder may be a hosted one.
            message: world.redactor.text(message.to_owned()),
            recent: recent
                .map(|turn| skillwire_router::Turn {
                    message: turn.message.clone(),
                    skills: turn.skills.clone(),
                })
                .collect(),
        }
    }

    pub async fn ask<T: Send + 'static>(
        self,
        ask: impl FnOnce(&Router, &Query<'_>) -> T + Send + 'static,
    ) -> T {
        blocking(move || {
            let Self { world, agent, message, recent } = &self;
            // This is asked of every skill, so it must not look anything up. The index may be one save ahead of
            // the run's files, and then choosing the new skill is refused like any unknown name.
            let usable = |entry: &Entry| world.usable(entry);
            ask(&world.services.router, &Query { agent, message, recent, usable: &usable })
        })
        .await
    }
}
