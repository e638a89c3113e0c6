//! Telegram, Discord, schedules and webhooks. Each only hands the engine a request, and passes on the answer.
//!
//! With none of them configured, nothing here runs.

mod chat;
mod check;
mod config;
mod discord;
mod people;
mod schedule;
mod secret;
mod status;
mod telegram;
mod webhook;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use skillwire_engine::Engine;
use skillwire_protocol::{ChatService, StateEvent};
use skillwire_state::LiveState;
use skillwire_store::Store;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use config::{ChannelConfig, ChannelsConfig, ConfigError, ScheduleConfig, WebhookConfig};
pub use webhook::{Delivery, Webhook, WebhookError};

/// What bots, schedules and webhooks work with.
#[derive(Clone)]
pub struct Backend {
    pub engine: Arc<Engine>,
    pub state: Arc<LiveState>,
    pub store: Store,
}

impl Backend {
    fn announce_everywhere(&self, event: StateEvent) {
        self.state.feed.announce_everywhere(&self.store, event);
    }
}

pub struct Channels {
    backend: Backend,
    config: Mutex<Arc<ChannelsConfig>>,
    /// Present between `start` and `stop`.
    running: Mutex<Option<Running>>,
}

struct Running {
    runtime: Handle,
    statuses: status::Statuses,
    bots: Workers<ChannelConfig>,
    schedules: Workers<schedule::Schedule>,
}

impl Channels {
    pub fn new(backend: Backend, config: ChannelsConfig) -> Self {
        Self { backend, config: Mutex::new(Arc::new(config)), running: Mutex::default() }
    }

    /// Connects the bots and arms the schedules. Only a server that stays calls this.
    pub fn start(&self) {
        let statuses = status::Statuses::publish(Arc::clone(&self.backend.state));
        let running =
            Running { runtime: Handle::current(), statuses, bots: Workers::new(), schedules: Workers::new() };
        self.follow_config(self.running.lock().insert(running));
    }

    /// Restarts whatever differs in the new configuration, and leaves the rest alone.
    pub fn configure(&self, config: ChannelsConfig) {
        if *self.config() == config {
            return;
        }
        *self.config.lock() = Arc::new(config);
        self.running.lock().iter_mut().for_each(|running| self.follow_config(running));
        self.backend.state.feed.announce(&StateEvent::SchedulesChanged);
        self.backend.state.feed.announce(&StateEvent::PeopleChanged);
    }

    /// Ends once no message is on its way to a chat.
    pub async fn stop(&self) {
        let Some(Running { bots, schedules, .. }) = self.running.lock().take() else { return };
        tokio::join!(bots.stop(), schedules.stop());
    }

    fn config(&self) -> Arc<ChannelsConfig> {
        Arc::clone(&self.config.lock())
    }

    fn follow_config(&self, Running { runtime, statuses, bots, schedules }: &mut Running) {
        let config = self.config();
        let _entered = runtime.enter();
        statuses.list(&config);
        bots.follow(config.channels.clone().into_iter().collect(), |name, config, stop| {
            let post = chat::Post { backend: self.backend.clone(), status: statuses.of(&name), name, config };
            async move {
                match post.config.service(&post.name) {
                    Some(ChatService::Telegram) => chat::attend::<telegram::Telegram>(post, stop).await,
                    Some(ChatService::Discord) => chat::attend::<discord::Discord>(post, stop).await,
                    None => {}
                }
            }
        });
        let wanted = config.all_schedules().map(|schedule| (schedule.config.name.clone(), schedule));
        schedules.follow(wanted.collect(), |_, schedule, stop| schedule.attend(self.backend.clone(), stop));
    }
}

/// One task for each named piece of configuration.
struct Workers<C>(HashMap<String, Worker<C>>);

struct Worker<C> {
    config: C,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl<C: Clone + PartialEq> Workers<C> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn follow<F>(&mut self, wanted: HashMap<String, C>, work: impl Fn(String, C, CancellationToken) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let outdated = self.0.iter().filter(|(name, worker)| wanted.get(*name) != Some(&worker.config));
        outdated.for_each(|(_, worker)| worker.stop.cancel());
        for (name, config) in wanted {
            if self.0.get(&name).is_some_and(|worker| !worker.stop.is_cancelled()) {
                continue;
            }
            let earlier = self.0.remove(&name).map(|worker| worker.task);
            let stop = CancellationToken::new();
            let work = work(name.clone(), config.clone(), stop.clone());
            let task = tokio::spawn(async move {
                // A bot token takes one connection at a time.
                if let Some(earlier) = earlier {
                    let _ = earlier.await;
                }
                work.await;
            });
            self.0.insert(name, Worker { config, stop, task });
        }
    }

    async fn stop(self) {
        self.0.values().for_each(|worker| worker.stop.cancel());
        futures_util::future::join_all(self.0.into_values().map(|worker| worker.task)).await;
    }
}
