//! The state that the router's callers share with its background thread.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use skillwire_catalog::Catalog;
use skillwire_protocol::{Candidate, IndexState, RoutingTests};

use crate::index::{Index, Request};
use crate::query::choosable;
use crate::vectors::CachedEncoder;
use crate::{Query, RoutingConfig, shortlist};

const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

pub(crate) struct Shared {
    pub config: RoutingConfig,
    /// Held only for moments, and never while taking `index`.
    pub control: Mutex<Control>,
    pub changed: Condvar,
    pub index: RwLock<Index>,
    pub encoder: OnceLock<CachedEncoder>,
}

#[derive(Default)]
pub(crate) struct Control {
    pub latest: Arc<Catalog>,
    /// The catalog at the start. The worker takes it as the baseline for detecting saved skills.
    pub first: Option<Arc<Catalog>>,
    /// Counts the catalogs whose skills differ from the one before.
    pub version: u64,
    /// The last version whose skills all had their vectors.
    pub indexed: Option<u64>,
    pub has_encoder: bool,
    /// The catalogue has outgrown the prompt, or a ranking was asked for.
    pub awake: bool,
    pub outage: Option<Outage>,
    pub stopped: bool,
}

/// The encoder failed. Words alone rank until a later try works.
pub(crate) struct Outage {
    pub cause: String,
    pub retry_at: Instant,
    pause: Duration,
}

impl Control {
    pub fn state(&self) -> IndexState {
        if !self.has_encoder || !self.awake || self.outage.is_some() || self.stopped {
            IndexState::Lexical
        } else if self.indexed == Some(self.version) {
            IndexState::Ready
        } else {
            IndexState::Building
        }
    }
}

impl Shared {
    pub fn new(config: RoutingConfig, has_encoder: bool) -> Self {
        let control = Mutex::new(Control { has_encoder, ..Control::default() });
        Self { config, control, changed: Condvar::new(), index: RwLock::default(), encoder: OnceLock::new() }
    }

    pub fn change(&self, change: impl FnOnce(&mut Control)) {
        change(&mut self.control.lock());
        self.changed.notify_all();
    }

    pub fn update(&self, catalog: Arc<Catalog>) {
        let awake = self.control.lock().awake;
        let mut views = catalog.views();
        let outgrown =
            !awake && views.any(|skills| shortlist::whole(&self.config, skills, &|_| true).is_none());
        self.change(|control| {
            let before = std::mem::replace(&mut control.latest, Arc::clone(&catalog));
            if control.version == 0 {
                control.first = Some(Arc::clone(&catalog));
            }
            let same_agents = before.agents.len() == catalog.agents.len()
                && before.agents.iter().zip(&catalog.agents).all(|(a, b)| a.1.ptr_eq(b.1));
            let same = control.version > 0 && same_agents && before.skills.ptr_eq(&catalog.skills);
            control.version += u64::from(!same);
            control.awake |= outgrown;
        });
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.control.lock().latest)
    }

    pub fn state(&self) -> IndexState {
        self.control.lock().state()
    }

    pub fn wake(&self) {
        if !std::mem::replace(&mut self.control.lock().awake, true) {
            self.changed.notify_all();
        }
    }

    pub fn wait_until_indexed(&self) {
        self.wake();
        self.changed.wait_while(&mut self.control.lock(), |control| control.state() == IndexState::Building);
    }

    pub fn report_outage(&self, error: &dyn std::fmt::Display) {
        self.change(|control| {
            if control.outage.is_none() {
                tracing::warn!(target: "routing", "ranking skills by their words alone for now: {error}");
            }
            let pause =
                control.outage.as_ref().map_or(FIRST_RETRY, |outage| LONGEST_RETRY.min(2 * outage.pause));
            control.outage =
                Some(Outage { cause: error.to_string(), retry_at: Instant::now() + pause, pause });
        });
    }

    /// The index, brought up to the latest catalog by whoever needs it first.
    pub fn index(&self) -> RwLockReadGuard<'_, Index> {
        let index = self.index.read();
        if Arc::ptr_eq(&index.catalog, &self.catalog()) {
            return index;
        }
        drop(index);
        let mut index = self.index.write();
        index.follow(self.catalog());
        RwLockWriteGuard::downgrade(index)
    }

    pub fn rank(&self, query: &Query, limit: usize) -> Vec<Candidate> {
        self.wake();
        let request = self.request(*query);
        self.index().rank(&request, limit)
    }

    pub fn test(&self, id: &str) -> Option<RoutingTests> {
        let skill = Arc::clone(&self.catalog().skills.get(id).filter(|entry| choosable(entry))?.skill);
        let examples = skill.examples.iter().map(|message| (message, false));
        let cases: Vec<_> =
            examples.chain(skill.counter_examples.iter().map(|message| (message, true))).collect();
        let misses = cases.iter().filter_map(|(message, counter)| {
            let request = self.request(Query::new(message));
            self.index().try_example(&skill, message, *counter, &request)
        });
        let misses: Vec<_> = misses.collect();
        (!cases.is_empty()).then(|| RoutingTests {
            id: id.to_owned(),
            passed: (cases.len() - misses.len()) as u32,
            misses,
        })
    }

    /// Encodes the message with no lock held, since that may be a call to a server.
    fn request<'a>(&self, query: Query<'a>) -> Request<'a> {
        let mut request = Request::new(query, self.catalog().skills_of(query.agent));
        let working = self.control.lock().outage.is_none();
        let encoder = self
            .encoder
            .get()
            .filter(|_| working && !request.text.is_empty() && self.index().knows_meanings());
        request.meaning = encoder.and_then(|encoder| {
            encoder.message(&request.text).inspect_err(|error| self.report_outage(error)).ok()
        });
        request
    }
}
