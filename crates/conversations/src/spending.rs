//! The report on what model calls have cost.

use std::collections::HashMap;

use jiff::ToSpan;
use skillwire_protocol::{Spending, SpendingReport};
use skillwire_state::LiveState;
use skillwire_store::{DAY_MS, SpentOn, Store, StoreError};

/// For the last `days` days in UTC, up to and with today.
pub async fn spending(store: &Store, state: &LiveState, days: u32) -> Result<SpendingReport, StoreError> {
    let today = skillwire_store::now() / DAY_MS;
    let first = (today + 1).saturating_sub(days.into());
    let by_day = store.spending(SpentOn::Days, first).await?;
    let mut by_day: HashMap<String, Spending> =
        by_day.into_iter().map(|day| (day.name.clone(), day)).collect();
    let named = |day: u64| Spending {
        name: jiff::civil::date(1970, 1, 1).saturating_add((day as i64).days()).to_string(),
        ..by_day.remove(&day.to_string()).unwrap_or_default()
    };
    Ok(SpendingReport {
        days: (first..=today).map(named).collect(),
        skills: store.spending(SpentOn::Skills, first).await?,
        models: store.spending(SpentOn::Models, first).await?,
        schedules: store.spending(SpentOn::Schedules, first).await?,
        usd_per_day: state.snapshot().settings().limits.usd_per_day,
    })
}
