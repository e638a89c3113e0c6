//! A skill's embeddings: of its name and description (its "card"), of the description's phrases, and of its examples.

use std::collections::HashSet;
use std::sync::Arc;

use skillwire_catalog::Skill;

use super::ridge::Factor;
use crate::vectors::{CachedEncoder, Vector, VectorError};
use crate::words::phrases;

/// An encoder reads no further than about this.
const MOST_TEXT_BYTES: usize = 1000;
const MOST_PHRASES: usize = 12;
/// Of a longer list, the latest examples are read.
const MOST_EXAMPLES: usize = 100;
/// How many examples are compared with a message one by one. All count towards the centre.
const MOST_COMPARED_EXAMPLES: usize = 16;
/// The card's weight in the centre, as a number of examples.
const CARD_WEIGHT: f32 = 2.0;
const RIDGE: f32 = 1.0;

/// The texts that are encoded for a skill, or their vectors.
#[derive(Debug, Clone)]
struct Parts<T> {
    /// Name and description together.
    card: T,
    name: T,
    /// Each thing that the description mentions, worded as a request. The card alone blurs them into one.
    phrases: Vec<T>,
    examples: Vec<T>,
    counter_examples: Vec<T>,
}

#[derive(Debug, Clone)]
pub(crate) struct Profile {
    parts: Parts<Vector>,
    /// The mean of the card and the examples.
    pub(super) centre: Vector,
    /// How far they spread around it, from 0 to 1.
    pub(super) spread: f32,
    /// The centre and the phrases combined into one vector.
    pub(super) gist: Vector,
    span: Factor,
}

fn latest<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_TEXT_BYTES)]
}

impl Parts<String> {
    fn of(skill: &Skill) -> Self {
        let name = start_of(&skill.name).replace(['-', '_'], " ");
        let about = start_of(if skill.description.trim().is_empty() {
            &skill.instructions
        } else {
            &skill.description
        });
        let labels = skill.hints.iter().chain(&skill.tags).map(|label| start_of(label).to_lowercase());
        let mut seen = HashSet::new();
        let topics =
            std::iter::once(name.to_lowercase()).chain(labels.take(MOST_PHRASES / 2)).chain(phrases(about));
        let topics = topics.filter(|topic| seen.insert(topic.clone())).take(MOST_PHRASES + 1);
        // Some endpoints refuse an empty text.
        let filled =
            |text: &str| if text.trim().is_empty() { "-".to_owned() } else { start_of(text).to_owned() };
        let read = |texts: &[String]| latest(texts, MOST_EXAMPLES).iter().map(|text| filled(text)).collect();
        Self {
            card: format!("{name}: {about}"),
            phrases: topics.map(|topic| format!("help with {topic}")).collect(),
            name: filled(&name),
            examples: read(&skill.examples),
            counter_examples: read(&skill.counter_examples),
        }
    }
}

impl<T> Parts<T> {
    /// Visits the parts in a fixed order.
    fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Parts<U> {
        Parts {
            card: change(&self.card),
            name: change(&self.name),
            phrases: self.phrases.iter().map(&mut change).collect(),
            examples: self.examples.iter().map(&mut change).collect(),
            counter_examples: self.counter_examples.iter().map(&mut change).collect(),
        }
    }

    /// The card and the examples that a classifier learns from.
    fn samples(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.card).chain(latest(&self.examples, MOST_COMPARED_EXAMPLES))
    }

    fn evidence(&self) -> impl Iterator<Item = &T> {
        self.samples().chain(&self.phrases)
    }
}

impl Profile {
    pub fn read(skills: &[Arc<Skill>], encoder: &CachedEncoder) -> Result<Vec<Profile>, VectorError> {
        let parts: Vec<_> = skills.iter().map(|skill| Parts::of(skill)).collect();
        let mut texts = Vec::new();
        let places: Vec<Parts<usize>> = (parts.iter())
            .map(|parts| {
                parts.map(|text| {
                    texts.push(text.as_str());
                    texts.len() - 1
                })
            })
            .collect();
        let vectors = encoder.documents(&texts)?;
        Ok(places.iter().map(|places| Self::new(places.map(|place| vectors[*place].clone()))).collect())
    }

    fn new(parts: Parts<Vector>) -> Self {
        let examples = parts.examples.iter().map(|example| (example, 1.0));
        let (centre, tightness) = Vector::mean(examples.chain([(&parts.card, CARD_WEIGHT)]));
        let (topics, _) = Vector::mean(parts.phrases.iter().map(|phrase| (phrase, 1.0)));
        let (gist, _) = Vector::mean([(&centre, 1.0), (&topics, 1.0)]);
        let evidence: Vec<&Vector> = parts.evidence().collect();
        let span = Factor::new(evidence.len(), RIDGE, |a, b| evidence[a].cosine(evidence[b]));
        Self { parts, centre, spread: 1.0 - tightness, gist, span }
    }

    /// The profile that the skill would have if this message were none of its examples or counter-examples.
    pub(super) fn without(&self, skill: &Skill, message: &str) -> Self {
        let others = |texts: &[String], vectors: &[Vector]| {
            let pairs = latest(texts, MOST_EXAMPLES).iter().zip(vectors);
            pairs.filter(|(text, _)| *text != message).map(|(_, vector)| vector.clone()).collect()
        };
        Self::new(Parts {
            examples: others(&skill.examples, &self.parts.examples),
            counter_examples: others(&skill.counter_examples, &self.parts.counter_examples),
            ..self.parts.clone()
        })
    }

    pub(super) fn name(&self) -> &Vector {
        &self.parts.name
    }

    pub(super) fn samples(&self) -> impl Iterator<Item = &Vector> {
        self.parts.samples()
    }

    /// The examples' share of the centre, from 0 to 1.
    pub(super) fn experience(&self) -> f32 {
        let examples = self.parts.examples.len() as f32;
        examples / (examples + CARD_WEIGHT)
    }

    /// How much of a message can be built from the card, the phrases and the examples together.
    pub(super) fn covers(&self, message: &Vector) -> f32 {
        self.span.projection(self.parts.evidence().map(|vector| vector.cosine(message)))
    }

    pub(super) fn nearest_example(&self, message: &Vector) -> f32 {
        self.parts.examples.iter().map(|example| example.cosine(message)).fold(-1.0, f32::max)
    }

    /// By how much the message is nearer to a counter-example than to anything that speaks for the skill.
    pub(super) fn objection(&self, message: &Vector, at_least: f32) -> f32 {
        let cosine = |vector: &Vector| vector.cosine(message);
        let Some(against) = self.parts.counter_examples.iter().map(cosine).reduce(f32::max) else {
            return 0.0;
        };
        (against - self.parts.evidence().map(cosine).fold(at_least, f32::max)).max(0.0)
    }
}
