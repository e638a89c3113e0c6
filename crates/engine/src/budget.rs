//! The limits on tokens for one run and for one day.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillwire_protocol::Usage;

use crate::run::{Context, Halt};
use crate::{Engine, EngineError, Limits};

pub(crate) const DAY_MS: u64 = 86_400_000;
/// How soon other processes' spending is seen.
const REREAD_AFTER: Duration = Duration::from_secs(2);

/// The tokens spent since midnight UTC.
#[derive(Default)]
pub(crate) struct Today(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    day: u64,
    tokens: u64,
    read: Option<Instant>,
}

impl Today {
    fn with<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> T {
        let (mut tally, day) = (self.0.lock(), skillwire_store::now() / DAY_MS);
        if tally.day != day {
            *tally = Tally { day, ..Tally::default() };
        }
        change(&mut tally)
    }

    pub fn add(&self, usage: Usage) {
        self.with(|tally| tally.tokens = tally.tokens.saturating_add(total(usage)));
    }
}

fn total(usage: Usage) -> u64 {
    usage.input_tokens.saturating_add(usage.output_tokens)
}

impl Engine {
    pub(crate) async fn check_daily_tokens(&self, limits: &Limits) -> Result<(), EngineError> {
        let Some(most) = limits.tokens_per_day else { return Ok(()) };
        let stale = |tally: &mut Tally| {
            tally.read.is_none_or(|read| read.elapsed() > REREAD_AFTER).then_some(tally.day)
        };
        if let Some(day) = self.today.with(stale) {
            // The store knows only of runs that have rested, and this process's own count knows the rest.
            let stored = self.store.tokens_since(day * DAY_MS).await?;
            self.today
                .with(|tally| (tally.tokens, tally.read) = (tally.tokens.max(stored), Some(Instant::now())));
        }
        if self.today.with(|tally| tally.tokens) >= most {
            return Err(EngineError::Busy(format!(
                "today's {most} tokens are spent (`limits.tokens_per_day`, from midnight UTC)"
            )));
        }
        Ok(())
    }
}

impl Context {
    /// Before each model call.
    pub async fn check_tokens(&self) -> Result<(), Halt> {
        let limits = &self.world.settings().limits;
        if total(self.log.usage()) >= limits.tokens_per_run {
            let most = limits.tokens_per_run;
            return Err(Halt::Failed(format!(
                "The run has spent its {most} tokens. Raise `limits.tokens_per_run` to resume it."
            )));
        }
        self.engine.check_daily_tokens(limits).await.map_err(Halt::failed)
    }
}
