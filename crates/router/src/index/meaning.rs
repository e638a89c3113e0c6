//! Ranking by embeddings, in three rounds that each compare fewer skills in more detail. Only the first, one
//! cosine for each skill, grows with the catalog.

use super::Profile;
use super::ridge::Factor;
use crate::vectors::{Meaning, Vector};

const SECOND_ROUND: usize = 256;
const FINALISTS: usize = 64;
/// How many of the best finalists the classifier compares.
const CLASSES: usize = 20;
const LEADERS: usize = 5;
/// The weight of shared words before the last round, where cosines count in full.
const EARLY_WORDS: f32 = 0.8;

// The last round's weights.
const WORDS: f32 = 0.36;
const COVERAGE: f32 = 0.125;
const BEST_SPAN: f32 = 0.14;
const GIST_STANDS_OUT: f32 = 0.016;
const CENTRE_STANDS_OUT: f32 = 0.0057;
const COVERAGE_STANDS_OUT: f32 = 0.0146;
const TYPICAL_CENTRE: f32 = 0.45;
const TYPICAL_NAME: f32 = 0.58;
const LIKE_THE_LEADERS: f32 = 0.25;
const CLASSIFIER: f32 = 0.66;
const SPREAD: f32 = 0.63;
/// Examples raise every cosine. Without this, skills that have them would crowd out those that have none.
const EXPERIENCE: f32 = -0.65;
/// A message that all but repeats an example goes to its skill, so that a correction always takes effect.
const REPEATS_EXAMPLE: f32 = 8.0;
const NEARLY_THE_SAME: f32 = 0.93;
const OBJECTION: f32 = -1.5;

/// How much the spans on which a skill stands out most outweigh the others.
const SHARPNESS: f32 = 2.4;
/// Without a limit, a crowd of near copies would bury the one skill that is unlike them.
const MOST_TYPICALITY: f32 = 0.08;
const KERNEL_WIDTH: f32 = 2.0;
const KERNEL_RIDGE: f32 = 0.1;

pub(super) struct Contender<'a> {
    /// The caller's name for it.
    pub key: usize,
    pub profile: &'a Profile,
    /// The score for shared words.
    pub words: f32,
    pub score: f32,
}

/// Scores every contender. Their order afterwards means nothing.
pub(super) fn score(contenders: &mut [Contender], meaning: &Meaning) {
    for contender in contenders.iter_mut() {
        contender.score =
            meaning.likeness(contender.profile.gist.cosine(&meaning.whole)) + EARLY_WORDS * contender.words;
    }
    let (second, out_first) = split_best(contenders, SECOND_ROUND);
    second.iter_mut().for_each(|contender| contender.score += meaning.best_span(contender.profile));
    let (finalists, out_second) = split_best(second, FINALISTS);
    finalists.sort_by(|a, b| b.score.total_cmp(&a.score));
    last_round(finalists, meaning);
    anchor(finalists, meaning);
    keep_below(out_second, finalists);
    keep_below(out_first, second);
}

fn split_best<'s, 'a>(
    all: &'s mut [Contender<'a>],
    count: usize,
) -> (&'s mut [Contender<'a>], &'s mut [Contender<'a>]) {
    if count < all.len() {
        all.select_nth_unstable_by(count, |a, b| b.score.total_cmp(&a.score));
    }
    all.split_at_mut(count.min(all.len()))
}

/// The rounds score on different scales. Those that dropped out keep their order, after those that went on.
fn keep_below(dropped: &mut [Contender], kept: &[Contender]) {
    let lowest = kept.iter().map(|contender| contender.score).fold(f32::INFINITY, f32::min);
    let highest = dropped.iter().map(|contender| contender.score).fold(f32::NEG_INFINITY, f32::max);
    dropped
        .iter_mut()
        .for_each(|contender| contender.score = lowest - 0.001 + 0.1 * (contender.score - highest));
}

fn last_round(finalists: &mut [Contender], meaning: &Meaning) {
    let profiles: Vec<&Profile> = finalists.iter().map(|finalist| finalist.profile).collect();
    let gist_leads = stands_out(&profiles, meaning, |profile, span| profile.gist.cosine(span));
    let centre_leads = stands_out(&profiles, meaning, |profile, span| profile.centre.cosine(span));
    let coverage_leads = stands_out(&profiles, meaning, Profile::covers);
    let centres = typicality(&profiles, meaning, |profile| &profile.centre);
    let names = typicality(&profiles, meaning, Profile::name);
    let (leaders, agreement) =
        Vector::mean(profiles.iter().take(LEADERS).map(|profile| (&profile.centre, 1.0)));
    let like_leaders =
        centred(profiles.iter().map(|profile| agreement * profile.centre.cosine(&leaders)).collect());
    let votes = classify(&profiles[..CLASSES.min(profiles.len())], meaning);
    for (at, (finalist, profile)) in finalists.iter_mut().zip(profiles).enumerate() {
        finalist.score = WORDS * finalist.words
            + COVERAGE * meaning.likeness(profile.covers(&meaning.whole))
            + BEST_SPAN * meaning.best_span(profile)
            + GIST_STANDS_OUT * gist_leads[at]
            + CENTRE_STANDS_OUT * centre_leads[at]
            + COVERAGE_STANDS_OUT * coverage_leads[at]
            + TYPICAL_CENTRE * centres[at]
            + TYPICAL_NAME * names[at]
            + LIKE_THE_LEADERS * (like_leaders[at] / meaning.range()).max(-1.5 * MOST_TYPICALITY)
            + (CLASSIFIER * votes.get(at).unwrap_or(&0.0) + EXPERIENCE) * profile.experience()
            + SPREAD * profile.spread / meaning.range()
            + meaning.correction(profile);
    }
}

