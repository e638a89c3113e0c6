//! Tokens and what they cost.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Usage {
    /// All of them, also those that went through the provider's cache.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The input tokens that were read from that cache.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub cached_input_tokens: u64,
    /// The input tokens that were written to it, where the provider bills that.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub cache_write_tokens: u64,
    /// In US dollars. Null when the price of any of the tokens is unknown.
    #[serde(default)]
    #[ts(optional = nullable)]
    pub cost_usd: Option<f64>,
}

/// No tokens, which cost nothing at any price.
impl Default for Usage {
    fn default() -> Self {
        Self {
            input_tokens: 0,
            output_tokens: 0,
            cached_input_tokens: 0,
            cache_write_tokens: 0,
            cost_usd: Some(0.0),
        }
    }
}

impl Usage {
    /// Tokens whose price is not known yet.
    pub fn unpriced(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, cost_usd: None, ..Self::default() }
    }

    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

/// Costs are whole billionths of a dollar, so that a sum is the same however it was added up or stored.
pub fn to_nanos(usd: f64) -> u64 {
    (usd * 1e9).round() as u64
}

pub fn from_nanos(nanos: u64) -> f64 {
    nanos as f64 / 1e9
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(other.cached_input_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(a, b)| from_nanos(to_nanos(a + b)));
    }
}

/// What was spent on one day, skill, model or schedule.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct Spending {
    /// A day is `2026-03-01`, in UTC. Empty for the calls that had no skill.
    pub name: String,
    pub usage: Usage,
    /// The cost of those of the tokens whose price is known.
    pub known_cost_usd: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, TS)]
pub struct SpendingReport {
    /// Every day that was asked for, oldest first.
    pub days: Vec<Spending>,
    /// These three are for the same days, the dearest first.
    pub skills: Vec<Spending>,
    pub models: Vec<Spending>,
    pub schedules: Vec<Spending>,
    /// `limits.usd_per_day`.
    pub usd_per_day: Option<f64>,
}
