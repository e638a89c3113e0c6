//! Matches a message against built-in commands, user commands and explicit triggers, with no model call.

mod builtin;
mod pattern;

use std::cmp::Reverse;
use std::ops::Bound;
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use imbl::{OrdMap, OrdSet};
use skillwire_catalog::{Catalog, Command, Entry, Skill, Skills, slug};

pub use builtin::{Builtin, builtin_commands};
use pattern::{Folded, Match, Pattern};

/// Whether a skill can run now.
pub type Usable<'a> = &'a (dyn Fn(&Entry) -> bool + Sync);

#[derive(Debug, Clone, PartialEq)]
pub enum Explicit {
    Builtin(Builtin),
    Command {
        command: Arc<Command>,
        arguments: String,
    },
    Skill {
        id: String,
        trigger: String,
        arguments: String,
        captures: Vec<(String, String)>,
        expects_arguments: bool,
    },
    Pipeline {
        id: String,
        trigger: String,
        arguments: String,
    },
}

/// The triggers of one agent's skills. A copy is free.
#[derive(Clone, Default)]
pub struct Triggers {
    /// By opening text, so that a message meets only the patterns that could match it; then by skill and
    /// place in its file.
    patterns: OrdMap<String, OrdMap<(String, usize), Arc<Pattern>>>,
    /// Whether the skill is bundled, and its id.
    fallbacks: OrdSet<(bool, String)>,
    ambient: OrdSet<String>,
}

/// Of several matches the greatest wins. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence<'a> {
    usable: bool,
    priority: i64,
    literal_length: usize,
    users_own: bool,
    /// A pattern that someone wrote, and not merely a skill's id.
    declared: bool,
    id: Reverse<&'a str>,
}

impl Triggers {
    pub fn updated(&self, before: &Skills, after: &Skills) -> Triggers {
        let mut next = self.clone();
        for change in before.diff(after) {
            match change {
                DiffItem::Add(id, entry) => next.add(id, entry),
                DiffItem::Remove(id, entry) => next.remove(id, entry),
                DiffItem::Update { old, new } => {
                    next.remove(old.0, old.1);
                    next.add(new.0, new.1);
                }
            }
        }
        next
    }

    fn add(&mut self, id: &str, entry: &Entry) {
        for (place, trigger) in entry.skill.triggers.iter().enumerate() {
            let pattern = Pattern::new(&trigger.pattern, trigger.exact);
            let group = self.patterns.entry(pattern.prefix().to_owned()).or_default();
            group.insert((id.to_owned(), place), Arc::new(pattern));
        }
        if entry.skill.fallback {
            self.fallbacks.insert((entry.bundled, id.to_owned()));
        }
        if entry.skill.ambient {
            self.ambient.insert(id.to_owned());
        }
    }

    fn remove(&mut self, id: &str, entry: &Entry) {
        for (place, trigger) in entry.skill.triggers.iter().enumerate() {
            let pattern = Pattern::new(&trigger.pattern, trigger.exact);
            if let Some(group) = self.patterns.get_mut(pattern.prefix()) {
                group.remove(&(id.to_owned(), place));
                if group.is_empty() {
                    self.patterns.remove(pattern.prefix());
                }
            }
        }
        self.fallbacks.remove(&(entry.bundled, id.to_owned()));
        self.ambient.remove(id);
    }

    /// Tries built-in commands, then user commands, then the triggers of skills and pipelines. When nothing
    /// usable matches it gives a disabled or unavailable skill, so that the caller can say why it cannot run.
    pub fn resolve(
        &self,
        catalog: &Catalog,
        skills: &Skills,
        usable: Usable,
        message: &str,
    ) -> Option<Explicit> {
        let message = Folded::new(message);
        if let Some((name, arguments)) = message.command() {
            if let Some(builtin) = Builtin::parse(name, arguments) {
                return Some(Explicit::Builtin(builtin));
            }
            if let Some(command) = catalog.commands.get(name) {
                return Some(Explicit::Command { command: Arc::clone(command), arguments: arguments.into() });
            }
        }
        let mut matches = self.skill_matches(skills, usable, &message);
        matches.extend(catalog.pipelines.iter().filter_map(|(id, entry)| {
            let trigger =
                entry.pipeline.file.trigger.as_ref().filter(|trigger| !trigger.trim().is_empty())?;
            let pattern = Pattern::new(trigger, false);
            let arguments = pattern.matches(&message)?.arguments;
            let literal_length = pattern.literal_length();
            Some((
                Precedence {
                    usable: true,
                    priority: 0,
                    literal_length,
                    users_own: true,
                    declared: true,
                    id: Reverse(id),
                },
                Explicit::Pipeline { id: id.clone(), trigger: trigger.clone(), arguments },
            ))
        }));
        best(matches).map(|(_, explicit)| explicit)
    }

