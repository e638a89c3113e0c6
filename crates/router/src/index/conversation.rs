//! Keeps a follow-up with the skill that it follows, and lets a new subject go elsewhere.

use crate::Turn;
use crate::words::is_spaceless;

/// Wording that points back at the last request.
const REPEATS: [&str; 27] = [
    "same",
    "again",
    "instead",
    "as well",
    "what about",
    "how about",
    "one more",
    "another one",
    "likewise",
    "continue",
    "go on",
    "keep going",
    "redo",
    "mismo",
    "otra vez",
    "même",
    "encore",
    "gleiche",
    "dasselbe",
    "nochmal",
    "同样",
    "同樣",
    "继续",
    "再来",
    "同じ",
    "同様",
    "もう一度",
];
/// Wording that often does.
const REFERS: [&str; 12] =
    ["it", "that", "those", "these", "them", "now", "also", "too", "then", "more", "yes", "ok"];
/// A message of so few words seldom stands by itself.
const FEW_WORDS: usize = 3;
/// The factor by which the last skill's advantage shrinks with each later turn that no skill handled.
const FADING: f32 = 0.8;

/// How clearly a message is a follow-up.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FollowUp {
    Plainly,
    Perhaps,
    NoSign,
}

impl FollowUp {
    pub fn of(message: &str) -> Self {
        let lower = message.to_lowercase();
        let words: Vec<&str> =
            lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let spaced = format!(" {} ", words.join(" "));
        let says = |cue: &&str| {
            if cue.starts_with(is_spaceless) {
                spaced.contains(cue)
            } else {
                spaced.contains(&format!(" {cue} "))
            }
        };
        if REPEATS.iter().any(says) {
            Self::Plainly
        } else if REFERS.iter().any(says) || words.first() == Some(&"and") || words.len() <= FEW_WORDS {
            Self::Perhaps
        } else {
            Self::NoSign
        }
    }

    /// The score that another skill must beat to take the message from the last one.
    fn hold(self) -> f32 {
        match self {
            Self::Plainly => 0.7,
            Self::Perhaps => 0.42,
            Self::NoSign => 0.28,
        }
    }
}

/// The skills of the latest turn that had any, each with the least score that it gets now.
pub(super) fn holds<'a>(
    message: &str,
    recent: &'a [Turn],
    admits: impl Fn(&str) -> bool,
) -> Vec<(&'a str, f32)> {
    let mut hold = FollowUp::of(message).hold();
    for turn in recent.iter().rev() {
        let skills = turn.skills.iter().filter(|id| admits(id));
        let held: Vec<_> = skills.map(|id| (id.as_str(), hold)).collect();
        if !held.is_empty() {
            return held;
        }
        hold *= FADING;
    }
    Vec::new()
}
