//! Prompts, the step loop, plans, pipelines and approvals.
//!
//! Every way in sends [`Engine::start`] the same command. A run is a function of its own log: driving it
//! again skips what the log already holds, which is how it goes on after an approval, a failure or a crash.

mod answer;
mod approvals;
mod budget;
mod clients;
mod conversations;
mod delivery;
pub mod describe;
mod error;
mod explain;
mod fan_out;
mod feed;
mod lifecycle;
mod management;
mod memory;
mod peers;
pub mod people;
mod pipeline;
mod plan;
mod record;
mod replacing;
mod retention;
mod run;
mod settings;
mod step;
mod warnings;
mod world;

use std::collections::HashMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use skillwire_catalog::Catalog;
use skillwire_protocol::StateEvent;
use skillwire_store::{Note, Store};
use skillwire_tools::Toolset;
use tokio_util::task::TaskTracker;

pub use answer::AnswerStream;
pub use clients::{Managed, from_client};
pub use delivery::{Address, SCHEDULE_CHANNEL, WEBHOOK_CHANNEL, is_direct_channel, is_reserved_channel};
pub use error::EngineError;
pub use lifecycle::Started;
pub use management::{Management, ManagementCall, SkillManager, is_management};
pub use pipeline::find as find_pipeline;
pub use record::{Activity, Hub, Observer, Operation, OperationKind, Published, Watcher};
pub use settings::{AgentConfig, DEFAULT_AGENT, Limits, Retention, Settings, WorkersConfig};
pub use skillwire_context::ContextConfig;
pub use skillwire_plumbing::keys::holds_mark;
pub use step::host_tools;
pub use warnings::Warnings;
pub use world::{Services, World};

pub struct Engine {
    store: Store,
    hub: Arc<Hub>,
    world: ArcSwap<World>,
    /// Held while the world is replaced, so that changes are announced in the order that they happened.
    changing: Mutex<()>,
    active: Mutex<HashMap<String, Arc<lifecycle::Active>>>,
    /// The files as each waiting run saw them. A waiting run holds nothing else.
    parked: Mutex<HashMap<String, Arc<world::Library>>>,
    /// Held while a resting run is claimed and loaded.
    reopening: tokio::sync::Mutex<()>,
    /// Held while an idempotency key is looked up and taken.
    taking_key: tokio::sync::Mutex<()>,
    loader: Arc<skillwire_context::Loader>,
    manager: std::sync::OnceLock<std::sync::Weak<dyn SkillManager>>,
    changed: tokio::sync::watch::Sender<()>,
    tasks: TaskTracker,
    today: budget::Today,
}

impl Engine {
    pub fn new(
        store: Store,
        hub: Arc<Hub>,
        catalog: Arc<Catalog>,
        tools: Arc<Toolset>,
        services: Services,
    ) -> Arc<Self> {
        services.router.update(Arc::clone(&catalog));
        Arc::new(Self {
            store,
            hub,
            world: ArcSwap::from_pointee(World::new(catalog, tools, services)),
            changing: Mutex::default(),
            active: Mutex::default(),
            parked: Mutex::default(),
            reopening: tokio::sync::Mutex::default(),
            taking_key: tokio::sync::Mutex::default(),
            loader: Arc::default(),
            manager: Default::default(),
            changed: Default::default(),
            tasks: TaskTracker::new(),
            today: budget::Today::default(),
        })
    }

    /// The skills, tools and settings of this moment.
    pub fn world(&self) -> Arc<World> {
        self.world.load_full()
    }

    pub fn hub(&self) -> &Arc<Hub> {
        &self.hub
    }

    /// Tells the clients of every server on this database. It is for changes to what they all share.
    pub fn announce_everywhere(&self, event: StateEvent) {
        self.hub.announce(&event);
        self.store.tell(Note::State(event.into()));
    }

    pub fn store(&self) -> &Store {
        &self.store
    }
}

/// Runs work that takes the processor for long, such as ranking, away from the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

/// Runs work to its end even if the caller goes away, as a client that hangs up does.
async fn detached<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    joined(tokio::spawn(work)).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
