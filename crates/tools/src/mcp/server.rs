//! Keeps one server connected: starts it, follows its tool list, and starts it again when it fails.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ProtocolVersion, SubscriptionFilter};
use rmcp::service::ClientLifecycleMode;
use rmcp::{Peer, RoleClient};
use skillwire_common::http::with_causes;
use skillwire_common::keys::Redactor;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use url::Position;

use super::connection::{Failure, Handler, Process, Service, connect};
use super::endpoint::{Endpoint, address, secrets};
use super::tools;
use crate::McpServerConfig;
use crate::text::{clip, one_line};
use crate::tool::Tool;

const FIRST_DELAY: Duration = Duration::from_millis(250);
/// A server that stayed up this long starts again from the first delay.
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// An HTTP server can vanish without a sign, so it is asked for its tools this often.
const HTTP_PROBE: Duration = Duration::from_secs(10);
/// The least time between two listings, however often the server announces a change.
const RELIST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAGES: usize = 1000;
const MAX_TOOLS: usize = 1000;

#[derive(Clone, Default)]
pub enum Link {
    #[default]
    Starting,
    Up(Peer<RoleClient>),
    Down(String),
}

#[derive(Default)]
pub struct State {
    pub link: Link,
    /// The last list, which stays while the server is down.
    pub tools: Vec<rmcp::model::Tool>,
}

/// What a server's task shares with its tools.
pub struct Shared {
    pub name: String,
    pub config: McpServerConfig,
    /// Knows the keys in `config`.
    pub redactor: Redactor,
    pub state: watch::Sender<State>,
    /// Asks for the tool list again, which also shows whether the server still answers.
    pub relist: Arc<Notify>,
}

impl Shared {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.config.timeout_seconds.unwrap_or(60))
    }

    /// Errors quote addresses and the server's own output, and either may hold a key.
    pub fn redact(&self, text: &str) -> String {
        // Any part of the address may be a key, whatever it looks like, so only its host is shown.
        let text = match address(&self.config) {
            Some(url) => {
                let without_login =
                    [&url.origin().ascii_serialization(), &url[Position::BeforePath..]].concat();
                let host = &url[Position::BeforeHost..Position::AfterPort];
                text.replace(url.as_str(), host).replace(&without_login, host)
            }
            None => text.to_owned(),
        };
        clip(one_line(&self.redactor.text(text)), 1200)
    }
}

/// Dropping it stops the server.
pub struct Server {
    shared: Arc<Shared>,
    _stop: DropGuard,
}

impl Server {
    pub fn start(
        name: &str,
        config: &McpServerConfig,
        home: PathBuf,
        tasks: &TaskTracker,
        changed: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let shared = Shared {
            name: name.into(),
            config: config.clone(),
            redactor: Redactor::new(&secrets(config)),
            state: Default::default(),
            relist: Arc::default(),
        };
        let shared = Arc::new(shared);
        let stop = CancellationToken::new();
        tasks.spawn(
            Keeper { shared: Arc::clone(&shared), home, changed: Box::new(changed) }.run(stop.clone()),
        );
        Self { shared, _stop: stop.drop_guard() }
    }

    pub fn config(&self) -> &McpServerConfig {
        &self.shared.config
    }

    pub fn tools(&self) -> Vec<Tool> {
        tools::of(&self.shared)
    }
}

struct Keeper {
    shared: Arc<Shared>,
    home: PathBuf,
    changed: Box<dyn Fn() + Send + Sync>,
}

impl Keeper {
    async fn run(self, stop: CancellationToken) {
        let mut delay = FIRST_DELAY;
        loop {
            let started = Instant::now();
            let mut process = None;
            let cause = stop.run_until_cancelled(self.attend(&mut process)).await;
            let last_words = match process {
                Some(process) => process.finish().await,
                None => String::new(),
            };
            let Some(cause) = cause else { break };
            self.went_down(&format!("{}.{last_words}", cause.trim_end_matches('.')));

            if started.elapsed() >= LONGEST_DELAY {
                delay = FIRST_DELAY;
            }
            if stop.run_until_cancelled(sleep(delay)).await.is_none() {
                break;
            }
            delay = LONGEST_DELAY.min(delay * 2);
        }
        self.shared.state.send_modify(|state| state.link = Link::Down("It was stopped.".into()));
    }

