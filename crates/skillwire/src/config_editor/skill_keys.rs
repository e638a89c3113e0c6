//! Giving a skill a key, and taking it away.

use std::path::Path;

use serde_json::{Map, Value};
use skillwire_common::keys::skills::{SECTION, located, place_of, written};

use super::{ConfigEditor, Outcome, into_keys, refused};

impl ConfigEditor {
    /// With no value, it removes the key. `file` is the skill's.
    pub(super) fn edit_skill_key(&self, file: &Path, name: &str, value: Option<&str>) -> Outcome<()> {
        value.iter().try_for_each(|value| skillwire_app::skill_keys::check(name, value)).map_err(refused)?;
        let home = self.app.environment().home;
        let place = place_of(file);
        self.edit(|_, mut config| {
            let mut section = into_keys(config.get(SECTION).cloned().unwrap_or_default());
            // A file that was written by hand may spell the place in its own way, and more than once.
            let entries: Vec<String> =
                section.keys().filter(|entry| located(&home, entry) == place).cloned().collect();
            let own = value.map(|_| entries.last().cloned().unwrap_or_else(|| written(&home, place)));
            for entry in entries.iter().filter(|entry| Some(*entry) != own.as_ref()) {
                section[entry].as_object_mut().map(|keys| keys.shift_remove(name));
            }
            if let Some((entry, value)) = own.zip(value) {
                let keys = section.entry(entry).or_insert_with(|| Map::new().into());
                keys.as_object_mut().map(|keys| keys.insert(name.into(), value.into()));
            }
            section.retain(|_, keys| *keys != Value::Object(Map::new()));
            if section.is_empty() {
                config.shift_remove(SECTION);
            } else {
                config.insert(SECTION.into(), section.into());
            }
            Ok(config)
        })
    }
}
