//! The catalogue lines of the prompt, within a count and a byte budget.

use skillwire_catalog::{Entry, Skill, Skills};
use skillwire_protocol::Candidate;

use crate::query::choosable;
use crate::{RoutingConfig, Usable};

/// The Agent Skills specification's limit for a description. No skill takes more of the prompt.
const LONGEST_DESCRIPTION: usize = 1024;
/// Below this a description says too little, and it is better to show fewer skills.
const SHORTEST_CUT: usize = 120;
const CUT_MARK: &str = "…";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shortlist {
    pub candidates: Vec<Candidate>,
    /// One line for each candidate: `- id: description`.
    pub text: String,
    pub left_out: u32,
    /// The ranking that it was made from. Empty for a whole catalogue.
    pub ranking: Vec<Candidate>,
}

/// Every skill, in the order of their ids, if they all fit uncut.
pub(crate) fn whole(config: &RoutingConfig, skills: &Skills, usable: Usable) -> Option<Shortlist> {
    let admitted = skills.values().filter(|entry| choosable(entry) && usable(entry));
    let entries: Vec<&Entry> = admitted.take(config.shortlist_count.saturating_add(1)).collect();
    if entries.len() > config.shortlist_count {
        return None;
    }
    let text: String = entries.iter().map(|entry| Line::new(&entry.skill).cut(LONGEST_DESCRIPTION)).collect();
    let candidates = entries.iter().map(|entry| unranked(entry, "the whole catalogue fits the prompt"));
    (text.len() <= config.shortlist_bytes).then(|| Shortlist {
        candidates: candidates.collect(),
        text,
        ..Shortlist::default()
    })
}

pub(crate) fn unranked(entry: &Entry, reason: &str) -> Candidate {
    Candidate { id: entry.skill.id.clone(), score: 0.0, reason: reason.into(), words: Vec::new() }
}

/// The best of `total` skills. The longest descriptions are cut first, and then the last candidates go.
pub(crate) fn best(
    config: &RoutingConfig,
    skills: &Skills,
    mut candidates: Vec<Candidate>,
    total: usize,
) -> Shortlist {
    let mut lines = Vec::new();
    let mut room = config.shortlist_bytes;
    candidates.retain(|candidate| {
        let Some(line) = skills.get(&candidate.id).map(|entry| Line::new(&entry.skill)) else { return false };
        let fits = line.length(SHORTEST_CUT) <= room && lines.len() < config.shortlist_count;
        if fits {
            room -= line.length(SHORTEST_CUT);
            lines.push(line);
        }
        fits
    });
    let fits =
        |cut: &usize| lines.iter().map(|line| line.length(*cut)).sum::<usize>() <= config.shortlist_bytes;
    let cut = (SHORTEST_CUT..=LONGEST_DESCRIPTION).rev().find(fits).unwrap_or(SHORTEST_CUT);
    Shortlist {
        left_out: total.saturating_sub(candidates.len()) as u32,
        text: lines.iter().map(|line| line.cut(cut)).collect(),
        candidates,
        ..Shortlist::default()
    }
}

struct Line<'a> {
    id: &'a str,
    description: String,
}

impl<'a> Line<'a> {
    /// The description loses its line breaks and angle brackets, so that it can neither start a line of its
    /// own nor close a tag of the prompt.
    fn new(skill: &'a Skill) -> Self {
        let source = if skill.description.trim().is_empty() { &skill.name } else { &skill.description };
        let source = &source[..source.floor_char_boundary(2 * LONGEST_DESCRIPTION)];
        let words = source.split(|letter: char| letter.is_whitespace() || letter.is_control());
        let flat = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        Self { id: &skill.id, description: flat.replace('<', "‹").replace('>', "›") }
    }

    /// The most bytes that `cut` gives.
    fn length(&self, limit: usize) -> usize {
        "- : \n".len() + self.id.len() + self.description.len().min(limit)
    }

    fn cut(&self, limit: usize) -> String {
        let Self { id, description } = self;
        if description.len() <= limit {
            return format!("- {id}: {description}\n");
        }
        let kept = &description[..description.floor_char_boundary(limit - CUT_MARK.len())];
        format!("- {id}: {kept}{CUT_MARK}\n")
    }
}
