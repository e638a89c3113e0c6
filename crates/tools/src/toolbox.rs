//! Keeps the current toolset as the configuration changes and MCP servers come and go.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use crate::mcp::Server;
use crate::{HostTool, Places, SkillKeys, ToolsConfig, ToolsError, Toolset};

const LONGEST_SETTLING: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Toolbox(Arc<Inner>);

struct Inner {
    host: Vec<HostTool>,
    skill_keys: SkillKeys,
    runtime: Handle,
    tasks: TaskTracker,
    state: Mutex<State>,
    current: watch::Sender<Arc<Toolset>>,
}

struct State {
    /// With a stand-in for each MCP server.
    base: Toolset,
    servers: IndexMap<String, Server>,
}

impl Toolbox {
    /// Returns at once, and MCP servers connect in the background. It must be called inside a tokio runtime.
    pub fn start(config: ToolsConfig, places: Places, host: Vec<HostTool>) -> Result<Self, ToolsError> {
        let base = Toolset::offline(config.clone(), places.clone(), host.clone())?;
        let toolbox = Self(Arc::new(Inner {
            host,
            skill_keys: base.skill_keys.clone(),
            runtime: Handle::current(),
            tasks: TaskTracker::new(),
            current: watch::Sender::new(Arc::new(base.clone())),
            state: Mutex::new(State { base: base.clone(), servers: IndexMap::new() }),
        }));
        toolbox.adopt(base, &config, &places);
        Ok(toolbox)
    }

    /// Unchanged MCP servers keep running. After an error, nothing has changed.
    pub fn reconfigure(&self, config: ToolsConfig, places: Places) -> Result<(), ToolsError> {
        let base = Toolset::offline(config.clone(), places.clone(), self.0.host.clone())?;
        self.adopt(base, &config, &places);
        Ok(())
    }

    fn adopt(&self, base: Toolset, config: &ToolsConfig, places: &Places) {
        let _inside_runtime = self.0.runtime.enter();
        let mut state = self.0.state.lock();
        let mut before = std::mem::take(&mut state.servers);
        for (name, config) in config.mcp_servers.iter().filter(|(_, config)| !config.disabled) {
            let server =
                before.swap_remove(name).filter(|server| server.config() == config).unwrap_or_else(|| {
                    let inner = Arc::downgrade(&self.0);
                    Server::start(name, config, places.home.clone(), &self.0.tasks, move || {
                        if let Some(inner) = inner.upgrade() {
                            inner.publish(&inner.state.lock());
                        }
                    })
                });
            state.servers.insert(name.clone(), server);
        }
        state.base = base;
        self.0.publish(&state);
    }

    pub fn tools(&self) -> Arc<Toolset> {
        Arc::clone(&self.0.current.borrow())
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Toolset>> {
        self.0.current.subscribe()
    }

    /// Waits until every MCP server has connected or failed once, but not for ever.
    pub async fn settled(&self) {
        let mut sets = self.subscribe();
        let _ = tokio::time::timeout(LONGEST_SETTLING, sets.wait_for(|set| !set.is_starting())).await;
    }

    /// Stops the MCP servers, and waits until they have ended.
    pub async fn shutdown(&self) {
        self.0.state.lock().servers.clear();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }
}

impl Inner {
    fn publish(&self, state: &State) {
        let mut set = state.base.with_servers(&state.servers);
        set.skill_keys = self.skill_keys.clone();
        self.current.send_replace(Arc::new(set));
    }
}
