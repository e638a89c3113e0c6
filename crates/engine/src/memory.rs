//! Viewing and deleting what an agent remembers in the current workspace.

use skillwire_protocol::MemoryList;
use skillwire_store::{MemoryFilter, MemoryScope};

use crate::{DEFAULT_AGENT, Engine, EngineError, World};

const PAGE: u32 = 50;

impl World {
    /// The agent need not be configured any more: what it remembered can still be seen and deleted.
    pub(crate) fn memory_scope<'a>(
        &'a self,
        agent: Option<&'a str>,
        person: Option<&'a str>,
    ) -> MemoryScope<'a> {
        MemoryScope { workspace: &self.settings().workspace, agent: agent.unwrap_or(DEFAULT_AGENT), person }
    }
}

impl Engine {
    /// The latest memories, or those before the one with the id `before`.
    pub async fn memories(
        &self,
        agent: Option<&str>,
        person: Option<&str>,
        containing: Option<&str>,
        before: Option<&str>,
    ) -> Result<MemoryList, EngineError> {
        let world = self.world();
        let (scope, filter) =
            (world.memory_scope(agent, person), MemoryFilter { containing, before, limit: PAGE + 1 });
        let mut memories = self.store.tasks(scope, &filter).await?;
        memories.extend(self.store.artifacts(scope, &filter).await?);
        memories.sort_by(|a, b| b.id.cmp(&a.id));
        let more = memories.len() > PAGE as usize;
        memories.truncate(PAGE as usize);
        Ok(MemoryList { memories, more })
    }

    /// Forgets one memory, or with no id all of them.
    pub async fn forget(
        &self,
        agent: Option<&str>,
        person: Option<&str>,
        id: Option<&str>,
    ) -> Result<(), EngineError> {
        match (self.store.forget(self.world().memory_scope(agent, person), id).await?, id) {
            (false, Some(id)) => Err(EngineError::not_found("memory", id)),
            _ => Ok(()),
        }
    }
}
