//! The background thread: it loads the encoder, reads new skills, and tests the ones that a save affects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Entry, Skill, Skills};
use skillwire_protocol::{IndexState, Progress, RoutingTests};

use crate::index::Profile;
use crate::query::choosable;
use crate::shared::{Control, Shared};
use crate::vectors::{CachedEncoder, VectorError};
use crate::{EncoderSource, Query};

const SKILLS_AT_ONCE: usize = 32;
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
/// More changes at once are an install or a checkout, not a save. Only skills with a result are tested again.
const MOST_SAVES_AT_ONCE: usize = 50;
/// How many of a saved skill's nearest neighbours are tested again, since it may win or lose their messages.
const NEIGHBOURS: usize = 10;

/// An event that the background thread reports.
#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    Index(IndexState),
    Progress(Progress),
    /// No passes and no misses: the skill has no tests any more.
    Tested(RoutingTests),
}

/// Dropping it ends the thread after its current step.
pub(crate) struct Worker(Arc<Shared>);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.change(|control| control.stopped = true);
    }
}

impl Worker {
    pub fn start(
        shared: Arc<Shared>,
        source: Option<Arc<dyn EncoderSource>>,
        cache: Option<PathBuf>,
        notify: Arc<dyn Fn(Notice) + Send + Sync>,
    ) -> Self {
        // The thread holds one too, so that nobody waits for a thread that has died or never started.
        let alive = Self(Arc::clone(&shared));
        let work = Work {
            shared: Arc::clone(&shared),
            source,
            cache,
            notify,
            told: IndexState::Lexical,
            tests: Tests::default(),
        };
        let started = thread::Builder::new().name("router".into()).spawn(move || {
            let _alive = alive;
            work.run();
        });
        if let Err(error) = started {
            tracing::warn!(target: "routing", "ranking skills by their words alone: no thread could be started: {error}");
        }
        Self(shared)
    }
}

struct Work {
    shared: Arc<Shared>,
    source: Option<Arc<dyn EncoderSource>>,
    cache: Option<PathBuf>,
    notify: Arc<dyn Fn(Notice) + Send + Sync>,
    told: IndexState,
    tests: Tests,
}

#[derive(Default)]
struct Tests {
    /// The skills when saves were last checked for.
    seen: Skills,
    /// Old and new versions, whose neighbours are yet to be found.
    saved: Vec<Arc<Skill>>,
    due: BTreeSet<String>,
    results: BTreeMap<String, RoutingTests>,
}

fn has_tests(entry: &Entry) -> bool {
    choosable(entry) && !(entry.skill.examples.is_empty() && entry.skill.counter_examples.is_empty())
}

fn retry_is_due(control: &Control) -> bool {
    control.outage.as_ref().is_some_and(|outage| outage.retry_at <= Instant::now())
}

impl Work {
    fn run(mut self) {
        let shared = Arc::clone(&self.shared);
        let mut handled = (0, false);
        loop {
            let mut control = shared.control.lock();
            let now = (control.version, control.awake);
            let state = control.state();
            let must_index = state == IndexState::Building || retry_is_due(&control);
            let must_test = !self.tests.saved.is_empty() || !self.tests.due.is_empty();
            if control.stopped {
                return;
            }
            if now == handled && state == self.told && !must_index && !must_test {
                match control.outage.as_ref().map(|outage| outage.retry_at) {
                    Some(retry_at) => drop(shared.changed.wait_until(&mut control, retry_at)),
                    None => shared.changed.wait(&mut control),
                }
                continue;
            }
            if let Some(first) = control.first.take() {
                self.tests.seen = first.skills.clone();
            }
            let skills = control.latest.skills.clone();
            drop(control);

            if state != self.told {
                self.told = state;
                (self.notify)(Notice::Index(state));
            } else if now != handled {
                handled = now;
                self.note_saves(skills, now.1);
            } else if must_index {
                self.index().unwrap_or_else(|error| shared.report_outage(&error));
            } else {
                self.test_next();
            }
        }
    }

