//! The searchable form of a catalog. It follows changes one skill at a time.

mod lexical;
mod rank;

use std::collections::HashMap;
use std::sync::Arc;

use imbl::ordmap::DiffItem;
use skillwire_catalog::{Catalog, Entry, Skill, Skills};

use lexical::Lexical;

/// A version of a skill's text has one slot, however many agents see it.
struct Slot {
    skill: Arc<Skill>,
    viewers: usize,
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
}

pub(crate) fn skills_of<'a>(catalog: &'a Catalog, agent: &str) -> &'a Skills {
    catalog.agents.get(agent).unwrap_or(&catalog.skills)
}

fn version(skill: &Skill) -> (String, String) {
    (skill.id.clone(), skill.hash.clone())
}

impl Index {
    pub fn follow(&mut self, catalog: Arc<Catalog>) {
        let before = std::mem::replace(&mut self.catalog, Arc::clone(&catalog));
        self.follow_view(None, &before.skills, &catalog.skills);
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
            Slot { skill: Arc::clone(skill), viewers: 0 }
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
            self.free.push(number);
        }
        Some(number)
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
