//! The limits on tokens and money for one day.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillwire_protocol::{Usage, to_nanos};
use skillwire_state::Limits;
use skillwire_store::{DAY_MS, SpentOn, Store};

use crate::error::EngineError;

/// How soon other processes' spending is seen.
const REREAD_AFTER: Duration = Duration::from_secs(2);

/// What was spent since midnight UTC.
#[derive(Default)]
pub(crate) struct DailyBudget(Mutex<Tally>);

#[derive(Default, Clone, Copy)]
struct Tally {
    day: u64,
    tokens: u64,
    nanos: u64,
    read: Option<Instant>,
}

impl DailyBudget {
    fn with<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> T {
        let mut tally = self.0.lock();
        let day = skillwire_store::now() / DAY_MS;
        if tally.day != day {
            *tally = Tally { day, ..Tally::default() };
        }
        change(&mut tally)
    }

    pub fn add(&self, usage: Usage) {
        self.with(|tally| {
            tally.tokens = tally.tokens.saturating_add(usage.total());
            tally.nanos = tally.nanos.saturating_add(usage.cost_usd.map_or(0, to_nanos));
        });
    }

    pub async fn check(&self, store: &Store, limits: &Limits) -> Result<(), EngineError> {
        if limits.tokens_per_day.is_none() && limits.usd_per_day.is_none() {
            return Ok(());
        }
        let Tally { day, read, .. } = self.with(|tally| *tally);
        if read.is_none_or(|read| read.elapsed() > REREAD_AFTER) {
            // The store counts only runs that have ended or wait. This process's tally adds those in progress.
            let stored = store.spending(SpentOn::Days, day).await?.pop().unwrap_or_default();
            self.with(|tally| {
                tally.tokens = tally.tokens.max(stored.usage.total());
                tally.nanos = tally.nanos.max(to_nanos(stored.known_cost_usd));
                tally.read = Some(Instant::now());
            });
        }
        let Tally { tokens, nanos, .. } = self.with(|tally| *tally);
        let spent = match (limits.tokens_per_day, limits.usd_per_day) {
            (Some(most), _) if tokens >= most => format!("{most} tokens are spent (`limits.tokens_per_day`"),
            (_, Some(most)) if nanos >= to_nanos(most) => format!("${most} are spent (`limits.usd_per_day`"),
            _ => return Ok(()),
        };
        Err(EngineError::Busy(format!("today's {spent}, from midnight UTC)")))
    }
}