    fn index(&mut self) -> Result<(), VectorError> {
        let (shared, Some(source)) = (&*self.shared, &self.source) else { return Ok(()) };
        let encoder = match shared.encoder.get() {
            Some(encoder) => encoder,
            None => {
                let loaded =
                    CachedEncoder::new(source.load().map_err(VectorError::Encoder)?, self.cache.as_deref())?;
                shared.encoder.get_or_init(|| loaded)
            }
        };
        if shared.control.lock().outage.is_some() {
            encoder.check()?;
        }
        let mut meter = Meter { notify: &*self.notify, done: 0, last: Instant::now(), shown: false };
        loop {
            let version = shared.control.lock().version;
            let index = shared.index();
            let left = index.unread().len();
            let batch = index.unread().take(SKILLS_AT_ONCE).cloned().collect::<Vec<_>>();
            drop(index);
            if batch.is_empty() || shared.control.lock().stopped {
                drop(meter);
                shared.change(|control| (control.indexed, control.outage) = (Some(version), None));
                return Ok(());
            }
            meter.show(left);
            let profiles = Profile::read(&batch, encoder)?;
            let mut index = shared.index.write();
            batch.iter().zip(profiles).for_each(|(skill, profile)| index.set_profile(skill, profile));
            drop(index);
            shared.change(|control| control.outage = None);
            meter.done += batch.len();
        }
    }

    fn note_saves(&mut self, skills: Skills, awake: bool) {
        if awake {
            // Ahead of the first message, which would otherwise wait for it.
            drop(self.shared.index());
        }
        let tests = &mut self.tests;
        let before = std::mem::replace(&mut tests.seen, skills.clone());
        let changes = before.diff(&skills).map(|change| match change {
            DiffItem::Add(_, new) => (None, Some(new)),
            DiffItem::Remove(_, old) => (Some(old), None),
            DiffItem::Update { old, new } => (Some(old.1), Some(new.1)),
        });
        let changes: Vec<_> = changes.take(MOST_SAVES_AT_ONCE + 1).collect();
        if changes.len() > MOST_SAVES_AT_ONCE {
            tests.due.extend(tests.results.keys().cloned());
            return;
        }
        // Examples ask for a ranking. Any other save leaves a sleeping encoder alone.
        if !awake && !changes.iter().any(|(_, new)| new.is_some_and(has_tests)) {
            return;
        }
        self.shared.wake();
        let versions = changes.into_iter().flat_map(|(old, new)| old.into_iter().chain(new));
        tests.saved.extend(versions.map(|entry| Arc::clone(&entry.skill)));
    }

    /// One small step, so that a new save is indexed first.
    fn test_next(&mut self) {
        let tests = &mut self.tests;
        if let Some(skill) = tests.saved.pop() {
            tests.due.insert(skill.id.clone());
            let lost_to_it = |result: &&RoutingTests| {
                result.misses.iter().any(|miss| miss.winner.as_ref() == Some(&skill.id))
            };
            tests.due.extend(tests.results.values().filter(lost_to_it).map(|result| result.id.clone()));
            if tests.seen.values().any(has_tests) {
                let about = format!("{}: {} {}", skill.name, skill.description, skill.examples.join(" "));
                let near = self.shared.rank(&Query { usable: &has_tests, ..Query::new(&about) }, NEIGHBOURS);
                tests.due.extend(near.into_iter().map(|candidate| candidate.id));
            }
        } else if let Some(id) = tests.due.pop_first() {
            if let Some(result) = self.shared.test(&id) {
                tests.results.insert(id, result.clone());
                (self.notify)(Notice::Tested(result));
            } else if tests.results.remove(&id).is_some() && tests.seen.contains_key(&id) {
                (self.notify)(Notice::Tested(RoutingTests { id, passed: 0, misses: Vec::new() }));
            }
        }
    }
}

/// Shows the progress of indexing that takes long enough to notice, and ends it however indexing ends.
struct Meter<'a> {
    notify: &'a dyn Fn(Notice),
    done: usize,
    last: Instant,
    shown: bool,
}

impl Meter<'_> {
    fn show(&mut self, left: usize) {
        if self.last.elapsed() >= PROGRESS_EVERY || (!self.shown && left > SKILLS_AT_ONCE) {
            (self.last, self.shown) = (Instant::now(), true);
            self.send(left);
        }
    }

    fn send(&self, left: usize) {
        let (done, total) = (self.done as u64, (self.done + left) as u64);
        (self.notify)(Notice::Progress(Progress {
            label: "Indexing skills".into(),
            done,
            total,
            bytes: false,
            finished: left == 0,
        }));
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        if self.shown {
            self.send(0);
        }
    }
}
