//! The keys of a skill file, under every spelling.

use crate::document::Pair;
use crate::problem::Problem;

/// The most known keys in a skill, repeats included, and the most keys in frontmatter that needs repair.
pub(crate) const MAX_KEYS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    Name,
    Description,
    Instructions,
    Rules,
    OutputFormat,
    Model,
    Temperature,
    MaxTokens,
    Trigger,
    Triggers,
    WhenToUse,
    DisableModelInvocation,
    ArgumentHint,
    Tags,
    Examples,
    CounterExamples,
    Tools,
    AllowedTools,
    DisallowedTools,
    ToolPolicy,
    PolicyAllowed,
    Requires,
    RequiresTools,
    MaxToolRounds,
    Delegates,
    ContextStrategy,
    MemoryStrategy,
    Channel,
    Version,
}

/// A key's usual spelling comes first.
pub(crate) const SPELLINGS: &[(&str, Key)] = &[
    ("name", Key::Name),
    ("description", Key::Description),
    ("personality", Key::Instructions),
    ("prompt", Key::Instructions),
    ("instructions", Key::Instructions),
    ("rules", Key::Rules),
    ("output_format", Key::OutputFormat),
    ("model", Key::Model),
    ("temperature", Key::Temperature),
    ("max_tokens", Key::MaxTokens),
    ("trigger", Key::Trigger),
    ("triggers", Key::Triggers),
    ("when_to_use", Key::WhenToUse),
    ("disable-model-invocation", Key::DisableModelInvocation),
    ("argument-hint", Key::ArgumentHint),
    ("tags", Key::Tags),
    ("examples", Key::Examples),
    ("counter_examples", Key::CounterExamples),
    ("tools", Key::Tools),
    ("allowed-tools", Key::AllowedTools),
    ("allow-tools", Key::AllowedTools),
    ("tools-allowed", Key::AllowedTools),
    ("disallowed-tools", Key::DisallowedTools),
    ("disallow-tools", Key::DisallowedTools),
    ("denied-tools", Key::DisallowedTools),
    ("deny-tools", Key::DisallowedTools),
    ("blocked-tools", Key::DisallowedTools),
    ("forbidden-tools", Key::DisallowedTools),
    ("tool_policy.denied", Key::DisallowedTools),
    ("tool_policy", Key::ToolPolicy),
    ("tool_policy.allowed", Key::PolicyAllowed),
    ("requires", Key::Requires),
    ("requires.tools", Key::RequiresTools),
    ("max_tool_rounds", Key::MaxToolRounds),
    ("delegates", Key::Delegates),
    ("context_strategy", Key::ContextStrategy),
    ("memory_strategy", Key::MemoryStrategy),
    ("channel", Key::Channel),
    ("version", Key::Version),
];

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

/// Compares names whatever their letter case and separators.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// Keys of other hosts that are one letter away from one of ours, and mean something else.
const LOOKALIKES: &[&str] = &["channels", "descriptions", "mode", "models", "prompts", "versions"];

/// For a short word, which changing a letter turns into another: only a letter that is missing, doubled or swapped.
pub(crate) fn is_typo_of(name: &str, word: &str) -> bool {
    let written: String = letters(name).take(32).collect();
    written.chars().next() == word.chars().next()
        && written.chars().all(|letter| word.contains(letter))
        && (written.len() != word.len() || word.chars().all(|letter| written.contains(letter)))
        && strsim::osa_distance(&written, word) == 1
}

pub(crate) fn misspelt(pair: &Pair, meant: &str) -> Problem {
    Problem::warning("misspelt-key", format!("`{}` was read as `{meant}`", pair.name()))
        .at(pair.key.start)
        .fix(format!("Write `{meant}`."))
}

impl Key {
    pub fn of(name: &str) -> Option<Key> {
        SPELLINGS.iter().find(|(spelling, _)| same_name(name, spelling)).map(|(_, key)| *key)
    }

    /// The known key that an unknown name is one typo away from.
    pub fn near(name: &str) -> Option<Key> {
        if LOOKALIKES.iter().any(|other| same_name(name, other)) {
            return None;
        }
        let written: String = letters(name).take(32).collect();
        let is_near = |spelling: &str| {
            let known = || letters(spelling);
            // One slip leaves either end of the word intact, and this test is far cheaper than the distance.
            (known().take(2).eq(written.chars().take(2))
                || written.ends_with(&spelling[spelling.len() - 2..]))
                && strsim::osa_distance(&written, &known().collect::<String>()) == 1
        };
        let is_meant = |(spelling, _): &&(&str, Key)| match spelling.len() {
            0..=4 => false,
            5 | 6 => is_typo_of(name, spelling),
            _ => is_near(spelling),
        };
        SPELLINGS.iter().find(is_meant).map(|(_, key)| *key)
    }

    /// As `of`, but a misspelt limit counts too: to ignore it would hand out every tool.
    pub fn meant_by(name: &str) -> Option<Key> {
        Key::of(name).or_else(|| Key::near(name).filter(|key| key.is_unmistakable_policy()))
    }

    pub fn spelling(self) -> &'static str {
        SPELLINGS.iter().find(|(_, key)| *key == self).map_or("", |(spelling, _)| spelling)
    }

    /// If the key is repeated, all of its values apply, and not only the last.
    pub fn adds_up(self) -> bool {
        use Key::*;
        matches!(self, Instructions | Rules | Trigger | Triggers | Examples | CounterExamples | Delegates)
            || self.is_policy()
    }

    /// It limits what the skill may do, so it is never guessed at or dropped.
    pub fn is_policy(self) -> bool {
        matches!(self, Key::Tools | Key::Requires) || self.is_unmistakable_policy()
    }

    /// Whether it is a policy key whose name could not be a word of prose.
    pub fn is_unmistakable_policy(self) -> bool {
        use Key::*;
        matches!(
            self,
            AllowedTools
                | DisallowedTools
                | ToolPolicy
                | PolicyAllowed
                | RequiresTools
                | MaxToolRounds
                | DisableModelInvocation
        )
    }
}