    /// Runs for as long as the server works, and gives the cause of its failure.
    async fn attend(&self, process: &mut Option<Process>) -> String {
        let service = match self.in_time(self.handshake(process)).await {
            Ok(service) => service,
            Err(cause) => return cause,
        };
        let peer = service.peer().clone();
        let exited = async {
            match process {
                Some(process) => process.exited().await,
                None => std::future::pending().await,
            }
        };
        // Dropping the service closes the server's input.
        tokio::select! {
            () = exited => "It closed the connection".into(),
            _ = service.waiting() => "It closed the connection".into(),
            cause = self.follow_tools(&peer) => cause,
            never = self.forward_changes(&peer) => match never {},
        }
    }

    /// Most servers know only `initialize`, and some exit on anything else. The newest know only discovery.
    async fn handshake(&self, process: &mut Option<Process>) -> Result<Service, String> {
        let mut attempt = async |mode| {
            let handler = Handler { relist: Arc::clone(&self.shared.relist) };
            connect(Endpoint::new(&self.shared.config, &self.home)?, handler, mode, process).await
        };
        match attempt(ClientLifecycleMode::Initialize).await {
            Err(Failure { declined: true, cause }) => {
                let mode =
                    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                attempt(mode).await.map_err(|_| cause)
            }
            result => result.map_err(|failure| failure.cause),
        }
    }

    async fn follow_tools(&self, peer: &Peer<RoleClient>) -> String {
        loop {
            let listing = async {
                peer.list_all_tools_with_max_pages(MAX_PAGES).await.map_err(|error| with_causes(&error))
            };
            match self.in_time(listing).await.map(|listed| listed.items) {
                Ok(tools) if tools.len() > MAX_TOOLS => return format!("It has more than {MAX_TOOLS} tools"),
                Ok(tools) => self.listed(peer, tools),
                Err(cause) => return cause,
            }
            sleep(RELIST_PAUSE).await;
            tokio::select! {
                () = self.shared.relist.notified() => {}
                () = sleep(HTTP_PROBE), if self.shared.config.url.is_some() => {}
            }
        }
    }

    /// Servers without `initialize` announce changes only to those who subscribe.
    async fn forward_changes(&self, peer: &Peer<RoleClient>) -> std::convert::Infallible {
        if peer.peer_info().is_some_and(|info| !info.protocol_version.has_initialize())
            && let Ok(mut changes) =
                peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await
        {
            self.shared.relist.notify_one();
            while let Ok(Some(_)) = changes.next().await {
                self.shared.relist.notify_one();
            }
        }
        std::future::pending().await
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
        let limit = self.shared.timeout();
        timeout(limit, work).await.map_err(|_| format!("It did not answer within {} s", limit.as_secs()))?
    }

    fn listed(&self, peer: &Peer<RoleClient>, tools: Vec<rmcp::model::Tool>) {
        let count = tools.len();
        let changed = self.shared.state.send_if_modified(|state| {
            let changed = !matches!(state.link, Link::Up(_)) || state.tools != tools;
            *state = State { link: Link::Up(peer.clone()), tools };
            changed
        });
        if changed {
            tracing::info!(server = self.shared.name, tools = count, "MCP server is up");
            (self.changed)();
        }
    }

    fn went_down(&self, cause: &str) {
        let cause = self.shared.redact(cause);
        let changed = self.shared.state.send_if_modified(|state| {
            let before = std::mem::replace(&mut state.link, Link::Down(cause.clone()));
            !matches!(before, Link::Down(known) if known == cause)
        });
        if changed {
            tracing::warn!(server = self.shared.name, cause, "MCP server is down");
            (self.changed)();
        }
    }
}
