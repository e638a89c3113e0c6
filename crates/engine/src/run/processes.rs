//! The commands that are running on this server, and telling clients of them.

use std::hash::{BuildHasher, RandomState};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use skillwire_protocol::{ProcessInfo, ProcessState, StateEvent};
use skillwire_state::LiveState;
use skillwire_tools::Process;
use tokio::time::{Instant, sleep, sleep_until};

/// Most commands are over sooner, and clients never hear of those.
const FIRST_NEWS_AFTER: Duration = Duration::from_millis(300);
const NEWS_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Tracked {
    /// As it was at the start.
    pub info: ProcessInfo,
    pub process: Process,
    /// When a call of its conversation last attended to a command.
    used_at: Mutex<Instant>,
}

pub(crate) struct Processes {
    state: Arc<LiveState>,
    all: Mutex<IndexMap<String, Arc<Tracked>>>,
    /// Clients choose the ids of conversations, and must not be able to choose another's address.
    addresses: RandomState,
}

impl Processes {
    pub fn new(state: Arc<LiveState>) -> Self {
        Self { state, all: Mutex::default(), addresses: RandomState::new() }
    }

    /// The address that stands for the loopback in this conversation's commands.
    pub fn loopback(&self, conversation: &str) -> Ipv4Addr {
        let [a, b, c, ..] = self.addresses.hash_one(conversation).to_le_bytes();
        Ipv4Addr::new(127, 2 + a % 252, b, 1 + c % 254)
    }

    /// A process that waits for a person, or is in the background, ends once it has been left alone for `idle`.
    pub fn add(self: &Arc<Self>, info: ProcessInfo, process: Process, idle: Duration) -> Arc<Tracked> {
        let tracked = Arc::new(Tracked { info, process, used_at: Mutex::new(Instant::now()) });
        self.all.lock().insert(tracked.info.id.clone(), Arc::clone(&tracked));
        tokio::spawn(Arc::clone(self).watch(Arc::clone(&tracked), idle));
        tracked
    }

    pub fn find(&self, wanted: impl Fn(&ProcessInfo) -> bool) -> Vec<Arc<Tracked>> {
        self.all.lock().values().filter(|tracked| wanted(&tracked.info)).cloned().collect()
    }

    pub fn in_background(&self, conversation: &str) -> Vec<Arc<Tracked>> {
        self.find(|info| info.background && info.conversation == conversation)
    }

    /// Ends these processes and forgets them.
    pub fn remove(&self, unwanted: impl Fn(&ProcessInfo) -> bool) {
        self.all.lock().retain(|_, tracked| {
            let goes = unwanted(&tracked.info);
            if goes {
                tracked.process.stop();
            }
            !goes
        });
    }

    /// With the keys hidden.
    pub fn describe(&self, Tracked { info, process, .. }: &Tracked) -> ProcessInfo {
        let redactor = &self.state.snapshot().redactor;
        let mut output = redactor.text(process.latest_output());
        output.truncate(redactor.safe_length(&output));
        ProcessInfo {
            command: redactor.text(info.command.clone()),
            state: process.state(),
            addresses: process.addresses().iter().map(ToString::to_string).collect(),
            output,
            ..info.clone()
        }
    }

    async fn watch(self: Arc<Self>, tracked: Arc<Tracked>, idle: Duration) {
        let process = &tracked.process;
        let mut changes = process.changes();
        let is_over = changes.wait_for(|()| process.state() == ProcessState::Ended);
        if tokio::time::timeout(FIRST_NEWS_AFTER, is_over).await.is_ok() {
            return;
        }
        let due = || *tracked.used_at.lock() + idle;
        let mut told = None;
        loop {
            changes.mark_unchanged();
            let info = self.describe(&tracked);
            let state = info.state;
            if told.replace(info.clone()).as_ref() != Some(&info) {
                self.state.feed.announce(&StateEvent::ProcessChanged { process: info });
            }
            let can_idle = tracked.info.background || state != ProcessState::Running;
            let is_tracked = self.all.lock().contains_key(&tracked.info.id);
            if state == ProcessState::Ended && !is_tracked {
                return;
            } else if can_idle && is_tracked && Instant::now() >= due() {
                self.remove(|info| info.id == tracked.info.id);
                continue;
            }
            tokio::select! {
                _ = changes.changed() => sleep(NEWS_EVERY).await,
                () = sleep_until(due()), if can_idle && is_tracked => {}
            }
        }
    }
}

impl Tracked {
    pub fn touch(&self) {
        *self.used_at.lock() = Instant::now();
    }
}
