//! `Router`, the entry point for ranking, shortlists and routing tests.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use skillwire_catalog::{Catalog, Entry, Skills};
use skillwire_protocol::{Candidate, IndexState, RoutingTests};

use crate::index::CONFIDENT_SCORE;
use crate::shared::{Control, Shared};
use crate::vectors::CachedEncoder;
use crate::worker::{Notice, Worker};
use crate::{BuiltinRanker, EncoderSource, Query, RoutingConfig, Shortlist, Strategy, Usable, shortlist};

/// The lead over the second from which the first choice is taken without asking a model.
const CONFIDENT_LEAD: f32 = 0.04;

/// Methods that rank block, so call them off the async runtime.
#[derive(Clone)]
pub struct Router {
    shared: Arc<Shared>,
    strategy: Option<Arc<dyn Strategy>>,
    _worker: Arc<Worker>,
}

impl Router {
    /// `cache` is a folder for vectors. `notify` is called on the router's own thread, with no lock held.
    pub fn new(
        config: RoutingConfig,
        encoder: Option<Arc<dyn EncoderSource>>,
        cache: Option<PathBuf>,
        notify: Arc<dyn Fn(Notice) + Send + Sync>,
    ) -> Router {
        let shared = Arc::new(Shared::new(config, encoder.is_some()));
        let worker = Worker::start(Arc::clone(&shared), encoder, cache, notify);
        Router { shared, strategy: None, _worker: Arc::new(worker) }
    }

    pub fn with_strategy(self, strategy: impl Strategy + 'static) -> Router {
        Router { strategy: Some(Arc::new(strategy)), ..self }
    }

    /// Returns at once. The next ranking sees the new catalog's words, and its meaning once that is indexed.
    pub fn update(&self, catalog: Arc<Catalog>) {
        self.shared.update(catalog);
    }

    pub fn state(&self) -> IndexState {
        self.shared.state()
    }

    /// Why the encoder is not in use, if it failed.
    pub fn outage(&self) -> Option<String> {
        self.shared.control.lock().outage.as_ref().map(|outage| outage.cause.clone())
    }

    /// Loads the encoder if need be, and returns when every skill is indexed or the encoder could not be had.
    pub fn wait_until_indexed(&self) {
        self.shared.wait_until_indexed();
    }

    /// The encoder, for other searches than that for skills. If it has yet to load, this waits until `due`.
    pub fn encoder(&self, due: Instant) -> Option<&CachedEncoder> {
        let shared = &*self.shared;
        shared.wake();
        let mut control = shared.control.lock();
        let is_loading =
            |control: &mut Control| shared.encoder.get().is_none() && control.state() == IndexState::Building;
        shared.changed.wait_while_until(&mut control, is_loading, due);
        shared.encoder.get().filter(|_| control.outage.is_none())
    }

    /// Whether vectors from the one can be compared with vectors from the other.
    pub fn shares_encoder_with(&self, other: &Router) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The best skills for a message, best first.
    pub fn rank(&self, query: &Query, limit: usize) -> Vec<Candidate> {
        self.ranked(query, limit, |strategy, query, builtin| strategy.rank(query, limit, builtin))
    }

    /// Answers `find_skills`.
    pub fn search(&self, query: &Query, limit: usize) -> Vec<Candidate> {
        self.ranked(query, limit, |strategy, query, builtin| strategy.search(query, limit, builtin))
    }

    /// The whole catalogue in a stable order, when it fits the prompt. It does not block. A strategy has a say
    /// for each message, so with one this is always `None`.
    pub fn whole(&self, skills: &Skills, usable: Usable) -> Option<Shortlist> {
        self.strategy.is_none().then(|| shortlist::whole(&self.shared.config, skills, usable))?
    }

    /// What the model is shown: the best skills, the conversation's last ones among them.
    pub fn shortlist(&self, query: &Query) -> Shortlist {
        let config = &self.shared.config;
        let catalog = self.shared.catalog();
        let skills = catalog.skills_of(query.agent);
        let admitted = || skills.values().filter(|entry| self.admits(query, entry));
        let ranking = self.rank(query, config.shortlist_count);
        let mut candidates = ranking.clone();
        let ranked: HashSet<String> = candidates.iter().map(|candidate| candidate.id.clone()).collect();
        let is_new = |entry: &&Entry| !ranked.contains(&entry.skill.id);

        let last = query.recent.last().map_or(&[][..], |turn| &turn.skills);
        let kept = last.iter().filter_map(|id| skills.get(id)).filter(|entry| self.admits(query, entry));
        let kept: Vec<&Entry> = kept.filter(is_new).take(config.shortlist_count / 2).collect();
        candidates.truncate(config.shortlist_count - kept.len());
        candidates.extend(kept.iter().map(|entry| shortlist::unranked(entry, "handled the last message")));

        // Words alone miss synonyms, which the model does not, so spare room is better used than left empty.
        let spare = admitted().filter(is_new).filter(|entry| !kept.contains(entry));
        let spare = spare.take(config.shortlist_count - candidates.len());
        candidates.extend(spare.map(|entry| shortlist::unranked(entry, "no match, but there was room")));
        Shortlist { ranking, ..shortlist::best(config, skills, candidates, admitted().count()) }
    }

    /// The first choice, if it is good and clearly the best. For a model that cannot call tools.
    pub fn confident(&self, query: &Query) -> Option<Candidate> {
        let mut ranked = self.rank(query, 2).into_iter();
        let first = ranked.next()?;
        let second = ranked.next().map_or(0.0, |second| second.score);
        (first.score >= CONFIDENT_SCORE && first.score - second >= CONFIDENT_LEAD).then_some(first)
    }

    /// One skill's place, counted from 1. `None` when it is no candidate or has nothing in common with the message.
    pub fn standing(&self, query: &Query, id: &str) -> Option<(usize, Candidate)> {
        let everything = self.shared.catalog().skills_of(query.agent).len();
        (1..).zip(self.rank(query, everything)).find(|(_, candidate)| candidate.id == id)
    }

    /// Runs a skill's examples and counter-examples, each held out of the index meanwhile. `None` for a skill
    /// that has none, or that ranking never chooses.
    pub fn test(&self, id: &str) -> Option<RoutingTests> {
        self.shared.wake();
        self.shared.test(id)
    }

    fn admits(&self, query: &Query, entry: &Entry) -> bool {
        query.admits(entry) && self.strategy.as_ref().is_none_or(|strategy| strategy.narrow(query, entry))
    }

    fn ranked(
        &self,
        query: &Query,
        limit: usize,
        ask: impl FnOnce(&dyn Strategy, &Query, BuiltinRanker) -> Vec<Candidate>,
    ) -> Vec<Candidate> {
        let builtin = |query: &Query, limit: usize| self.shared.rank(query, limit);
        let Some(strategy) = &self.strategy else { return builtin(query, limit) };
        let usable = |entry: &Entry| self.admits(query, entry);
        let mut candidates = ask(strategy.as_ref(), &Query { usable: &usable, ..*query }, &builtin);
        let catalog = self.shared.catalog();
        let mut seen = HashSet::new();
        let skills = catalog.skills_of(query.agent);
        candidates.retain(|candidate| {
            skills.get(&candidate.id).is_some_and(usable) && seen.insert(candidate.id.clone())
        });
        candidates.truncate(limit);
        candidates
    }
}
