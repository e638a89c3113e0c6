//! Numbers events and hands them to clients. Publishing never waits for a client.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use parking_lot::Mutex;
use skillwire_protocol::{Progress, RoutingTests, StateEvent};
use skillwire_store::{Note, Store};
use tokio::sync::broadcast;

/// How far a client may fall behind before it starts again from a snapshot.
const BACKLOG: usize = 32_768;

/// One frame, serialised once for all clients.
#[derive(Debug, Clone)]
pub struct Published {
    pub seq: u64,
    pub json: Bytes,
}

impl Published {
    /// `object` is the event as JSON.
    pub fn new(seq: u64, object: &str) -> Self {
        Self {
            seq,
            json: ["{\"seq\":", &seq.to_string(), ",", object.trim_start_matches('{')].concat().into(),
        }
    }
}

pub struct Feed {
    progress: broadcast::Sender<Progress>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    seq: u64,
    /// Made for the first client, because the ring takes a few megabytes.
    frames: Option<broadcast::Sender<Published>>,
    jobs: BTreeMap<String, Progress>,
    tests: BTreeMap<String, RoutingTests>,
}

/// What the feed had announced up to `seq`, and the frames after that.
pub struct Subscription {
    pub seq: u64,
    pub frames: broadcast::Receiver<Published>,
    pub progress: Vec<Progress>,
    pub tests: Vec<RoutingTests>,
}

impl Default for Feed {
    fn default() -> Self {
        let mut state = State::default();
        state.next_seq();
        Self { progress: broadcast::Sender::new(64), state: state.into() }
    }
}

impl State {
    /// Microseconds since 1970, so that it goes on growing after a restart and tells when a client left.
    fn next_seq(&mut self) -> u64 {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros() as u64);
        self.seq = now.max(self.seq + 1);
        self.seq
    }

    fn send(&mut self, json: &str) {
        let seq = self.next_seq();
        if let Some(frames) = self.frames.as_ref().filter(|frames| frames.receiver_count() > 0) {
            let _ = frames.send(Published::new(seq, json));
        }
    }
}

impl Feed {
    pub fn announce(&self, event: &StateEvent) {
        let json = skillwire_protocol::to_json(event);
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
        state.send(&json);
    }

    /// Tells the clients of every server on this database. It is for changes to what they all share.
    pub fn announce_everywhere(&self, store: &Store, event: StateEvent) {
        self.announce(&event);
        store.tell(Note::State(event.into()));
    }

    /// Publishes a run's event, which its log has serialised already.
    pub fn publish(&self, json: &str) {
        self.state.lock().send(json);
    }

    /// Downloads and indexing, for a client that follows a single run.
    pub fn progress(&self) -> broadcast::Receiver<Progress> {
        self.progress.subscribe()
    }

    pub fn subscribe(&self) -> Subscription {
        let mut state = self.state.lock();
        Subscription {
            seq: state.seq,
            frames: state.frames.get_or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe(),
            progress: state.jobs.values().cloned().collect(),
            tests: state.tests.values().cloned().collect(),
        }
    }

    pub(crate) fn has_had_clients(&self) -> bool {
        self.state.lock().frames.is_some()
    }
}
