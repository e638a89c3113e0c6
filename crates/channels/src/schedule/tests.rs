//! Schedules under a clock that the test moves.

use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Schedule, Standing, Timing};

const MINUTE: u64 = 60_000;

fn time(text: &str) -> u64 {
    text.parse::<Timestamp>().unwrap().as_millisecond() as u64
}

/// A schedule in Oslo, where 02:00 becomes 03:00 on 28 March 2027, and 03:00 becomes 02:00 on 31 October.
struct Clock {
    schedule: Schedule,
    standing: Standing,
    now: u64,
}

impl Clock {
    fn new(expression: &str, missed: &str, start: &str) -> Self {
        let config =
            json!({ "name": "s", "schedule": expression, "timezone": "Europe/Oslo", "missed": missed });
        let schedule = Schedule::new(serde_json::from_value(config).unwrap(), None).unwrap();
        let now = time(start);
        Self { standing: Standing::default().under(&schedule, now), schedule, now }
    }

    /// Whether it fires when a server starts at this time.
    fn fires_at(&mut self, now: u64, busy: bool) -> bool {
        let stored: Value = serde_json::to_value(&self.standing).unwrap();
        let restored = serde_json::from_value::<Standing>(stored).unwrap().under(&self.schedule, now);
        (self.standing, self.now) = (restored.at(&self.schedule, now, busy).unwrap_or(restored), now);
        self.standing.claimed.take().is_some()
    }

    /// The local times of the firings, with the clock moved on a minute at a time.
    fn run_for(&mut self, hours: u64) -> Vec<String> {
        let minutes: Vec<u64> = (1..=hours * 60).map(|minute| self.now + minute * MINUTE).collect();
        let fired: Vec<u64> = minutes.into_iter().filter(|now| self.fires_at(*now, false)).collect();
        fired
            .into_iter()
            .map(|now| self.schedule.timing.spell(now).split_once(" 2027-").unwrap().1.into())
            .collect()
    }
}

#[test]
fn a_time_that_the_clocks_skip_fires_right_after_the_gap() {
    let fired = Clock::new("30 2 * * *", "run", "2027-03-27T00:00Z").run_for(72);
    assert_eq!(fired, ["03-27 02:30 CET", "03-28 03:00 CEST", "03-29 02:30 CEST"]);
}

#[test]
fn a_time_that_comes_twice_fires_once() {
    let fired = Clock::new("30 2,14 * * *", "run", "2027-10-30T20:00Z").run_for(36);
    assert_eq!(fired, ["10-31 02:30 CEST", "10-31 14:30 CET", "11-01 02:30 CET"]);
}

#[test]
fn hourly_schedules_and_intervals_keep_their_pace_when_the_clocks_change() {
    let expected = ["10-31 02:00 CEST", "10-31 02:00 CET", "10-31 03:00 CET"];
    for expression in ["@hourly", "0 * * * *", "@every 1h", " @EVERY 60m "] {
        assert_eq!(Clock::new(expression, "run", "2027-10-30T23:00Z").run_for(3), expected, "{expression}");
    }
    assert_eq!(
        Clock::new("@daily", "run", "2027-03-27T12:00Z").run_for(48),
        ["03-28 00:00 CET", "03-29 00:00 CEST"]
    );
    assert_eq!(Clock::new("@every 1d", "run", "2027-03-27T12:00Z").run_for(24), ["03-28 14:00 CEST"]);
}

#[test]
fn missed_firings_give_one_run_or_none() {
    for (missed, fires) in [("run", true), ("skip", false)] {
        let mut clock = Clock::new("0 8 * * *", missed, "2027-01-01T00:00Z");
        assert_eq!(clock.fires_at(time("2027-01-09T12:00Z"), false), fires);
        assert_eq!(clock.standing.problem.is_some(), !fires);
        assert_eq!(clock.run_for(24), ["01-10 08:00 CET"]);
        // Half a minute late is not missed, whatever was missed before.
        assert!(clock.fires_at(time("2027-01-20T07:00:30Z"), false));
    }
}

#[test]
fn a_firing_that_would_overlap_is_skipped_for_good() {
    let mut clock = Clock::new("@every 5m", "run", "2027-01-01T00:00Z");
    assert!(!clock.fires_at(time("2027-01-01T00:05Z"), true));
    assert!(clock.standing.problem.as_ref().unwrap().contains("had not ended"));
    assert!(!clock.fires_at(time("2027-01-01T00:06Z"), false));
    assert!(clock.fires_at(time("2027-01-01T00:10Z"), false));
}

#[test]
fn a_clock_that_is_set_back_repeats_nothing_and_one_that_was_far_ahead_blocks_nothing() {
    let mut clock = Clock::new("0 8 * * *", "run", "2027-01-01T00:00Z");
    assert!(clock.fires_at(time("2027-01-01T07:00Z"), false));
    assert!(!clock.fires_at(time("2027-01-01T06:00Z"), false));
    assert_eq!(clock.run_for(2), [""; 0]);
    assert!(clock.fires_at(time("2040-01-01T00:00Z"), false));
    assert!(!clock.fires_at(time("2027-01-02T00:00Z"), false));
    assert_eq!(clock.run_for(24), ["01-02 08:00 CET"]);
}

#[test]
fn what_cannot_fire_is_refused_with_its_cause() {
    for (expression, cause) in [
        ("0 8 * *", "no cron expression"),
        ("61 * * * *", "no cron expression"),
        ("0 0 30 2 *", "never comes"),
        ("@every", "needs an interval"),
        ("@every 0s", "needs an interval"),
        ("@every -5m", "needs an interval"),
        ("@every 1 month", "needs an interval"),
    ] {
        let error = Timing::new(expression, Some("UTC")).err().unwrap();
        assert!(error.contains(cause), "{expression}: {error}");
    }
    assert!(Timing::new("@daily", Some("Mars/Olympus")).err().unwrap().contains("no time zone"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn however_the_restarts_fall_each_period_fires_once(steps in prop::collection::vec(0..15 * MINUTE, 1..200)) {
        let mut clock = Clock::new("*/15 * * * *", "run", "2027-10-30T22:00Z");
        let start = clock.now;
        let fired = steps.iter().filter(|step| clock.fires_at(clock.now + **step, false)).count();
        prop_assert_eq!(fired as u64, (clock.now - start) / (15 * MINUTE));
    }
}
