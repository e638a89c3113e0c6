//! What a model's tokens cost.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillwire_protocol::{Usage, from_nanos, to_nanos};

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input that is read from the provider's cache. The default is `input`.
    pub cached_input: Option<f64>,
    /// For input that is written to it. The default is `input`.
    pub cache_write: Option<f64>,
}

/// One price for all of a provider's models, or one for each model's name.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "`prices` is `{ input: 3, output: 15 }`, in dollars for a million tokens and with `cached_input` and \
        `cache_write` if they differ, or one such price for each model's name"
)]
pub enum Prices {
    All(Price),
    ByModel(IndexMap<String, Price>),
}

impl Prices {
    pub(crate) fn of(&self, model: &str) -> Option<Price> {
        match self {
            Self::All(price) => Some(*price),
            Self::ByModel(prices) => prices.get(model).copied(),
        }
    }

    pub(crate) fn are_valid(&self) -> bool {
        let is_valid = |price: &Price| {
            let all = [Some(price.input), Some(price.output), price.cached_input, price.cache_write];
            all.into_iter().flatten().all(|dollars| dollars.is_finite() && dollars >= 0.0)
        };
        match self {
            Self::All(price) => is_valid(price),
            Self::ByModel(prices) => prices.values().all(is_valid),
        }
    }
}

/// A price, and how it rises for a long prompt.
#[derive(Clone, Copy)]
pub(crate) struct Tariff {
    price: Price,
    long: Option<LongPrompt>,
}

/// Past `tokens` of input, the whole request costs so many times as much.
#[derive(Clone, Copy)]
struct LongPrompt {
    tokens: u64,
    input: f64,
    output: f64,
}

impl From<Price> for Tariff {
    fn from(price: Price) -> Self {
        Self { price, long: None }
    }
}

impl Tariff {
    pub const FREE: Self = tariff([0.0; 4], None);

    pub fn cost(self, usage: Usage) -> f64 {
        let Price { input, output, cached_input, cache_write } = self.price;
        let Usage { input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, .. } = usage;
        let plain = input_tokens.saturating_sub(cached_input_tokens).saturating_sub(cache_write_tokens);
        let for_input = plain as f64 * input
            + cached_input_tokens as f64 * cached_input.unwrap_or(input)
            + cache_write_tokens as f64 * cache_write.unwrap_or(input);
        let long = self.long.filter(|long| input_tokens > long.tokens);
        let (times_input, times_output) = long.map_or((1.0, 1.0), |long| (long.input, long.output));
        from_nanos(to_nanos((for_input * times_input + output_tokens as f64 * output * times_output) / 1e6))
    }

    /// From the table. A model with a date after its name, such as `gpt-4o-2024-08-06`, may cost more than its
    /// namesake, except at Anthropic, where a name has one snapshot.
    pub fn listed(provider: &str, model: &str) -> Option<Self> {
        let undated = model.rsplit_once('-').filter(|(_, end)| end.len() == 8 && end.parse::<u32>().is_ok());
        let (table, model) = match provider {
            "anthropic" => (ANTHROPIC, undated.map_or(model, |(name, _)| name)),
            "openai" => (OPENAI, model),
            "gemini" => (GEMINI, model.trim_start_matches("models/")),
            _ => return None,
        };
        table.iter().find(|(names, _)| names.contains(&model)).map(|(_, tariff)| *tariff)
    }
}

/// The prices of input, cached input, writing to the cache, and output.
const fn tariff([input, cached, write, output]: [f64; 4], long: Option<LongPrompt>) -> Tariff {
    Tariff { price: Price { input, output, cached_input: Some(cached), cache_write: Some(write) }, long }
}

