//! The turns that were read lately, so that each new turn does not decode all the earlier ones again.

use std::sync::Arc;

use parking_lot::Mutex;
use quick_cache::Weighter;
use quick_cache::unsync::Cache;
use skillwire_store::{Store, StoreError};

use crate::record::RunHistory;

/// Of stored events.
const MOST_BYTES: u64 = 8 << 20;

/// A run's id and the start of its last batch, as [`Store::turns`] gives them.
type Key = (String, i64);
type Turn = (Arc<RunHistory>, usize);

pub(crate) struct TurnCache(Mutex<Cache<Key, Turn, ByBytes>>);

#[derive(Clone)]
struct ByBytes;

impl Weighter<Key, Turn> for ByBytes {
    fn weight(&self, _: &Key, (_, bytes): &Turn) -> u64 {
        // What weighs nothing is never evicted.
        (*bytes as u64).max(1)
    }
}

impl Default for TurnCache {
    fn default() -> Self {
        Self(Cache::with_weighter(MOST_BYTES, ByBytes).into())
    }
}

impl TurnCache {
    pub async fn get(&self, store: &Store, key: Key) -> Result<Arc<RunHistory>, StoreError> {
        if let Some((history, _)) = self.0.lock().get(&key) {
            return Ok(Arc::clone(history));
        }
        let (events, bytes) = store.sized_events(&key.0).await?;
        let history = Arc::new(RunHistory::of(events));
        self.0.lock().insert(key, (Arc::clone(&history), bytes));
        Ok(history)
    }
}
