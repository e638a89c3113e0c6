//! Viewing and deleting what an agent remembers in the current workspace.

use std::sync::Arc;

use skillwire_engine::EngineError;
use skillwire_protocol::MemoryList;
use skillwire_state::{DEFAULT_AGENT, StateSnapshot};
use skillwire_store::{MemoryFilter, MemoryScope, Store};

const PAGE: u32 = 50;

pub struct Memories<'a> {
    pub store: &'a Store,
    pub snapshot: Arc<StateSnapshot>,
    /// It need not be configured any more: what it remembered can still be seen and deleted.
    pub agent: Option<&'a str>,
    /// Everyone's memories when absent.
    pub person: Option<&'a str>,
}

impl Memories<'_> {
    /// The latest memories, or those before the one with the id `before`.
    pub async fn list(
        &self,
        containing: Option<&str>,
        before: Option<&str>,
    ) -> Result<MemoryList, EngineError> {
        let filter = MemoryFilter { containing, before, limit: PAGE + 1 };
        let mut memories = self.store.tasks(self.scope(), &filter).await?;
        memories.extend(self.store.artifacts(self.scope(), &filter).await?);
        memories.sort_by(|a, b| b.id.cmp(&a.id));
        let more = memories.len() > PAGE as usize;
        memories.truncate(PAGE as usize);
        Ok(MemoryList { memories, more })
    }

    /// Forgets one memory, or with no id all of them.
    pub async fn forget(&self, id: Option<&str>) -> Result<(), EngineError> {
        match (self.store.forget(self.scope(), id).await?, id) {
            (false, Some(id)) => Err(EngineError::not_found("memory", id)),
            _ => Ok(()),
        }
    }

    fn scope(&self) -> MemoryScope<'_> {
        let workspace = &self.snapshot.settings().workspace;
        MemoryScope { workspace, agent: self.agent.unwrap_or(DEFAULT_AGENT), person: self.person }
    }
}
