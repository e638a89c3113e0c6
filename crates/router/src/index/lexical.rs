//! Ranking by shared words.

use skillwire_catalog::Skill;

use crate::bm25::{Bm25, Document, Field};
use crate::words::Term;

const NAME: Field = Field { weight: 1.0, usual_length: 3.0 };
const DESCRIPTION: Field = Field { weight: 1.0, usual_length: 16.0 };
const TAGS: Field = Field { weight: 1.0, usual_length: 6.0 };
const EXAMPLES: Field = Field { weight: 0.5, usual_length: 80.0 };
const BODY: Field = Field { weight: 1.0, usual_length: 300.0 };
const BODY_WEIGHT: f32 = 0.3;

/// Bodies have an index of their own. They hold nearly every common word, and in one index they would make
/// a word that only one description has look common too.
#[derive(Default)]
pub(super) struct Lexical {
    heads: Bm25,
    bodies: Bm25,
}

fn head(skill: &Skill) -> Document {
    let tags = [skill.tags.join("\n"), skill.hints.join("\n")].join("\n");
    let examples = skill.examples.join("\n");
    Document::new([
        (NAME, skill.name.as_str()),
        (DESCRIPTION, &skill.description),
        (TAGS, &tags),
        (EXAMPLES, &examples),
    ])
}

fn body(skill: &Skill) -> Document {
    Document::new([(BODY, &*skill.instructions), (BODY, &skill.rules.join("\n"))])
}

impl Lexical {
    pub fn insert(&mut self, number: usize, skill: &Skill) {
        self.heads.insert(number, &head(skill));
        self.bodies.insert(number, &body(skill));
    }

    pub fn remove(&mut self, number: usize, skill: &Skill) {
        self.heads.remove(number, &head(skill));
        self.bodies.remove(number, &body(skill));
    }

    pub fn has(&self, number: usize, term: Term) -> bool {
        self.heads.has(number, term) || self.bodies.has(number, term)
    }

    pub fn scores(&self, terms: &[Term]) -> Vec<f32> {
        let bodies = self.bodies.scores(terms);
        self.heads.scores(terms).iter().zip(bodies).map(|(head, body)| head + BODY_WEIGHT * body).collect()
    }
}
