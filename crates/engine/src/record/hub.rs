//! Numbers events and hands them to clients. Publishing never waits for one.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};
use skillwire_protocol::{Progress, RoutingTests, Run, RunDetail, RunEvent, RunRecord, StateEvent};
use tokio::sync::{broadcast, mpsc};

use super::replies::Replies;
use super::{Activity, Observer, advance, replayed, to_json};

/// How far a client may fall behind before it starts again from a snapshot.
const BACKLOG: usize = 32_768;

/// One frame, serialised once for all clients.
#[derive(Debug, Clone)]
pub struct Published {
    pub seq: u64,
    pub json: Bytes,
}

impl Published {
    fn new(seq: u64, object: &str) -> Self {
        Self { seq, json: format!("{{\"seq\":{seq},{}", object.trim_start_matches('{')).into() }
    }

    pub(crate) fn state(seq: u64, event: &StateEvent) -> Self {
        Self::new(seq, &to_json(event))
    }
}

/// Gets one run's events until it ends or waits.
pub type Watcher = mpsc::UnboundedSender<Arc<RunRecord>>;

pub struct Hub {
    /// Made for the first client, because the ring takes a few megabytes.
    frames: OnceLock<broadcast::Sender<Published>>,
    progress: broadcast::Sender<Progress>,
    state: Mutex<State>,
    observers: RwLock<Vec<Observer>>,
}

#[derive(Default)]
struct State {
    seq: u64,
    runs: HashMap<String, Live>,
    jobs: BTreeMap<String, Progress>,
    tests: BTreeMap<String, RoutingTests>,
}

/// A run in progress, as far as clients have been told.
struct Live {
    run: Run,
    records: Vec<Arc<RunRecord>>,
    /// How many of them are from before it was resumed.
    earlier: usize,
    replies: Replies,
    watchers: Vec<Watcher>,
    /// Another server executes it.
    mirrored: bool,
}

/// The hub's state at `seq`, and the frames after it.
pub(crate) struct Joined {
    pub seq: u64,
    pub frames: broadcast::Receiver<Published>,
    pub runs: Vec<RunDetail>,
    pub progress: Vec<Progress>,
    pub tests: Vec<RoutingTests>,
}

impl Default for Hub {
    fn default() -> Self {
        let mut state = State::default();
        state.next_seq();
        Self {
            frames: OnceLock::new(),
            progress: broadcast::Sender::new(64),
            state: state.into(),
            observers: RwLock::default(),
        }
    }
}

impl State {
    /// Microseconds since 1970, so that it goes on growing after a restart and tells when a client left.
    fn next_seq(&mut self) -> u64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64);
        self.seq = now.max(self.seq + 1);
        self.seq
    }
}

impl Hub {
    pub fn announce(&self, event: &StateEvent) {
        let json = to_json(event);
        let mut state = self.state.lock();
        match event {
            StateEvent::Progress { progress } => {
                let _ = self.progress.send(progress.clone());
                if progress.finished {
                    state.jobs.remove(&progress.label);
                } else {
                    state.jobs.insert(progress.label.clone(), progress.clone());
                }
            }
            StateEvent::SkillTested { id, tests } => drop(state.tests.insert(id.clone(), tests.clone())),
            StateEvent::SkillRemoved { id } => drop(state.tests.remove(id)),
            _ => {}
        }
        self.send(&mut state, &json);
    }

    /// Downloads and indexing, for a client that follows a single run.
    pub fn progress(&self) -> broadcast::Receiver<Progress> {
        self.progress.subscribe()
    }

    fn send(&self, state: &mut State, json: &str) {
        let seq = state.next_seq();
        if let Some(frames) = self.frames.get().filter(|frames| frames.receiver_count() > 0) {
            let _ = frames.send(Published::new(seq, json));
        }
    }

