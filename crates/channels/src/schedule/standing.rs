//! A schedule's stored progress (its "standing"), and what is due at a given time. Nothing here reads a clock.

use serde::{Deserialize, Serialize};

use super::Schedule;
use crate::config::Missed;

/// A firing that is later than this was missed.
const GRACE: u64 = 60_000;
/// A clock that goes back by more than this was wrong before.
const LONGEST_SETBACK: u64 = 24 * 3_600_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The settings that the times below belong to.
    rule: String,
    /// When those settings were first seen.
    origin: u64,
    /// Every firing up to this time has been dealt with.
    handled: u64,
    /// The idempotency key of a firing that is claimed, and whose run may not exist yet.
    pub claimed: Option<String>,
    /// The latest run.
    pub run: Option<String>,
    /// Why the latest firing started nothing.
    pub problem: Option<String>,
}

impl Standing {
    /// A schedule that is new, edited or enabled again has missed nothing, and counts from now.
    pub fn under(self, schedule: &Schedule, now: u64) -> Self {
        let rule =
            format!("{} {} {}", schedule.config.schedule, schedule.timing.zone(), schedule.config.enabled);
        if self.rule == rule { self } else { Self { rule, origin: now, handled: now, problem: None, ..self } }
    }

    /// The server that a backup came from may have dealt with any firing before the restore, so none is made up for.
    pub fn after_restore(self, schedule: &Schedule, restored_at: u64, now: u64) -> Self {
        if self.handled >= restored_at || restored_at > now + LONGEST_SETBACK {
            return self;
        }
        let is_skipped = self.claimed.is_some() || self.next(schedule).is_some_and(|due| due <= restored_at);
        let problem =
            is_skipped.then(|| "The firings between the backup and its restore were skipped.".into());
        Self { handled: restored_at, claimed: None, problem: problem.or(self.problem), ..self }
    }

    pub fn next(&self, schedule: &Schedule) -> Option<u64> {
        schedule.timing.next(self.origin, self.handled).filter(|_| schedule.config.enabled)
    }

    /// The standing after whatever is due, or `None` if nothing is. `busy`: the latest run has not ended.
    pub fn at(&self, schedule: &Schedule, now: u64, busy: bool) -> Option<Self> {
        if self.handled > now + LONGEST_SETBACK {
            return Some(Self { origin: now, handled: now, ..self.clone() });
        }
        let due = self.next(schedule).filter(|due| *due <= now)?;
        let recent = schedule.timing.next(self.origin, self.handled.max(now.saturating_sub(GRACE)));
        let obstacle = if busy {
            "the run before it had not ended"
        } else if schedule.config.missed == Missed::Skip && recent.is_none_or(|recent| recent > now) {
            "no server was running"
        } else {
            return Some(Self { handled: now, ..self.claim() });
        };
        let problem =
            format!("The firing of {} was skipped, because {obstacle}.", schedule.timing.spell(due));
        Some(Self { handled: now, problem: Some(problem), ..self.clone() })
    }

    pub fn claim(&self) -> Self {
        Self { claimed: Some(format!("schedule:{}", skillwire_store::new_id())), ..self.clone() }
    }
}
