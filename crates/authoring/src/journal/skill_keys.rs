//! Keeps `skill_keys` in the configuration right when a skill is renamed, deleted or replaced.
//!
//! Keys belong to a place on disk. They move with their skill, and never pass to another that takes its place.
//! The journal holds no key, so an undo does not bring one back.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use skillwire_catalog::{edit_yaml, from_yaml};
use skillwire_common::HomeLayout;
use skillwire_common::keys::skills::{SECTION, located, place_of, written};
use skillwire_protocol::{JournalKind, JournalSide};
use skillwire_registry::install::Locked;
use skillwire_registry::write_atomically;

use super::{Change, Journal, Planned};
use crate::{AuthoringError, Result, decode, encoding, read};

/// What a change of files means for the keys.
#[derive(Default)]
pub(super) struct KeyEdits {
    /// Entries of the configuration, as they are written there.
    dropped: Vec<String>,
    /// Each with its new name.
    moved: Vec<(String, String)>,
}

/// The configuration's file, while it has skills' keys.
struct Config {
    path: PathBuf,
    bytes: Vec<u8>,
    text: String,
    keys: Map<String, Value>,
}

impl Config {
    fn read(home: &Path) -> Result<Option<Self>> {
        let path = home.join(HomeLayout::CONFIG);
        let bytes = read(&path)?.unwrap_or_default();
        let Some(text) = decode(&bytes).ok().filter(|text| text.contains(SECTION)) else { return Ok(None) };
        let keys = from_yaml(&path, &text).map_err(|_| {
            let cause = "config.yaml holds skills' keys, which must follow this change, and it does not load";
            AuthoringError::Refused(format!("{cause}. See `skillwire check`"))
        })?;
        Ok(Some(Self { path, bytes, text, keys }))
    }

    fn section(&self) -> Map<String, Value> {
        self.keys.get(SECTION).and_then(Value::as_object).cloned().unwrap_or_default()
    }
}

/// Whether the skill is the same on both sides: it was there, still is, and comes from where it came from.
pub(super) fn continues(change: &Change) -> bool {
    let origin = |locked: &Locked| (locked.source.clone(), locked.path.clone());
    let before = change.locks.iter().find_map(|edit| edit.before.as_ref()).map(origin);
    let after = change.locks.iter().find_map(|edit| edit.after.as_ref()).map(origin);
    // What `skills.lock` lists may be missing from the disk, until it is restored.
    let existed = change.exists(JournalSide::Before) || before.is_some();
    existed && change.exists(JournalSide::After) && before == after
}

impl KeyEdits {
    /// Also says in the entry's note which keys go.
    pub fn plan(planned: &mut Planned<'_>, home: &Path) -> Result<Self> {
        let change = &planned.change;
        let (from, to) = (place_of(&change.from), place_of(&change.to));
        // A rename takes the skill out of `skills.lock`, and its undo puts it back.
        let is_rename = planned.earlier_id() != planned.target
            && change.exists(JournalSide::Before)
            && change.exists(JournalSide::After);
        let continues = is_rename || continues(change);
        let mut edits = Self::default();
        if planned.kind != JournalKind::Skill || change.places.is_empty() || (continues && from == to) {
            return Ok(edits);
        }
        let mut names = Vec::new();
        for (entry, keys) in Config::read(home)?.iter().flat_map(Config::section) {
            let place = located(home, &entry);
            if place != from && place != to && !change.covers(&place) {
                continue;
            }
            match place.strip_prefix(from) {
                Ok(inside) if continues => {
                    let moved: PathBuf = to.components().chain(inside.components()).collect();
                    edits.moved.push((entry, written(home, &moved)));
                }
                _ => {
                    names.extend(keys.as_object().into_iter().flat_map(Map::keys).cloned());
                    edits.dropped.push(entry);
                }
            }
        }
        if !names.is_empty() {
            let note =
                format!("These keys were removed, and no undo brings them back: {}.", names.join(", "));
            planned.note = Some(note);
        }
        Ok(edits)
    }

    /// Before the files are written, so that a newcomer never has them.
    pub fn drop_keys(&self, journal: &Journal) -> Result<()> {
        if self.dropped.is_empty() {
            return Ok(());
        }
        journal.edit_keys(|entry| (!self.dropped.contains(&entry)).then_some(entry))
    }

    /// Once the files are in their new place.
    pub fn move_keys(&self, journal: &Journal) -> Result<()> {
        if self.moved.is_empty() {
            return Ok(());
        }
        journal.edit_keys(|entry| {
            Some(self.moved.iter().find(|(from, _)| *from == entry).map_or(entry, |(_, to)| to.clone()))
        })
    }
}

impl Journal {
    /// `renamed` gives each entry's new name, or none to drop it.
    fn edit_keys(&self, renamed: impl Fn(String) -> Option<String>) -> Result<()> {
        let Some(mut config) = Config::read(&self.home)? else { return Ok(()) };
        let section: Map<_, _> =
            config.section().into_iter().filter_map(|(entry, keys)| Some((renamed(entry)?, keys))).collect();
        if section.is_empty() {
            config.keys.shift_remove(SECTION);
        } else {
            config.keys.insert(SECTION.into(), section.into());
        }
        let text = edit_yaml(&config.text, &config.keys.into())?;
        write_atomically(&config.path, &encoding::like(&config.bytes, &text))
            .map_err(AuthoringError::at(&config.path))?;
        self.on_keys_edited.get().into_iter().for_each(|tell| tell());
        Ok(())
    }
}
