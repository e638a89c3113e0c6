//! What model calls have cost, by day, skill, model and schedule.

use std::collections::BTreeMap;

use skillwire_protocol::{Spending, Usage, from_nanos, to_nanos};

use crate::dialect::Batch;
use crate::sql::{Statement, integer, text};
use crate::{Store, StoreError};

/// What a sum is kept under.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    /// From 1970, in UTC.
    pub day: u64,
    pub skill: String,
    pub model: String,
    pub schedule: String,
}

#[derive(Clone, Copy)]
pub enum SpentOn<'a> {
    /// The names are the days' numbers.
    Days,
    Skills,
    Skill(&'a str),
    Models,
    Schedules,
}

const COLUMNS: [&str; 6] =
    ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_tokens", "cost", "unpriced_tokens"];
/// Far more than any call has, and little enough that no sum overflows, whatever a provider reports.
const LARGEST_FIGURE: u64 = 1 << 44;

pub fn add<'a>(batch: &mut Batch, calls: impl Iterator<Item = &'a (Account, Usage)>) {
    // In order, so that two servers lock the rows in the same order.
    let mut sums: BTreeMap<&Account, [u64; 6]> = BTreeMap::new();
    for (account, usage) in calls {
        let figures = [
            usage.input_tokens,
            usage.output_tokens,
            usage.cached_input_tokens,
            usage.cache_write_tokens,
            usage.cost_usd.map_or(0, to_nanos),
            if usage.cost_usd.is_some() { 0 } else { usage.total() },
        ];
        for (sum, figure) in sums.entry(account).or_default().iter_mut().zip(figures) {
            *sum += figure.min(LARGEST_FIGURE);
        }
    }
    for (Account { day, skill, model, schedule }, figures) in sums {
        let upsert = batch.add("INSERT INTO spending VALUES (");
        upsert.bind(integer(*day)).and(skill).and(&*text(model)).and(&*text(schedule));
        figures.into_iter().for_each(|figure| _ = upsert.and(integer(figure)));
        upsert.sql(") ON CONFLICT (day, skill, model, schedule) DO UPDATE SET ");
        for (place, column) in COLUMNS.into_iter().enumerate() {
            upsert.sql(if place == 0 { "" } else { ", " }).sql(column);
            upsert.sql(" = spending.").sql(column).sql(" + excluded.").sql(column);
        }
    }
}

impl Store {
    /// From `first_day` on, the dearest first. A run's calls count once it has ended or waits.
    pub async fn spending(&self, on: SpentOn<'_>, first_day: u64) -> Result<Vec<Spending>, StoreError> {
        let mut select = Statement::new(match on {
            SpentOn::Days => "SELECT CAST(day AS TEXT)",
            SpentOn::Skills | SpentOn::Skill(_) => "SELECT skill",
            SpentOn::Models => "SELECT model",
            SpentOn::Schedules => "SELECT schedule",
        });
        COLUMNS.into_iter().for_each(|column| _ = select.sql(", CAST(SUM(").sql(column).sql(") AS BIGINT)"));
        select.sql(" FROM spending WHERE day >= ").bind(integer(first_day));
        match on {
            SpentOn::Skill(id) => _ = select.sql(" AND skill = ").bind(&*text(id)),
            SpentOn::Schedules => _ = select.sql(" AND schedule != ''"),
            _ => {}
        }
        select.sql(" GROUP BY 1 ORDER BY 6 DESC, 2 DESC");
        let rows = select.build().fetch_all(&self.pool).await?;
        let read = |row| {
            let (name, input, output, cached, written, cost, unpriced): (
                String,
                i64,
                i64,
                i64,
                i64,
                i64,
                i64,
            ) = sqlx::FromRow::from_row(row)?;
            let known_cost_usd = from_nanos(cost.unsigned_abs());
            let usage = Usage {
                input_tokens: input.unsigned_abs(),
                output_tokens: output.unsigned_abs(),
                cached_input_tokens: cached.unsigned_abs(),
                cache_write_tokens: written.unsigned_abs(),
                cost_usd: (unpriced == 0).then_some(known_cost_usd),
            };
            Ok(Spending { name, usage, known_cost_usd })
        };
        rows.iter().map(read).collect()
    }
}
