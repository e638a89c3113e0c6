//! The keys that people have given to single skills, and which of them a step's commands get.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use skillwire_catalog::Entry;
use skillwire_common::keys::skills::place_of;

/// Values by the names of their variables.
type Keys = BTreeMap<String, String>;

/// Every skill's keys, by its place on disk. All toolsets share them, so a change reaches runs in progress.
#[derive(Clone, Default)]
pub struct SkillKeys(Arc<RwLock<HashMap<PathBuf, Keys>>>);

impl SkillKeys {
    pub fn replace(&self, all: HashMap<PathBuf, Keys>) {
        *self.0.write() = all;
    }

    /// Of the skill in this file.
    pub fn names(&self, file: &Path) -> Vec<String> {
        self.of(file).into_keys().collect()
    }

    fn of(&self, file: &Path) -> Keys {
        self.0.read().get(place_of(file)).cloned().unwrap_or_default()
    }
}

/// A step's claim to the keys of the skill that drives it.
#[derive(Clone, Default)]
pub(crate) struct StepKeys {
    all: SkillKeys,
    /// The skill that the model was last told to follow.
    skill: Option<Arc<skillwire_catalog::Skill>>,
    /// Why its commands do not get that skill's keys.
    withheld: Option<&'static str>,
}

impl StepKeys {
    pub fn new(all: &SkillKeys, skill: Option<&Entry>) -> Self {
        Self {
            all: all.clone(),
            skill: skill.map(|entry| Arc::clone(&entry.skill)),
            withheld: skill.filter(|entry| entry.stands_in).map(|_| "this is not its saved text"),
        }
    }

    /// Two skills' instructions now steer the same commands, so those get the keys of neither.
    pub fn activate(&mut self, entry: &Entry) {
        if self.skill.as_ref().is_none_or(|own| own.path != entry.skill.path) {
            self.skill = Some(Arc::clone(&entry.skill));
            self.withheld = Some("it joined a step that another began");
        }
    }

    /// As they are at this moment.
    pub fn variables(&self) -> Keys {
        let own = self.skill.as_ref().filter(|_| self.withheld.is_none());
        own.map(|skill| self.all.of(&skill.path)).unwrap_or_default()
    }

    /// For the description of a tool that runs code.
    pub fn note(&self) -> Option<String> {
        let skill = self.skill.as_ref()?;
        let names = Some(self.all.names(&skill.path).join(", $")).filter(|names| !names.is_empty())?;
        Some(match self.withheld {
            None => format!("Keys are set in ${names}."),
            Some(cause) => {
                format!("{0} has no keys here, since {cause}. The user can start it with /{0}.", skill.id)
            }
        })
    }
}

impl std::fmt::Debug for StepKeys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.variables().keys()).finish()
    }
}