    pub(crate) fn open(&self, run: Run, records: Vec<Arc<RunRecord>>, watcher: Option<Watcher>) {
        let mut state = self.state.lock();
        let mut watchers: Vec<Watcher> = watcher.into_iter().collect();
        // Taken over from a server that may have died between storing an event and telling of it.
        if let Some(mut mirror) = state.runs.remove(&run.id) {
            for missed in records.iter().skip(mirror.records.len()) {
                mirror.apply(missed);
                self.send(&mut state, &to_json(missed));
            }
            watchers.extend(mirror.watchers);
        }
        state.runs.insert(
            run.id.clone(),
            Live {
                run,
                earlier: records.len(),
                records,
                replies: Replies::default(),
                watchers,
                mirrored: false,
            },
        );
    }

    pub(crate) fn open_mirror(&self, RunDetail { run, events }: RunDetail) {
        let run = replayed(run, &events);
        let records = events.into_iter().map(Arc::new).collect();
        let live = Live {
            run,
            records,
            earlier: 0,
            replies: Replies::default(),
            watchers: Vec::new(),
            mirrored: true,
        };
        self.state.lock().runs.entry(live.run.id.clone()).or_insert(live);
    }

    pub(crate) fn mirrors(&self, run: &str) -> bool {
        self.state.lock().runs.get(run).is_some_and(|live| live.mirrored)
    }

    /// Publishes another server's event, if it is the one that comes next.
    pub(crate) fn mirror(&self, record: RunRecord) {
        let (json, mut state) = (to_json(&record), self.state.lock());
        let is_next = |live: &&mut Live| live.mirrored && live.records.len() == record.n as usize;
        if let Some(live) = state.runs.get_mut(&record.run).filter(is_next) {
            live.apply(&Arc::new(record));
            self.send(&mut state, &json);
        }
    }

    pub(crate) fn close_mirror(&self, run: &str) {
        let mut state = self.state.lock();
        if state.runs.get(run).is_some_and(|live| live.mirrored) {
            state.runs.remove(run);
        }
    }

    pub(crate) fn close(&self, run: &str) {
        let closed = self.state.lock().runs.remove(run);
        if let Some(activity) =
            closed.as_ref().and_then(|live| Activity::of(&live.run, &live.records, live.earlier))
        {
            self.observers.read().iter().for_each(|observer| observer(&activity));
        }
    }

    /// Tells the observer of each run that this process executes.
    pub fn observe(&self, observer: Observer) {
        self.observers.write().push(observer);
    }

    pub(crate) fn publish(&self, record: &Arc<RunRecord>, json: &str) {
        let mut state = self.state.lock();
        if let Some(live) = state.runs.get_mut(&record.run) {
            live.apply(record);
        }
        self.send(&mut state, json);
    }

    pub(crate) fn join(&self) -> Joined {
        let state = self.state.lock();
        Joined {
            seq: state.seq,
            frames: self.frames.get_or_init(|| broadcast::Sender::new(BACKLOG)).subscribe(),
            runs: state.runs.values().map(Live::detail).collect(),
            progress: state.jobs.values().cloned().collect(),
            tests: state.tests.values().cloned().collect(),
        }
    }

    /// The run, if it is in progress. The watcher then gets all that follows.
    pub(crate) fn follow(&self, run: &str, watcher: Option<Watcher>) -> Option<RunDetail> {
        let mut state = self.state.lock();
        let live = state.runs.get_mut(run)?;
        live.watchers.extend(watcher);
        Some(live.detail())
    }
}

impl Live {
    fn apply(&mut self, record: &Arc<RunRecord>) {
        self.watchers.retain(|watcher| watcher.send(Arc::clone(record)).is_ok());
        self.replies.apply(&record.event);
        if matches!(record.event, RunEvent::Token { .. }) {
            return;
        }
        advance(&mut self.run, record);
        self.records.push(Arc::clone(record));
    }

    fn detail(&self) -> RunDetail {
        let so_far = self.replies.iter().map(|(step, text)| RunRecord {
            run: self.run.id.clone(),
            n: self.records.len() as u32,
            at: self.run.updated_at,
            event: RunEvent::Token { step: step.clone(), text: text.clone() },
        });
        let events = self.records.iter().map(|record| RunRecord::clone(record)).chain(so_far).collect();
        RunDetail { run: self.run.clone(), events }
    }
}
