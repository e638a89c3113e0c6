//! Tokens and costs.

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use skillwire_protocol::SpendingReport;
use utoipa::IntoParams;

use super::{Routes, routes};
use crate::State;
use crate::error::Answer;

pub fn routes() -> Routes {
    routes![get_spending: Read]
}

#[derive(Deserialize, IntoParams)]
struct Period {
    /// How many days, up to and with today. 30 by default, and 366 at most.
    days: Option<u32>,
}

/// Tokens and costs by day, skill, model and schedule.
#[utoipa::path(get, path = "/api/spending", params(Period), responses((status = OK, body = SpendingReport)))]
async fn get_spending(server: State, Query(period): Query<Period>) -> Answer<SpendingReport> {
    let days = period.days.unwrap_or(30).clamp(1, 366);
    Ok(Json(skillwire_conversations::spending(&server.store, &server.state, days).await?))
}
