//! Which skills are switched off: a file in the home with one id a line. The skills' own files stay untouched.
//!
//! An id holds for every agent, and `AGENT/ID` only for that agent's own skill.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use skillwire_catalog::decode;

use crate::files::{lock_home, read_if_present};
use crate::{RegistryError, write_atomically};

pub(crate) const FILE: &str = "disabled-skills.txt";

pub(crate) fn parse(text: &str) -> BTreeSet<String> {
    text.lines().map(str::trim).filter(|id| !id.is_empty()).map(String::from).collect()
}

/// What [`set_enabled`] takes in place of an id, to leave other agents' skills of that id alone.
pub fn own_id(agent: &str, id: &str) -> String {
    format!("{agent}/{id}")
}

/// Switches a skill on or off, and gives the path of the file that records it.
pub fn set_enabled(home: &Path, id: &str, enabled: bool) -> Result<PathBuf, RegistryError> {
    let path = home.join(FILE);
    let _lock = lock_home(home)?;
    let bytes = read_if_present(&path)?.unwrap_or_default();
    let text = decode(&bytes).map_err(io::Error::other).map_err(RegistryError::reading(&path))?;
    let mut ids = parse(&text);
    let changed = if enabled { ids.remove(id) } else { ids.insert(id.to_owned()) };
    if changed {
        let lines: String = ids.into_iter().map(|id| id + "\n").collect();
        write_atomically(&path, lines.as_bytes()).map_err(RegistryError::writing(&path))?;
    }
    Ok(path)
}