    fn skill_matches<'a>(
        &self,
        skills: &'a Skills,
        usable: Usable,
        message: &Folded,
    ) -> Vec<(Precedence<'a>, Explicit)> {
        let matched = |(id, entry): (&'a String, &'a Entry), pattern: &Pattern, place: Option<usize>| {
            let Match { arguments, captures } = pattern.matches(message)?;
            let declared = place.and_then(|place| entry.skill.triggers.get(place));
            let precedence = Precedence {
                usable: entry.enabled && usable(entry),
                priority: declared.map_or(0, |trigger| trigger.priority),
                literal_length: pattern.literal_length(),
                users_own: !entry.bundled,
                declared: declared.is_some(),
                id: Reverse(id),
            };
            let trigger = declared.map_or_else(|| format!("/{id}"), |trigger| trigger.pattern.clone());
            let expects_arguments = pattern.has_wildcard()
                || entry.skill.argument_hint.is_some()
                || entry.skill.instructions.contains("$ARGUMENTS");
            Some((
                precedence,
                Explicit::Skill { id: id.clone(), trigger, arguments, captures, expects_arguments },
            ))
        };
        let by_id = message.command().and_then(|(name, _)| {
            // Telegram allows no hyphen in a command.
            let skill = skills
                .get_key_value(name)
                .or_else(|| skills.get_key_value(&name.replace('_', "-")))
                .or_else(|| name.contains(['+', '#']).then(|| skills.get_key_value(&slug(name)))?)?;
            matched(skill, &Pattern::new(&format!("/{name}"), false), None)
        });
        self.opening(&message.text)
            .filter_map(|((id, place), pattern)| matched(skills.get_key_value(id)?, pattern, Some(*place)))
            .chain(by_id)
            .collect()
    }

    /// The patterns whose opening text starts `text`.
    fn opening<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (&'a (String, usize), &'a Arc<Pattern>)> {
        let mut limit = Bound::Included(text);
        let groups = std::iter::from_fn(move || {
            loop {
                let (prefix, group) = self.patterns.range::<_, str>((Bound::Unbounded, limit)).next_back()?;
                if text.starts_with(prefix.as_str()) {
                    limit = Bound::Excluded(prefix.as_str());
                    return Some(group);
                }
                // No key between their common start and this one can start `text`.
                let common = text.chars().zip(prefix.chars()).take_while(|(a, b)| a == b);
                limit = Bound::Included(&text[..common.map(|(letter, _)| letter.len_utf8()).sum::<usize>()]);
            }
        });
        groups.flatten()
    }

    /// The skills whose pattern is a bare `*`, a user's own before the bundled one.
    pub fn fallbacks(&self) -> impl Iterator<Item = &str> {
        self.fallbacks.iter().map(|(_, id)| id.as_str())
    }

    pub fn ambient(&self) -> impl Iterator<Item = &str> {
        self.ambient.iter().map(String::as_str)
    }

    /// The ids of the skills that this one's file names, under `delegates` or, where that counts, by a trigger in its text.
    /// A mention may be advice for the user, so it never opens a skill that only the user may start.
    pub fn hand_offs(&self, skills: &Skills, skill: &Skill) -> Vec<String> {
        let listed = skill.delegates.iter().map(|name| match name.trim() {
            trigger if trigger.starts_with(['/', '!']) => trigger.to_owned(),
            name => format!("/{}", name.split_whitespace().collect::<Vec<_>>().join("-")),
        });
        let texts = std::iter::once(&*skill.instructions).chain(skill.rules.iter().map(String::as_str));
        let mentioned =
            texts.filter(|_| !skill.only_listed_delegates).flat_map(commands_in).map(str::to_owned);
        let mut ids = Vec::new();
        for (command, is_listed) in listed.map(|name| (name, true)).chain(mentioned.map(|name| (name, false)))
        {
            let matches = self.skill_matches(skills, &|_| true, &Folded::new(&command));
            // A catch-all pattern matches any word, but the file did not name its skill.
            let named = matches.into_iter().filter(|(_, explicit)| {
                matches!(explicit, Explicit::Skill { trigger, arguments, .. }
                    if trigger.starts_with(['/', '!']) && arguments.is_empty())
            });
            if let Some((Precedence { id: Reverse(id), .. }, _)) = best(named.collect())
                && id != skill.id
                && (is_listed || skills.get(id).is_some_and(|entry| !entry.skill.user_only))
                && !ids.iter().any(|known| known == id)
            {
                ids.push(id.to_owned());
            }
        }
        ids
    }
}

fn best(matches: Vec<(Precedence, Explicit)>) -> Option<(Precedence, Explicit)> {
    matches.into_iter().max_by(|a, b| a.0.cmp(&b.0))
}

/// The words of the form `/name` or `!name`. Paths, links and closing tags are left out.
fn commands_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || "`'\"“”‘’*()[],;".contains(letter))
        .map(|word| word.trim_end_matches(['.', ':', '?', '!']))
        .filter(|word| {
            word.strip_prefix(['/', '!']).is_some_and(|name| !name.is_empty() && !name.contains('/'))
        })
}
