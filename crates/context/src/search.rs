//! Scores files and memories against the message and the skill's description: by words, by symbol names and by meaning.

use skillwire_router::bm25::{Bm25, Document, Field};
use skillwire_router::vectors::{CachedEncoder, Meaning, Vector};
use skillwire_router::words::{Term, distinct_words};

use crate::Request;
use crate::page::start;

const QUERY_BYTES: usize = 2000;
/// The description is the same for every message, so it only tips the balance.
const DESCRIPTION_WEIGHT: f32 = 0.3;
/// A plain word that happens to name a symbol says less than `parse_date` or `parseDate` does.
const PLAIN_NAME_WEIGHT: f32 = 0.1;
/// Texts that are less alike than this, on a scale from unrelated to equal, count as unrelated.
const LEAST_LIKENESS: f32 = 0.15;
const MEANING_WEIGHT: f32 = 2.5;
/// Tests repeat the words of what they test, and would crowd it out.
const TEST_WEIGHT: f32 = 0.5;
/// What scores less than this share of the best is left out.
const LEAST_SHARE: f32 = 0.25;

const TITLE: Field = Field { weight: 3.0, usual_length: 6.0 };
const TEXT: Field = Field { weight: 1.0, usual_length: 150.0 };

pub struct Search<'a> {
    message: Vec<Term>,
    description: Vec<Term>,
    identifiers: Vec<Term>,
    plain_names: Vec<Term>,
    wants_tests: bool,
    meaning: Option<(&'a CachedEncoder, Meaning)>,
}

fn terms(text: &str) -> Vec<Term> {
    distinct_words(text).into_iter().map(|(_, term)| term).collect()
}

/// A symbol's name as one word, the same for `parse_date` and `ParseDate`.
pub fn as_one_word(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl<'a> Search<'a> {
    pub fn new(request: Request<'_>, encoder: Option<&'a CachedEncoder>) -> Self {
        let (message, description) =
            (start(request.message, QUERY_BYTES), start(request.description, QUERY_BYTES));
        let is_identifier = |word: &&str| word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
        let (identifiers, plain): (Vec<&str>, Vec<&str>) =
            message.split(|letter: char| !letter.is_alphanumeric() && letter != '_').partition(is_identifier);
        let names =
            |words: Vec<&str>| terms(&words.into_iter().map(as_one_word).collect::<Vec<_>>().join(" "));
        let meaning = encoder.and_then(|encoder| {
            Some((encoder, encoder.message(&format!("{message}\n{description}")).inspect_err(warn).ok()?))
        });
        Self {
            message: terms(message),
            description: terms(description),
            identifiers: names(identifiers),
            plain_names: names(plain),
            wants_tests: terms(message).iter().any(|term| terms("test spec").contains(term)),
            meaning,
        }
    }

    /// Each document's score, with 1 for the best.
    pub fn by_words(&self, index: &Bm25) -> Vec<f32> {
        let mut scores = blend(index, &self.message, &self.description, DESCRIPTION_WEIGHT);
        let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        scores.iter_mut().for_each(|score| *score /= best);
        scores
    }

    /// The same for texts with titles that are in no index.
    pub fn by_words_among<'t>(&self, texts: impl Iterator<Item = (&'t str, &'t str)>) -> Vec<f32> {
        let mut index = Bm25::default();
        for (number, (title, text)) in texts.enumerate() {
            index.insert(number, &Document::new([(TITLE, title), (TEXT, text)]));
        }
        self.by_words(&index)
    }

    /// About 1 for each identifier in the message that only this document defines.
    pub fn by_names(&self, index: &Bm25) -> Vec<f32> {
        blend(index, &self.identifiers, &self.plain_names, PLAIN_NAME_WEIGHT)
    }

    /// Whether the message writes this name as code.
    pub fn names(&self, name: &str) -> bool {
        !self.identifiers.is_empty()
            && terms(&as_one_word(name)).iter().any(|term| self.identifiers.contains(term))
    }

    /// What a file's score is multiplied by.
    pub fn weight_of(&self, is_test: bool) -> f32 {
        if is_test && !self.wants_tests { TEST_WEIGHT } else { 1.0 }
    }

    pub fn by_meaning(&self, vector: &Vector) -> f32 {
        self.meaning.as_ref().map_or(0.0, |(_, Meaning { whole, baseline, .. })| {
            let likeness = (whole.cosine(vector) - baseline) / (1.0 - baseline);
            MEANING_WEIGHT * (likeness - LEAST_LIKENESS).max(0.0)
        })
    }

    /// One score for each text, or none without an encoder.
    pub fn by_meaning_among(&self, texts: &[&str]) -> Vec<f32> {
        let vectors =
            self.meaning.as_ref().and_then(|(encoder, _)| encoder.documents(texts).inspect_err(warn).ok());
        vectors.iter().flatten().map(|vector| self.by_meaning(vector)).collect()
    }
}

fn blend(index: &Bm25, strong: &[Term], weak: &[Term], weight: f32) -> Vec<f32> {
    index
        .scores(strong)
        .into_iter()
        .zip(index.scores(weak))
        .map(|(strong, weak)| strong + weight * weak)
        .collect()
}

/// Those that match, best first. Equals keep their order.
pub fn best<T>(scored: impl Iterator<Item = (T, f32)>) -> Vec<(T, f32)> {
    let mut scored: Vec<(T, f32)> = scored.filter(|(_, score)| *score > 0.0).collect();
    let least = LEAST_SHARE * scored.iter().map(|(_, score)| *score).fold(0.0, f32::max);
    scored.retain(|(_, score)| *score >= least);
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored
}

pub fn warn(error: &impl std::fmt::Display) {
    tracing::warn!(target: "context", "Searching by words alone: {error}");
}
