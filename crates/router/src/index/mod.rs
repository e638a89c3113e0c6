//! The search index of a catalog's skills. It is updated one skill at a time.

mod conversation;
mod lexical;
mod meaning;
mod profile;
mod rank;
mod ridge;
mod testing;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Catalog, Entry, Skill, Skills};

use crate::Triggers;
use lexical::Lexical;
pub(crate) use profile::Profile;
pub(crate) use rank::{CONFIDENT_SCORE, Request};

/// The index's entry for one version of a skill, shared by all the agents that see it.
struct Slot {
    skill: Arc<Skill>,
    viewers: usize,
    /// `None` until the encoder has read the skill.
    profile: Option<Profile>,
}

/// What one agent sees, by slot.
type View = Vec<Option<Entry>>;

#[derive(Default)]
pub(crate) struct Index {
    pub catalog: Arc<Catalog>,
    slots: Vec<Option<Slot>>,
    free: Vec<usize>,
    /// By id and hash.
    numbers: HashMap<(String, String), usize>,
    /// `None` is the default agent.
    views: HashMap<Option<String>, View>,
    lexical: Lexical,
    /// The slots with no profile.
    unread: BTreeSet<usize>,
    /// The default agent's, for examples that begin with a trigger.
    triggers: Triggers,
}

fn version(skill: &Skill) -> (String, String) {
    (skill.id.clone(), skill.hash.clone())
}

impl Index {
    pub fn follow(&mut self, catalog: Arc<Catalog>) {
        let before = std::mem::replace(&mut self.catalog, Arc::clone(&catalog));
        self.follow_view(None, &before.skills, &catalog.skills);
        self.triggers = self.triggers.updated(&before.skills, &catalog.skills);
        let none = Skills::new();
        for (agent, skills) in &catalog.agents {
            self.follow_view(Some(agent.clone()), before.agents.get(agent).unwrap_or(&none), skills);
        }
        for (agent, skills) in before.agents.iter().filter(|(agent, _)| !catalog.agents.contains_key(*agent))
        {
            self.follow_view(Some(agent.clone()), skills, &none);
        }
    }

    fn follow_view(&mut self, agent: Option<String>, before: &Skills, after: &Skills) {
        let mut view = self.views.remove(&agent).unwrap_or_default();
        for change in before.diff(after) {
            let (old, new) = match change {
                DiffItem::Add(_, new) => (None, Some(new)),
                DiffItem::Remove(_, old) => (Some(old), None),
                DiffItem::Update { old, new } => (Some(old.1), Some(new.1)),
            };
            // Taken before the old one is released, so that switching a skill off indexes nothing again.
            let taken = new.map(|entry| (self.take(&entry.skill), entry));
            if let Some(number) = old.and_then(|entry| self.release(&entry.skill)) {
                view[number] = None;
            }
            if let Some((number, entry)) = taken {
                view.resize(self.slots.len(), None);
                view[number] = Some(entry.clone());
            }
        }
        if !after.is_empty() {
            self.views.insert(agent, view);
        }
    }

    fn take(&mut self, skill: &Arc<Skill>) -> usize {
        let number = *self
            .numbers
            .entry(version(skill))
            .or_insert_with(|| self.free.pop().unwrap_or(self.slots.len()));
        if number == self.slots.len() {
            self.slots.push(None);
        }
        let slot = self.slots[number].get_or_insert_with(|| {
            self.lexical.insert(number, skill);
            self.unread.insert(number);
            Slot { skill: Arc::clone(skill), viewers: 0, profile: None }
        });
        slot.viewers += 1;
        number
    }

    fn release(&mut self, skill: &Skill) -> Option<usize> {
        let number = self.number(skill)?;
        self.slots[number].as_mut()?.viewers -= 1;
        if let Some(slot) = self.slots[number].take_if(|slot| slot.viewers == 0) {
            self.lexical.remove(number, &slot.skill);
            self.numbers.remove(&version(skill));
            self.unread.remove(&number);
            self.free.push(number);
        }
        Some(number)
    }

    /// The skills that the encoder has yet to read.
    pub fn unread(&self) -> impl ExactSizeIterator<Item = &Arc<Skill>> {
        self.unread
            .iter()
            .map(|number| &self.slots[*number].as_ref().expect("an unread slot is in use").skill)
    }

    /// Does nothing if the skill has changed since it was read.
    pub fn set_profile(&mut self, skill: &Skill, profile: Profile) {
        if let Some(number) = self.number(skill)
            && let Some(slot) = &mut self.slots[number]
        {
            slot.profile = Some(profile);
            self.unread.remove(&number);
        }
    }

    /// While many skills have no vectors yet, ranking by meaning would bury them, so only words are used.
    pub fn knows_meanings(&self) -> bool {
        self.unread.len() <= self.numbers.len().div_ceil(10) && self.unread.len() < self.numbers.len()
    }

    fn profile(&self, number: usize) -> Option<&Profile> {
        self.slots[number].as_ref()?.profile.as_ref()
    }

    fn number(&self, skill: &Skill) -> Option<usize> {
        self.numbers.get(&version(skill)).copied()
    }

    /// The skills that an agent sees, with their slots.
    fn view(&self, agent: &str) -> impl Iterator<Item = (usize, &Entry)> {
        let view = self.views.get(&self.catalog.agents.contains_key(agent).then(|| agent.to_owned()));
        view.into_iter().flatten().enumerate().filter_map(|(number, entry)| Some((number, entry.as_ref()?)))
    }
}