type Table = &'static [(&'static [&'static str], Tariff)];

const PAST_100K: Option<LongPrompt> = Some(LongPrompt { tokens: 100_000, input: 5.0, output: 5.0 });
const PAST_200K: Option<LongPrompt> = Some(LongPrompt { tokens: 200_000, input: 2.0, output: 1.5 });
const PAST_272K: Option<LongPrompt> = Some(LongPrompt { tokens: 272_000, input: 2.0, output: 1.5 });

// The list prices of January 2027. docs/costs.md gives that date too.
const ANTHROPIC: Table = &[
    (&["claude-haiku-4-5"], tariff([1.0, 0.1, 1.25, 5.0], None)),
    (&["claude-haiku-5-5"], tariff([0.1, 0.01, 0.125, 0.5], PAST_100K)),
    (&["claude-sonnet-4-5", "claude-sonnet-4-6"], tariff([3.0, 0.3, 3.75, 15.0], None)),
    (&["claude-sonnet-5"], tariff([2.0, 0.2, 2.5, 10.0], None)),
    (&["claude-sonnet-5-5", "claude-sonnet-5-6"], tariff([2.0, 0.1, 2.5, 10.0], None)),
    (
        &["claude-opus-4-5", "claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8", "claude-opus-5"],
        tariff([5.0, 0.5, 6.25, 25.0], None),
    ),
    (&["claude-opus-5-5", "claude-opus-5-6"], tariff([4.0, 0.2, 5.0, 20.0], None)),
];
const OPENAI: Table = &[
    (&["gpt-4o"], tariff([2.5, 1.25, 2.5, 10.0], None)),
    (&["gpt-4o-mini"], tariff([0.15, 0.075, 0.15, 0.6], None)),
    (&["gpt-4.1"], tariff([2.0, 0.5, 2.0, 8.0], None)),
    (&["gpt-4.1-mini"], tariff([0.4, 0.1, 0.4, 1.6], None)),
    (&["gpt-5", "gpt-5.1"], tariff([1.25, 0.125, 1.25, 10.0], None)),
    (&["gpt-5-mini"], tariff([0.25, 0.025, 0.25, 2.0], None)),
    (&["gpt-5.4"], tariff([2.5, 0.25, 2.5, 15.0], PAST_272K)),
    (&["gpt-5.4-mini"], tariff([0.75, 0.075, 0.75, 4.5], None)),
    (&["gpt-5.5"], tariff([5.0, 0.5, 5.0, 30.0], PAST_272K)),
    (&["gpt-5.6", "gpt-5.6-sol"], tariff([5.0, 0.5, 6.25, 30.0], PAST_272K)),
    (&["gpt-5.6-terra"], tariff([2.0, 0.2, 2.5, 12.0], PAST_272K)),
    (&["gpt-5.6-luna"], tariff([0.2, 0.02, 0.25, 1.2], PAST_272K)),
    (&["gpt-6-astra"], tariff([10.0, 1.0, 12.5, 50.0], PAST_272K)),
    (&["gpt-6-sol"], tariff([2.0, 0.2, 2.5, 10.0], PAST_272K)),
    (&["gpt-6-luna"], tariff([0.1, 0.01, 0.125, 0.5], PAST_272K)),
    (&["gpt-6.1-sol", "gpt-6.2-sol"], tariff([2.0, 0.1, 2.5, 10.0], PAST_272K)),
];
const GEMINI: Table = &[
    (&["gemini-2.5-flash", "gemini-flash-lite-latest"], tariff([0.3, 0.03, 0.3, 2.5], None)),
    (&["gemini-2.5-pro"], tariff([1.25, 0.125, 1.25, 10.0], PAST_200K)),
    (
        &["gemini-flash-latest", "gemini-3.6-flash", "gemini-3.7-flash", "gemini-3.8-flash"],
        tariff([0.75, 0.075, 0.75, 3.75], None),
    ),
    (&["gemini-pro-latest", "gemini-3.1-pro-preview"], tariff([2.0, 0.2, 2.0, 12.0], PAST_200K)),
];

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(provider: &str, model: &str, usage: Usage) -> Option<f64> {
        Tariff::listed(provider, model).map(|tariff| tariff.cost(usage))
    }

    #[test]
    fn each_kind_of_token_has_its_price_and_a_long_prompt_costs_more() {
        let usage =
            Usage { cached_input_tokens: 7000, cache_write_tokens: 2000, ..Usage::unpriced(10_000, 1000) };
        assert_eq!(listed("anthropic", "claude-sonnet-4-5-20250929", usage), Some(0.0276));
        assert_eq!(listed("gemini", "gemini-2.5-pro", Usage::unpriced(200_000, 1000)), Some(0.26));
        assert_eq!(listed("gemini", "gemini-2.5-pro", Usage::unpriced(400_000, 1000)), Some(1.015));
    }

    #[test]
    fn a_name_that_is_only_similar_has_no_price() {
        for (provider, model) in
            [("openai", "gpt-4o-2024-05-13"), ("openai", "gpt-5-pro"), ("mine", "gpt-4o")]
        {
            assert_eq!(listed(provider, model, Usage::default()), None);
        }
    }
}
