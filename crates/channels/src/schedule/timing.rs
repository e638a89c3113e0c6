//! When a schedule is due. Times are milliseconds since 1970.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ZonedDateTime};

const SHORTEST_INTERVAL: u64 = 1000;
const FIELDS: &str = "Its fields are minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-7)";
const EXAMPLES: &str = "Write `0 8 * * 1-5` for 8:00 on weekdays, or `@daily`, or `@every 5m`";

#[derive(Clone, PartialEq)]
pub struct Timing {
    rule: Rule,
    zone: TimeZone,
}

#[derive(Clone, PartialEq)]
enum Rule {
    Cron(Box<Cron>),
    Every(u64),
}

impl Timing {
    pub fn new(expression: &str, zone: Option<&str>) -> Result<Self, String> {
        let zone = match zone {
            Some(name) => TimeZone::get(name.trim()).map_err(|_| {
                format!("there is no time zone {name:?}. Use an IANA name, such as Europe/Oslo")
            })?,
            None => TimeZone::system(),
        };
        let expression = expression.trim();
        let rule = match expression.to_lowercase().strip_prefix("@every") {
            Some(interval) => Rule::Every(milliseconds(interval.trim()).ok_or_else(|| {
                format!("{expression:?} needs an interval of a second or more, such as `@every 5m` or `@every 1h30m`")
            })?),
            None => {
                // As in Vixie cron, `0 1,13 * * *` means two times of day, and fires once when 01:00 comes twice.
                let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard);
                let cron = parser.year(Year::Disallowed).sloppy_ranges(true).build().parse(expression);
                let invalid = |_| format!("{expression:?} is no cron expression. {FIELDS}. {EXAMPLES}");
Rule::Cron(cron.map_err(invalid)?.into())
            }
        };
        let timing = Self { rule, zone };
        timing.next(0, 0).ok_or_else(|| format!("{expression:?} names a day that never comes"))?;
        Ok(timing)
    }

    /// The first firing after `after`. An interval is counted from `origin`.
    pub fn next(&self, origin: u64, after: u64) -> Option<u64> {
        match &self.rule {
            Rule::Every(interval) => Some(origin + (after.saturating_sub(origin) / interval + 1) * interval),
            Rule::Cron(cron) => {
                let next = cron.find_next_occurrence(&self.local(after - after % 1000)?, false).ok()?;
                next.timestamp().as_millisecond().try_into().ok()
            }
        }
    }

    pub fn zone(&self) -> &str {
        self.zone.iana_name().unwrap_or("the system's")
    }

    /// Such as `Monday 2027-01-04 08:00 CET`.
    pub fn spell(&self, time: u64) -> String {
        self.local(time).map(|local| local.strftime("%A %F %H:%M %Z").to_string()).unwrap_or_default()
    }

    fn local(&self, time: u64) -> Option<ZonedDateTime> {
        Some(Timestamp::from_millisecond(time.try_into().ok()?).ok()?.to_zoned_datetime(self.zone.clone()))
    }
}

fn milliseconds(interval: &str) -> Option<u64> {
    let duration = interval.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    duration.as_millis().try_into().ok().filter(|length| *length >= SHORTEST_INTERVAL)
}
