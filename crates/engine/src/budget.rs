//! The limit on tokens for one day.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillwire_protocol::Usage;
use skillwire_state::Limits;
use skillwire_store::{DAY_MS, Store};

use crate::error::EngineError;

/// How soon other processes' spending is seen.
const REREAD_AFTER: Duration = Duration::from_secs(2);

/// The tokens spent since midnight UTC.
#[derive(Default)]
pub(crate) struct DailyTokens(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    day: u64,
    tokens: u64,
    read: Option<Instant>,
}

impl DailyTokens {
    fn with<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> T {
        let mut tally = self.0.lock();
        let day = skillwire_store::now() / DAY_MS;
        if tally.day != day {
            *tally = Tally { day, ..Tally::default() };
        }
        change(&mut tally)
    }

    pub fn add(&self, usage: Usage) {
        self.with(|tally| tally.tokens = tally.tokens.saturating_add(usage.total()));
    }

    pub async fn check(&self, store: &Store, limits: &Limits) -> Result<(), EngineError> {
        let Some(most) = limits.tokens_per_day else { return Ok(()) };
        let stale = |tally: &mut Tally| {
            tally.read.is_none_or(|read| read.elapsed() > REREAD_AFTER).then_some(tally.day)
        };
        if let Some(day) = self.with(stale) {
            // The store counts only runs that have ended or wait. This process's tally adds those in progress.
            let stored = store.tokens_since(day * DAY_MS).await?;
            self.with(|tally| (tally.tokens, tally.read) = (tally.tokens.max(stored), Some(Instant::now())));
        }
        if self.with(|tally| tally.tokens) >= most {
            return Err(EngineError::Busy(format!(
                "today's {most} tokens are spent (`limits.tokens_per_day`, from midnight UTC)"
            )));
        }
        Ok(())
    }
}
