//! Orders the skills for a message, and says why.

use std::borrow::Cow;

use skillwire_catalog::{Entry, Skills};
use skillwire_protocol::Candidate;

use super::conversation::{FollowUp, holds};
use super::lexical::Head;
use super::meaning::{self, Contender};
use super::{Index, Profile};
use crate::Query;
use crate::vectors::Meaning;
use crate::words::{Term, distinct_words};

/// From this score a skill is a good match, and not merely the best of a bad lot.
pub(crate) const CONFIDENT_SCORE: f32 = 0.4;
/// How much of each end of a long message is read. A request comes before or after what was pasted.
const END_BYTES: usize = 300;
/// With no encoder, the word overlap that scores 0.5.
const HALF_OVERLAP: f32 = 0.3;
const MOST_WORDS_SHOWN: usize = 8;

/// A query, ready for the encoder and the index.
pub(crate) struct Request<'a> {
    query: Query<'a>,
    pub text: Cow<'a, str>,
    /// The skills that handled the latest turn, each with the minimum score that it gets.
    holds: Vec<(&'a str, f32)>,
    pub meaning: Option<Meaning>,
}

impl<'a> Request<'a> {
    pub fn new(query: Query<'a>, skills: &Skills) -> Self {
        let mut text = ends(query.message);
        let holds = holds(&text, query.recent, |id| skills.get(id).is_some_and(|entry| query.admits(entry)));
        // With no skill to stay with, the last message supplies the subject.
        if let Some(last) = query.recent.last()
            && holds.is_empty()
            && FollowUp::of(&text) == FollowUp::Plainly
        {
            text = format!("{text}\n{}", ends(&last.message)).into();
        }
        Self { query, text, holds, meaning: None }
    }
}

fn ends(message: &str) -> Cow<'_, str> {
    let message = message.trim();
    if message.len() <= 2 * END_BYTES {
        return message.into();
    }
    let (start, end) =
        (message.floor_char_boundary(END_BYTES), message.ceil_char_boundary(message.len() - END_BYTES));
    format!("{}\n{}", &message[..start], &message[end..]).into()
}

/// A skill as it would be without one of its examples.
pub(super) struct HeldOut {
    pub number: usize,
    pub head: Head,
    pub profile: Option<Profile>,
}

pub(super) struct Scored<'a> {
    number: usize,
    pub entry: &'a Entry,
    pub score: f32,
    basis: Basis,
}

#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Words,
    Meaning,
    Conversation,
}

impl Index {
    pub fn rank(&self, request: &Request, limit: usize) -> Vec<Candidate> {
        let words = distinct_words(&request.text);
        self.ordered(request, None, limit).iter().map(|scored| self.explain(scored, &words)).collect()
    }

    pub(super) fn ordered(
        &self,
        request: &Request,
        held_out: Option<&HeldOut>,
        limit: usize,
    ) -> Vec<Scored<'_>> {
        let query = &request.query;
        let overlaps = self.lexical.overlaps(&request.text, held_out.map(|held| (held.number, &held.head)));
        let admitted = self.view(query.agent).filter(|(_, entry)| query.admits(entry));
        let by_words = |(number, entry): (usize, _)| {
            let overlap = overlaps[number].score;
            Scored { number, entry, score: overlap / (overlap + HALF_OVERLAP), basis: Basis::Words }
        };
        let mut all: Vec<Scored> = admitted.map(by_words).collect();

        if let Some(meaning) = &request.meaning {
            let contender = |(key, scored): (usize, &Scored)| {
                let held = held_out.filter(|held| held.number == scored.number);
                let profile = held.map_or(self.profile(scored.number), |held| held.profile.as_ref())?;
                Some(Contender { key, profile, words: overlaps[scored.number].score, score: 0.0 })
            };
            let mut contenders: Vec<Contender> = all.iter().enumerate().filter_map(contender).collect();
            meaning::score(&mut contenders, meaning);
            for Contender { key, score, .. } in contenders {
                (all[key].score, all[key].basis) = (score, Basis::Meaning);
            }
        }

        let skills = self.catalog.skills_of(query.agent);
        for (id, hold) in &request.holds {
            let number = skills.get(*id).and_then(|entry| self.number(&entry.skill));
            if let Some(scored) =
                all.iter_mut().find(|scored| Some(scored.number) == number && scored.score < *hold)
            {
                // The skills of a chain keep their own order.
                (scored.score, scored.basis) = (hold + 0.01 * scored.score, Basis::Conversation);
            }
        }

        all.retain(|scored| scored.basis != Basis::Words || overlaps[scored.number].found);
        let best_first = |a: &Scored, b: &Scored| {
            b.score.total_cmp(&a.score).then_with(|| a.entry.skill.id.cmp(&b.entry.skill.id))
        };
        if limit < all.len() {
            all.select_nth_unstable_by(limit, best_first);
            all.truncate(limit);
        }
        all.sort_unstable_by(best_first);
        all
    }

    fn explain(&self, scored: &Scored, words: &[(&str, Term)]) -> Candidate {
        let shared = words.iter().filter(|(_, term)| self.lexical.has(scored.number, *term));
        let words: Vec<String> = shared.take(MOST_WORDS_SHOWN).map(|(word, _)| word.to_lowercase()).collect();
        let basis = match scored.basis {
            Basis::Conversation => Some("the conversation is with this skill"),
            Basis::Meaning if scored.score >= CONFIDENT_SCORE => Some("close in meaning"),
            Basis::Meaning => Some("not close in meaning"),
            Basis::Words => words.is_empty().then_some("has a word of similar spelling"),
        };
        let shares = (!words.is_empty()).then(|| format!("shares the words: {}", words.join(", ")));
        let reason = basis.into_iter().chain(shares.as_deref()).collect::<Vec<_>>().join("; ");
        Candidate { id: scored.entry.skill.id.clone(), score: scored.score, reason, words }
    }
}
