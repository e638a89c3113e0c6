//! Orders the skills for a message, and says why.

use skillwire_protocol::Candidate;

use super::Index;
use crate::Query;
use crate::words::distinct_words;

impl Index {
    pub fn rank(&self, query: &Query, limit: usize) -> Vec<Candidate> {
        let words = distinct_words(query.message);
        let scores = self.lexical.scores(&words.iter().map(|(_, term)| *term).collect::<Vec<_>>());
        let found =
            self.view(query.agent).filter(|(number, entry)| scores[*number] > 0.0 && query.admits(entry));
        let mut found: Vec<_> = found.collect();
        found.sort_by(|a, b| {
            scores[b.0].total_cmp(&scores[a.0]).then_with(|| a.1.skill.id.cmp(&b.1.skill.id))
        });
        let candidates = found.into_iter().take(limit).map(|(number, entry)| {
            let shared = words.iter().filter(|(_, term)| self.lexical.has(number, *term));
            let words: Vec<String> = shared.map(|(word, _)| word.to_lowercase()).collect();
            let reason = format!("shares the words {}", words.join(", "));
            Candidate {
                id: entry.skill.id.clone(),
                score: scores[number] / (scores[number] + 2.0),
                reason,
                words,
            }
        });
        candidates.collect()
    }
}
