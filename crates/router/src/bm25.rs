//! BM25 over weighted fields, for documents that come and go one at a time.

use std::collections::HashMap;

use crate::words::{Term, for_each_word};

/// BM25's term saturation: how soon repeating a word stops raising the score.
const K1: f32 = 1.2;
/// BM25's length normalisation: how much a long field is discounted.
const B: f32 = 0.3;

#[derive(Debug, Clone, Copy)]
pub struct Field {
    pub weight: f32,
    /// Stands in for the collection's average length in words, so that a document's weights depend on no other.
    pub usual_length: f32,
}

/// A document's terms in order, each with how strongly the document has it.
#[derive(Debug, Clone, Default)]
pub struct Document(Vec<(Term, f32)>);

impl Document {
    pub fn new<'a>(fields: impl IntoIterator<Item = (Field, &'a str)>) -> Self {
        Self::with_terms(fields, |text, each| for_each_word(text, |_, term| each(term)))
    }

    /// Builds a document with a custom tokeniser.
    pub fn with_terms<'a>(
        fields: impl IntoIterator<Item = (Field, &'a str)>,
        for_each_term: impl Fn(&str, &mut dyn FnMut(Term)),
    ) -> Self {
        let mut counts = Vec::new();
        for (field, text) in fields {
            let start = counts.len();
            for_each_term(text, &mut |term| counts.push((term, 0.0)));
            let words = &mut counts[start..];
            let share = field.weight / (1.0 - B + B * words.len() as f32 / field.usual_length);
            words.iter_mut().for_each(|word| word.1 = share);
        }
        counts.sort_unstable_by_key(|(term, _)| *term);
        let saturated = counts.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let count: f32 = same.iter().map(|(_, share)| share).sum();
            (same[0].0, count * (K1 + 1.0) / (count + K1))
        });
        Self(saturated.collect())
    }

    fn strength(&self, term: Term) -> Option<f32> {
        self.0.binary_search_by_key(&term, |(term, _)| *term).ok().map(|at| self.0[at].1)
    }
}

/// The caller numbers the documents, with small numbers: scores come as a list with one place for each.
#[derive(Debug, Default)]
pub struct Bm25 {
    /// Each list is in the order of the documents' numbers.
    postings: HashMap<Term, Vec<(u32, f32)>>,
    documents: usize,
    places: usize,
}

impl Bm25 {
    /// No other document may have this number.
    pub fn insert(&mut self, number: usize, document: &Document) {
        for &(term, strength) in &document.0 {
            let list = self.postings.entry(term).or_default();
            let after_all = list.last().is_none_or(|(last, _)| (*last as usize) < number);
            let at = if after_all { list.len() } else { place(list, number).unwrap_or_else(|at| at) };
            list.insert(at, (number as u32, strength));
        }
        self.documents += 1;
        self.places = self.places.max(number + 1);
    }

    /// Takes the document that was inserted. The index keeps no copy, which halves its size.
    pub fn remove(&mut self, number: usize, document: &Document) {
        for (term, _) in &document.0 {
            let Some(list) = self.postings.get_mut(term) else { continue };
            if let Ok(at) = place(list, number) {
                list.remove(at);
            }
            if list.is_empty() {
                self.postings.remove(term);
            }
        }
        self.documents = self.documents.saturating_sub(1);
    }

    /// For a caller that has not kept the documents. It goes through the whole index, so remove many at once.
    pub fn remove_all(&mut self, numbers: &[usize]) {
        let mut gone = vec![false; self.places];
        numbers.iter().for_each(|number| gone[*number] = true);
        self.postings.retain(|_, list| {
            list.retain(|(number, _)| !gone[*number as usize]);
            !list.is_empty()
        });
        self.documents = self.documents.saturating_sub(numbers.len());
    }

    pub fn has(&self, number: usize, term: Term) -> bool {
        self.postings.get(&term).is_some_and(|list| place(list, number).is_ok())
    }

    /// How many documents have the term.
    pub fn holders(&self, term: Term) -> usize {
        self.postings.get(&term).map_or(0, Vec::len)
    }

    /// Each document's score. One mention of a word that no other document has gives about 1, whatever the
    /// size of the collection.
    pub fn scores(&self, terms: &[Term]) -> Vec<f32> {
        self.scores_with(terms, None)
    }

    /// The scores as they would be if one document were replaced.
    pub fn scores_with(&self, terms: &[Term], replaced: Option<(usize, &Document)>) -> Vec<f32> {
        let mut scores = vec![0.0; self.places];
        let idf = |holders: usize| ((self.documents as f32 + 1.0) / (holders as f32 + 0.5)).ln();
        for &term in terms {
            let list = self.postings.get(&term).map_or(&[][..], Vec::as_slice);
            let old = replaced.and_then(|(number, _)| place(list, number).ok());
            let (before, after) = old.map_or((list, &[][..]), |at| (&list[..at], &list[at + 1..]));
            let new = replaced.and_then(|(number, document)| Some((number as u32, document.strength(term)?)));
            let rarity = idf(before.len() + after.len() + new.iter().len()) / idf(1);
            for (number, strength) in before.iter().chain(after).chain(&new) {
                if let Some(score) = scores.get_mut(*number as usize) {
                    *score += rarity * strength;
                }
            }
        }
        scores
    }
}

fn place(list: &[(u32, f32)], number: usize) -> Result<usize, usize> {
    list.binary_search_by_key(&number, |(number, _)| *number as usize)
}
