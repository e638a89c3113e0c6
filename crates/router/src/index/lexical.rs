//! Ranking by shared words.

use skillwire_catalog::Skill;

use crate::bm25::{Bm25, Document, Field};
use crate::words::{Term, distinct_words, for_each_fragment, is_spaceless};

const NAME: Field = Field { weight: 1.0, usual_length: 3.0 };
const DESCRIPTION: Field = Field { weight: 1.0, usual_length: 16.0 };
const TAGS: Field = Field { weight: 1.0, usual_length: 6.0 };
const EXAMPLES: Field = Field { weight: 0.5, usual_length: 80.0 };
const BODY: Field = Field { weight: 1.0, usual_length: 300.0 };
const FRAGMENTS_PER_WORD: f32 = 5.0;

const HEAD_WEIGHT: f32 = 0.3;
const FRAGMENT_WEIGHT: f32 = 0.03;
/// A body mentions many things in passing, so its words do little more than break ties.
const BODY_WEIGHT: f32 = 0.002;
/// But one that no description and only a few bodies have, such as a product's name, is a good sign.
const TELLING_BODY_WEIGHT: f32 = 1.2;
/// Among few skills every word is rare. At this many skills, a rare body word gets half of its full weight.
const HALF_TELLING_SKILLS: f32 = 300.0;
const MOST_BODIES_WITH_A_TELLING_WORD: usize = 3;
/// Most words share some fragment. With no whole word in common, it takes this score to be a match.
const ENOUGH_FRAGMENTS: f32 = 2.5;
/// The default encoder knows little Chinese, Japanese or Thai, so shared words count for more there.
const SPACELESS_BOOST: f32 = 3.0;

/// A skill's head is its name, description, tags and examples. Bodies have an index of their own: they hold
/// nearly every common word, and would make a word that only one description has look common too.
#[derive(Default)]
pub(super) struct Lexical {
    heads: Bm25,
    fragments: Bm25,
    bodies: Bm25,
}

pub(super) struct Head {
    words: Document,
    fragments: Document,
}

impl Head {
    pub fn new(skill: &Skill, without_example: Option<&str>) -> Self {
        let tags = [skill.tags.join("\n"), skill.hints.join("\n")].join("\n");
        let examples =
            skill.examples.iter().map(String::as_str).filter(|example| Some(*example) != without_example);
        let examples = examples.collect::<Vec<_>>().join("\n");
        let fields = [
            (NAME, skill.name.as_str()),
            (DESCRIPTION, &skill.description),
            (TAGS, &tags),
            (EXAMPLES, &examples),
        ];
        let finer = fields.map(|(field, text)| {
            (Field { usual_length: field.usual_length * FRAGMENTS_PER_WORD, ..field }, text)
        });
        Self {
            words: Document::new(fields),
            fragments: Document::with_terms(finer, |text, each| for_each_fragment(text, each)),
        }
    }
}

fn body(skill: &Skill) -> Document {
    Document::new([(BODY, &*skill.instructions), (BODY, &skill.rules.join("\n"))])
}

/// A slot's score for a message. It is about 0.3 when the skill shares one telling word out of three.
#[derive(Clone, Copy)]
pub(super) struct Overlap {
    pub score: f32,
    /// The skill and the message share more words than chance would explain.
    pub found: bool,
}

impl Lexical {
    pub fn insert(&mut self, number: usize, skill: &Skill) {
        let head = Head::new(skill, None);
        self.heads.insert(number, &head.words);
        self.fragments.insert(number, &head.fragments);
        self.bodies.insert(number, &body(skill));
    }

    pub fn remove(&mut self, number: usize, skill: &Skill) {
        let head = Head::new(skill, None);
        self.heads.remove(number, &head.words);
        self.fragments.remove(number, &head.fragments);
        self.bodies.remove(number, &body(skill));
    }

    pub fn has(&self, number: usize, term: Term) -> bool {
        self.heads.has(number, term) || self.bodies.has(number, term)
    }

    /// One for each slot, with one slot's head replaced if need be.
    pub fn overlaps(&self, message: &str, replaced: Option<(usize, &Head)>) -> Vec<Overlap> {
        let words = distinct_words(message);
        let terms: Vec<Term> = words.iter().map(|(_, term)| *term).collect();
        let mut pieces = Vec::new();
        for_each_fragment(message, |piece| pieces.push(piece));
        pieces.sort_unstable();
        pieces.dedup();
        let is_telling = |term: &Term| {
            self.heads.holders(*term) == 0 && self.bodies.holders(*term) <= MOST_BODIES_WITH_A_TELLING_WORD
        };

        let heads = self.heads.scores_with(&terms, replaced.map(|(number, head)| (number, &head.words)));
        let fragments =
            self.fragments.scores_with(&pieces, replaced.map(|(number, head)| (number, &head.fragments)));
        let bodies = self.bodies.scores(&terms);
        let telling = self.bodies.scores(&terms.iter().copied().filter(is_telling).collect::<Vec<_>>());

        let count = terms.len().max(1) as f32;
        let spaceless =
            words.iter().filter(|(word, _)| word.starts_with(is_spaceless)).count() as f32 / count;
        // Long messages share more words with every skill.
        let scale = (1.0 + SPACELESS_BOOST * spaceless) / count.sqrt();
        let telling_weight = TELLING_BODY_WEIGHT / (1.0 + HALF_TELLING_SKILLS / heads.len() as f32);
        let overlap = |at: usize| Overlap {
            score: scale
                * (HEAD_WEIGHT * heads[at]
                    + FRAGMENT_WEIGHT * fragments[at]
                    + BODY_WEIGHT * bodies[at]
                    + telling_weight * telling[at]),
            found: heads[at] > 0.0 || bodies[at] > 0.0 || fragments[at] >= ENOUGH_FRAGMENTS,
        };
        (0..heads.len()).map(overlap).collect()
    }
}
