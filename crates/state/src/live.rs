//! The current snapshot, and the only way to replace it.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use skillwire_catalog::Catalog;
use skillwire_protocol::{ChannelInfo, Diagnostic, StateEvent};
use skillwire_tools::Toolset;
use tokio::sync::watch;

use crate::{Feed, Services, StateSnapshot, Warnings, changes, chats, describe};

pub struct LiveState {
    pub feed: Arc<Feed>,
    current: ArcSwap<StateSnapshot>,
    /// Held while the snapshot is replaced, so that changes are announced in the order that they happened.
    changing: Mutex<()>,
    changed: watch::Sender<()>,
}

impl LiveState {
    /// It has no files until [`Self::set_catalog`].
    pub fn new(feed: Arc<Feed>, tools: Arc<Toolset>, services: Services) -> Self {
        let current = ArcSwap::from_pointee(StateSnapshot::new(tools, services));
        Self { feed, current, changing: Mutex::default(), changed: watch::Sender::default() }
    }

    /// The skills, tools and settings of this moment.
    pub fn snapshot(&self) -> Arc<StateSnapshot> {
        self.current.load_full()
    }

    /// A receiver that wakes whenever [`Self::snapshot`] has a new value.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn set_catalog(&self, catalog: Arc<Catalog>) {
        self.change(|snapshot| {
            snapshot.services.router.update(Arc::clone(&catalog));
            snapshot.library = Arc::new(snapshot.library.updated(catalog));
        });
    }

    pub fn set_tools(&self, tools: Arc<Toolset>) {
        self.change(|snapshot| snapshot.tools = tools);
    }

    pub fn set_services(&self, services: Services) {
        self.change(|snapshot| {
            services.router.update(Arc::clone(snapshot.catalog()));
            snapshot.services = Arc::new(services);
            snapshot.config_problem = None;
        });
    }

    pub fn set_config_problem(&self, problem: Diagnostic) {
        self.change(|snapshot| snapshot.config_problem = Some(problem));
    }

    /// Sets the channels beyond the direct ones.
    pub fn set_channels(&self, channels: Vec<ChannelInfo>) {
        self.change(|snapshot| snapshot.channels = chats::direct_channels().chain(channels).collect());
    }

    pub fn announce_status(&self) {
        self.feed.announce(&StateEvent::Status { status: self.snapshot().status() });
    }

    fn change(&self, edit: impl FnOnce(&mut StateSnapshot)) {
        let _in_order = self.changing.lock();
        let before = self.snapshot();
        let mut after = StateSnapshot::clone(&before);
        edit(&mut after);
        let rules_changed = changes::rules_differ(&before, &after);
        if rules_changed {
            after.redactor = before.redactor.succeeded_by(after.settings().redactor());
            after.warnings = Warnings::new(after.catalog(), &after.tools, after.settings());
        } else {
            after.warnings =
                before.warnings.updated(before.catalog(), after.catalog(), &after.tools, after.settings());
        }
        if rules_changed || changes::touches_pipelines(before.catalog(), after.catalog()) {
            after.pipelines = Arc::new(describe::pipelines(after.catalog(), &after.tools, after.settings()));
        }
        // Stored first: a client that connects in between gets the new state twice, and never misses it.
        let after = Arc::new(after);
        self.current.store(Arc::clone(&after));
        // The first scan adds every skill, and describing them all for nobody would slow the start.
        if self.feed.has_had_clients() {
            changes::events(&before, &after).iter().for_each(|event| self.feed.announce(event));
        }
        self.changed.send_replace(());
    }
}
