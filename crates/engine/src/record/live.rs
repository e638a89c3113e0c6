//! The runs in progress, as far as clients have been told of them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use skillwire_protocol::{Run, RunDetail, RunEvent, RunRecord, to_json};
use skillwire_state::{Feed, Subscription};
use tokio::sync::mpsc;

use super::replies::Replies;
use super::{Activity, Observer, advance, replayed};

/// Gets one run's events until it ends or waits.
pub type Watcher = mpsc::UnboundedSender<Arc<RunRecord>>;

pub(crate) struct LiveRuns {
    feed: Arc<Feed>,
    /// Held while an event is published, so that a new client gets each event in a run's detail or as a frame.
    runs: Mutex<HashMap<String, Live>>,
    observers: RwLock<Vec<Observer>>,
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

impl LiveRuns {
    pub fn new(feed: Arc<Feed>) -> Self {
        Self { feed, runs: Mutex::default(), observers: RwLock::default() }
    }

    pub fn open(&self, run: Run, records: Vec<Arc<RunRecord>>, watcher: Option<Watcher>) {
        let mut runs = self.runs.lock();
        let mut watchers: Vec<Watcher> = watcher.into_iter().collect();
        // Taken over from a server that may have died between storing an event and telling of it.
        if let Some(mut mirror) = runs.remove(&run.id) {
            for missed in records.iter().skip(mirror.records.len()) {
                mirror.apply(missed);
                self.feed.publish(&to_json(missed));
            }
            watchers.extend(mirror.watchers);
        }
        runs.insert(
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

    pub fn open_mirror(&self, RunDetail { run, events }: RunDetail) {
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
        self.runs.lock().entry(live.run.id.clone()).or_insert(live);
    }

    pub fn mirrors(&self, run: &str) -> bool {
        self.runs.lock().get(run).is_some_and(|live| live.mirrored)
    }

    /// Publishes another server's event, if it is the one that comes next.
    pub fn mirror(&self, record: RunRecord) {
        let json = to_json(&record);
        let mut runs = self.runs.lock();
        let is_next = |live: &&mut Live| live.mirrored && live.records.len() == record.n as usize;
        if let Some(live) = runs.get_mut(&record.run).filter(is_next) {
            live.apply(&Arc::new(record));
            self.feed.publish(&json);
        }
    }

    pub fn close_mirror(&self, run: &str) {
        let mut runs = self.runs.lock();
        if runs.get(run).is_some_and(|live| live.mirrored) {
            runs.remove(run);
        }
    }

    pub fn close(&self, run: &str) {
        let closed = self.runs.lock().remove(run);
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

    pub fn publish(&self, record: &Arc<RunRecord>, json: &str) {
        let mut runs = self.runs.lock();
        if let Some(live) = runs.get_mut(&record.run) {
            live.apply(record);
        }
        self.feed.publish(json);
    }

    /// The runs as they are now, and every frame after that.
    pub fn subscribe(&self) -> (Vec<RunDetail>, Subscription) {
        let runs = self.runs.lock();
        (runs.values().map(Live::detail).collect(), self.feed.subscribe())
    }

    /// The run, if it is in progress. The watcher then gets all that follows.
    pub fn follow(&self, run: &str, watcher: Option<Watcher>) -> Option<RunDetail> {
        let mut runs = self.runs.lock();
        let live = runs.get_mut(run)?;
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
