//! Keeps the current toolset as the configuration changes.

use std::sync::Arc;

use tokio::sync::watch;

use crate::{HostTool, Places, ToolsConfig, ToolsError, Toolset};

#[derive(Clone)]
pub struct Toolbox {
    host: Vec<HostTool>,
    current: watch::Sender<Arc<Toolset>>,
}

impl Toolbox {
    pub fn start(config: ToolsConfig, places: Places, host: Vec<HostTool>) -> Result<Self, ToolsError> {
        let set = Toolset::offline(config, places, host.clone())?;
        Ok(Self { host, current: watch::Sender::new(Arc::new(set)) })
    }

    pub fn reconfigure(&self, config: ToolsConfig, places: Places) -> Result<(), ToolsError> {
        self.current.send_replace(Arc::new(Toolset::offline(config, places, self.host.clone())?));
        Ok(())
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Toolset>> {
        self.current.subscribe()
    }

    pub async fn settled(&self) {}

    pub async fn shutdown(&self) {}
}