/// The last round only compares the finalists. This moves all their scores so that the winner's says how good
/// a match it is in itself: about 0.2 for none, and 0.5 or more for a clear one.
fn anchor(finalists: &mut [Contender], meaning: &Meaning) {
    let Some(Contender { profile, words, score, .. }) =
        finalists.iter().max_by(|a, b| a.score.total_cmp(&b.score))
    else {
        return;
    };
    let closeness =
        0.5 * meaning.likeness(profile.covers(&meaning.whole)) + 0.35 * meaning.best_span(profile);
    let shift = closeness + 0.3 * words - 0.15 * profile.experience() + meaning.correction(profile) - score;
    finalists.iter_mut().for_each(|finalist| finalist.score += shift);
}

impl Meaning {
    /// From unrelated to identical.
    fn range(&self) -> f32 {
        1.0 - self.baseline
    }

    /// A cosine on a scale that is the same for all encoders.
    fn likeness(&self, cosine: f32) -> f32 {
        (cosine - self.baseline) / self.range()
    }

    /// The adjustment for a message that nearly repeats one of the skill's examples or counter-examples.
    fn correction(&self, profile: &Profile) -> f32 {
        let repeats = (self.likeness(profile.nearest_example(&self.whole)) - NEARLY_THE_SAME).max(0.0);
        let related = f32::midpoint(self.baseline, 1.0);
        REPEATS_EXAMPLE * repeats + OBJECTION * profile.objection(&self.whole, related) / self.range()
    }

    /// A message that asks for two things is near each skill in one part, and near neither as a whole.
    fn best_span(&self, profile: &Profile) -> f32 {
        self.likeness(self.spans.iter().map(|span| span.cosine(&profile.centre)).fold(-1.0, f32::max))
    }
}

/// How far each skill is ahead of the others on its best spans. Spans such as "can you", which all skills
/// are equally near, thus count for none.
fn stands_out(profiles: &[&Profile], meaning: &Meaning, nearness: fn(&Profile, &Vector) -> f32) -> Vec<f32> {
    let mut sums = vec![0.0; profiles.len()];
    for span in &meaning.spans {
        let leads = centred(profiles.iter().map(|profile| nearness(profile, span)).collect());
        let deviation = (leads.iter().map(|lead| lead * lead).sum::<f32>() / leads.len() as f32).sqrt();
        let deviation = deviation.max(0.01 * meaning.range());
        sums.iter_mut().zip(leads).for_each(|(sum, lead)| *sum += (SHARPNESS * lead / deviation).exp());
    }
    sums.into_iter().map(|sum: f32| (sum / meaning.spans.len() as f32).ln()).collect()
}

/// How much more each vector is like the others than is usual among them. A skill in the middle of the
/// finalists is on the message's subject; one at the edge often matches by accident.
fn typicality(profiles: &[&Profile], meaning: &Meaning, vector: fn(&Profile) -> &Vector) -> Vec<f32> {
    let (mean, length) = Vector::mean(profiles.iter().map(|profile| (vector(profile), 1.0)));
    let leads = centred(profiles.iter().map(|profile| length * vector(profile).cosine(&mean)).collect());
    leads.into_iter().map(|lead| (lead / meaning.range()).clamp(-MOST_TYPICALITY, MOST_TYPICALITY)).collect()
}

fn centred(mut values: Vec<f32>) -> Vec<f32> {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    values.iter_mut().for_each(|value| *value -= mean);
    values
}

/// Kernel ridge regression on the examples of these skills alone, which learns what sets them apart. It is
/// fitted for each message, so an edit has nothing to retrain.
fn classify(profiles: &[&Profile], meaning: &Meaning) -> Vec<f32> {
    let samples = profiles.iter().flat_map(|profile| profile.samples()).collect::<Vec<_>>();
    let kernel = |a: &Vector, b: &Vector| (KERNEL_WIDTH * (meaning.likeness(a.cosine(b)) - 1.0)).exp();
    let factor = Factor::new(samples.len(), KERNEL_RIDGE, |a, b| kernel(samples[a], samples[b]));
    let mut weights = factor.weights(samples.iter().map(|sample| kernel(sample, &meaning.whole))).into_iter();
    profiles
        .iter()
        .map(|profile| weights.by_ref().take(profile.samples().count()).sum::<f32>().max(0.0))
        .collect()
}
