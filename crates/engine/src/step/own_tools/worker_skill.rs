//! A worker's skill: the one that its task names, else by tags, else its role's, else none.

use std::collections::HashSet;

use skillwire_catalog::{Entry, slug};
use skillwire_protocol::PickedBy;
use skillwire_router::words::{Term, distinct_words};

use skillwire_state::StateSnapshot;

/// The bundled skills that stand in for roles.
const BUILT_IN_ROLES: [(&str, &str); 4] =
    [("coding", "coder"), ("research", "researcher"), ("planning", "planner"), ("summary", "summarizer")];
const MOST_WORDS_IN_A_NAME: usize = 4;

pub fn pick(
    snapshot: &StateSnapshot,
    agent: &str,
    task: &str,
    role: Option<&str>,
) -> (Option<String>, PickedBy) {
    // A model wrote the task, so it reaches only the skills that a model may choose.
    let may_choose = |entry: &&Entry| entry.skill.auto && !entry.skill.ambient && snapshot.usable(entry);
    let named = |name: &str| snapshot.library.find(agent, name).filter(may_choose);
    let by_tags = || {
        let words: HashSet<Term> = distinct_words(task).into_iter().map(|(_, term)| term).collect();
        let scored =
            snapshot.library.skills(agent).values().map(|entry| (matching_tags(entry, &words), entry));
        let scored = scored.filter(|(count, entry)| *count > 0 && may_choose(entry));
        scored.min_by_key(|(count, entry)| (std::cmp::Reverse(*count), entry.bundled)).map(|(_, entry)| entry)
    };
    let by_role = || {
        let role = slug(role?);
        let configured = snapshot.settings().workers.roles.iter().find(|(name, _)| slug(name) == role);
        let built_in =
            BUILT_IN_ROLES.iter().find(|(name, _)| *name == role).map_or(&*role, |(_, skill)| skill);
        match configured {
            Some((_, skill)) => snapshot.runnable(agent, skill).ok(),
            None => named(&format!("{role}-agent")).or_else(|| named(built_in)),
        }
    };
    let picked = (mentions(task).iter().find_map(|name| named(name)).map(|entry| (entry, PickedBy::Mention)))
        .or_else(|| Some((by_tags()?, PickedBy::Tags)))
        .or_else(|| Some((by_role()?, PickedBy::Role)));
    picked.map_or((None, PickedBy::None), |(entry, by)| (Some(entry.skill.id.clone()), by))
}

/// What could be a skill's name after each "use", longest first. "Do not use NAME" names none.
fn mentions(task: &str) -> Vec<String> {
    let bare = |word: &str| word.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
    let words: Vec<String> = task.split_whitespace().map(bare).collect();
    let is_negation = |word: &String| matches!(word.as_str(), "not" | "never" | "don't" | "don’t" | "dont");
    let mut names = Vec::new();
    for (at, _) in words.iter().enumerate().filter(|(_, word)| *word == "use") {
        if words[..at].last().is_some_and(is_negation) {
            continue;
        }
        let after = words[at + 1..].iter().skip_while(|word| matches!(word.as_str(), "the" | "skill"));
        let after: Vec<&str> = after.take(MOST_WORDS_IN_A_NAME).map(String::as_str).collect();
        names.extend((1..=after.len()).rev().map(|count| after[..count].join("-")));
    }
    names
}

/// A tag of several words needs them all.
fn matching_tags(entry: &Entry, words: &HashSet<Term>) -> usize {
    let matches = |tag: &&String| {
        let parts = distinct_words(tag);
        !parts.is_empty() && parts.iter().all(|(_, term)| words.contains(term))
    };
    entry.skill.tags.iter().filter(matches).count()
}
