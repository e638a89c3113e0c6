//! Chooses the next token from a model's scores.

use std::collections::BTreeSet;

use rand::{Rng, seq::IndexedRandom};

use super::ChatError;

/// Only this many of the likeliest tokens can be chosen.
const TOP_K: usize = 40;
/// And of those, only as many as it takes to reach this probability.
const TOP_P: f32 = 0.9;
const REPEAT_PENALTY: f32 = 1.1;
const REPEAT_SPAN: usize = 64;
/// Below this temperature the likeliest token is always chosen.
const LOWEST_TEMPERATURE: f32 = 0.01;

/// `written` is the answer so far. Its last tokens are made less likely.
pub(super) fn choose(
    mut scores: Vec<f32>,
    written: &[u32],
    temperature: f32,
    random: &mut impl Rng,
) -> Result<u32, ChatError> {
    for token in written.iter().rev().take(REPEAT_SPAN).collect::<BTreeSet<_>>() {
        if let Some(score) = scores.get_mut(*token as usize) {
            *score = (*score / REPEAT_PENALTY).min(*score * REPEAT_PENALTY);
        }
    }
    let mut ranked: Vec<(u32, f32)> = (0..).zip(scores.iter().copied()).collect();
    let best_first = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if ranked.len() > TOP_K {
        ranked.select_nth_unstable_by(TOP_K, best_first);
        ranked.truncate(TOP_K);
    }
    ranked.sort_unstable_by(best_first);
    let &(likeliest, highest) = ranked.first().ok_or_else(|| ChatError::compute("it has no tokens"))?;
    if temperature < LOWEST_TEMPERATURE {
        return Ok(likeliest);
    }

    let weight = |score: f32| ((score - highest) / temperature).exp();
    let mut missing = TOP_P * scores.iter().copied().map(weight).sum::<f32>();
    ranked.retain(|&(_, score)| {
        let is_needed = missing > 0.0;
        missing -= weight(score);
        is_needed
    });
    Ok(ranked.choose_weighted(random, |&(_, score)| weight(score)).map_err(ChatError::compute)?.0)
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;

    /// How often each token is chosen in 1,000 draws.
    fn counts(scores: &[f32], written: &[u32], temperature: f32) -> Vec<usize> {
        let mut random = StdRng::seed_from_u64(1);
        let mut counts = vec![0; scores.len()];
        for _ in 0..1000 {
            counts[choose(scores.to_vec(), written, temperature, &mut random).unwrap() as usize] += 1;
        }
        counts
    }

    #[test]
    fn tokens_are_drawn_by_probability_from_the_likeliest() {
        let drawn = counts(&[0.05_f32, 0.63, 0.32].map(f32::ln), &[], 1.0);
        assert!(drawn[0] == 0 && (610..720).contains(&drawn[1]), "{drawn:?}");
        assert_eq!(counts(&[0.0; 100], &[], 1.0).iter().filter(|count| **count > 0).count(), TOP_K);
    }

    #[test]
    fn a_repeated_token_is_penalised_once_whatever_its_sign() {
        assert_eq!(counts(&[1.0, 0.95], &[0], 0.0), [0, 1000]);
        assert_eq!(counts(&[-1.0, -1.05], &[0], 0.0), [0, 1000]);
        assert_eq!(counts(&[1.0, 0.9], &[0, 0], 0.0), [1000, 0]);
    }
}
