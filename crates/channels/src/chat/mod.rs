//! The part of a bot that is the same on every service.
//!
//! A message is accepted once it is in the inbox, and an answer exists once it is in the outbox. Both are in the
//! database, so a restart, or another server, goes on where this one stopped.

mod attachments;
pub mod buttons;
pub mod commands;
pub mod http;
mod inbox;
mod menus;
mod outbox;
mod service;
pub mod split;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skillwire_engine::EngineError;
use skillwire_protocol::BotState;
use skillwire_store::{Store, StoreError};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::ChannelConfig;
use crate::status::Status;
pub use attachments::Upload;
use http::Http;
pub use inbox::{Incoming, Sender};
pub use service::{Backoff, Fault, Outgoing, Service, Text};

/// How often the database is asked about what other processes may have done.
const POLL_EVERY: Duration = Duration::from_secs(1);
/// A connection that has lasted this long was sound, and its end begins a new series of retries.
const STEADY: Duration = Duration::from_secs(60);

/// A configured channel.
pub struct Post {
    pub backend: crate::Backend,
    pub name: String,
    pub config: ChannelConfig,
    pub status: Status,
}

/// A channel that this process holds and has logged in to.
pub struct Bot<S> {
    pub service: S,
    pub post: Arc<Post>,
    http: Arc<Http>,
    received: watch::Sender<()>,
    stop: CancellationToken,
}

/// Serves the channel whenever no other server does.
pub async fn attend<S: Service>(post: Post, stop: CancellationToken) {
    let token = match post.config.token() {
        Ok(token) => token,
        Err(cause) => return post.status.set(BotState::Failed, Some(cause)),
    };
    let duty = format!("channel:{}", post.name);
    let post = Arc::new(post);
    let store = &post.backend.store;
    while !stop.is_cancelled() {
        match store.hold(&duty).await {
            Ok(true) => {
                let term = stop.child_token();
                let keep = async {
                    while pause(&term, POLL_EVERY).await && store.hold(&duty).await.unwrap_or(false) {}
                    term.cancel();
                };
                tokio::join!(keep, serve::<S>(&post, &token, &term));
            }
            Ok(false) => post.status.set(BotState::Standby, None),
            Err(error) => post.status.set(BotState::Failed, Some(error.to_string())),
        }
        pause(&stop, POLL_EVERY).await;
    }
    let _lapses_with_the_process = store.release(&duty).await;
}

async fn serve<S: Service>(post: &Arc<Post>, token: &str, stop: &CancellationToken) {
    post.status.set(BotState::Connecting, None);
    let logged_in = persist(post, || log_in::<S>(&post.config, token));
    let Some((service, http)) = stop.run_until_cancelled(logged_in).await else { return };
    post.status.set_account(service.account());
    let bot = Arc::new(Bot {
        service,
        post: Arc::clone(post),
        http,
        received: watch::Sender::new(()),
        stop: stop.clone(),
    });
    let store = bot.store();
    let name = &post.name;
    tokio::join!(
        stop.run_until_cancelled(persist(post, || S::listen(&bot))),
        stop.run_until_cancelled(bot.keep_menus_current()),
        stop.run_until_cancelled(bot.forget_old_messages()),
        bot.in_each_chat(bot.received.subscribe(), || store.chats_with_messages(name), Bot::answer_messages),
        bot.in_each_chat(store.outbox_changes(), || store.chats_with_outgoing(name), Bot::send_outgoing),
    );
}

async fn log_in<S: Service>(config: &ChannelConfig, token: &str) -> Result<(S, Arc<Http>), Fault> {
    let http = Arc::new(Http::new(token, S::REQUESTS_PER_SECOND).await?);
    Ok((S::connect(Arc::clone(&http), config.api_url.as_ref(), token).await?, http))
}

/// The bot's user name. It takes no messages, so a server that holds the channel is not disturbed.
pub async fn account<S: Service>(config: &ChannelConfig) -> Result<String, String> {
    let (service, _) = log_in::<S>(config, &config.token()?).await.map_err(|fault| fault.to_string())?;
    Ok(service.account().to_owned())
}

/// Tries until it works, and shows the fault meanwhile.
async fn persist<T, F: Future<Output = Result<T, Fault>>>(post: &Post, attempt: impl Fn() -> F) -> T {
    let mut backoff = Backoff::new();
    loop {
        let began = Instant::now();
        let fault = match attempt().await {
            Ok(value) => return value,
            Err(fault) => fault,
        };
        if began.elapsed() > STEADY {
            backoff = Backoff::new();
        }
        post.status.set(BotState::Failed, Some(fault.to_string()));
        tokio::time::sleep(backoff.after(&fault)).await;
    }
}

/// False if it was cut short by `stop`.
async fn pause(stop: &CancellationToken, length: Duration) -> bool {
    stop.run_until_cancelled(tokio::time::sleep(length)).await.is_some()
}

impl<S: Service> Bot<S> {
    pub fn store(&self) -> &Store {
        &self.post.backend.store
    }

    /// Keeps one task going for each chat that has work, so that a chat's work is in order and holds up no other.
    async fn in_each_chat<Chats, Work>(
        self: &Arc<Self>,
        mut news: watch::Receiver<()>,
        chats: impl Fn() -> Chats,
        work: impl Fn(Arc<Self>, String) -> Work,
    ) where
        Chats: Future<Output = Result<Vec<String>, StoreError>>,
        Work: Future<Output = Result<(), EngineError>> + Send + 'static,
    {
        let mut tasks = JoinSet::new();
        let mut busy = HashSet::new();
        while !self.stop.is_cancelled() {
            for chat in chats().await.unwrap_or_default().into_iter().filter(|chat| busy.insert(chat.clone()))
            {
                let work = work(Arc::clone(self), chat.clone());
                let stop = self.stop.clone();
                tasks.spawn(async move {
                    if let Err(error) = work.await {
                        tracing::debug!(target: "channels", "Chat {chat} has to wait: {error}");
                        pause(&stop, POLL_EVERY).await;
                    }
                    chat
                });
            }
            tokio::select! {
                Some(Ok(chat)) = tasks.join_next() => drop(busy.remove(&chat)),
                _ = news.changed() => {}
                _ = pause(&self.stop, POLL_EVERY) => {}
            }
        }
        while tasks.join_next().await.is_some() {}
    }
}
