//! Which skills are switched off: a file in the home with one skill a line. The skills' own files stay untouched.
//!
//! A line has an id, which holds for every agent, or `AGENT/ID`, which holds only for that agent's own skill. After
//! a tab comes the skill's file, so that the skill stays off when an editor changes its name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillwire_catalog::decode;
use skillwire_common::HomeLayout;

use crate::files::{lock_home, read_if_present};
use crate::{RegistryError, write_atomically};

/// One line of the list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Line {
    pub agent: Option<String>,
    pub id: String,
    pub file: Option<PathBuf>,
}

impl Line {
    pub fn new(agent: Option<&str>, id: &str, file: &Path) -> Self {
        let fits_on_a_line = file.to_str().is_some_and(|text| !text.contains(char::is_control));
        Self {
            agent: agent.map(String::from),
            id: id.to_owned(),
            file: fits_on_a_line.then(|| file.to_owned()),
        }
    }

    /// Whether this line disables the skill. `owner` is the agent whose own skill it is.
    pub fn holds_for(&self, owner: Option<&str>, id: &str, file: &Path) -> bool {
        let is_for_owner = self.agent.is_none() || self.agent.as_deref() == owner;
        (self.id == id && is_for_owner) || self.file.as_deref() == Some(file)
    }

    fn parse(text: &str) -> Self {
        let (name, file) = text.split_once('\t').map_or((text, None), |(name, file)| (name, Some(file)));
        let (agent, id) = name.rsplit_once('/').map_or((None, name), |(agent, id)| (Some(agent), id));
        Self { agent: agent.map(String::from), id: id.to_owned(), file: file.map(PathBuf::from) }
    }

    fn written(&self) -> String {
        let agent = self.agent.as_ref().map(|agent| format!("{agent}/")).unwrap_or_default();
        let file = self.file.as_ref().map(|file| format!("\t{}", file.display())).unwrap_or_default();
        format!("{agent}{}{file}\n", self.id)
    }
}

fn parse(text: &str) -> BTreeSet<Line> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Line::parse).collect()
}

pub fn read(home: &Path) -> Result<BTreeSet<Line>, RegistryError> {
    let path = home.join(HomeLayout::DISABLED_SKILLS);
    let bytes = read_if_present(&path)?.unwrap_or_default();
    Ok(parse(&decode(&bytes).map_err(io::Error::other).map_err(RegistryError::reading(&path))?))
}

/// Leaves the file alone if that changes nothing.
pub fn edit(home: &Path, added: &[Line], removed: &[Line]) -> Result<(), RegistryError> {
    if added.is_empty() && removed.is_empty() {
        return Ok(());
    }
    let _lock = lock_home(home)?;
    let before = read(home)?;
    let after: BTreeSet<Line> =
        before.iter().filter(|line| !removed.contains(line)).chain(added).cloned().collect();
    if after == before {
        return Ok(());
    }
    let path = home.join(HomeLayout::DISABLED_SKILLS);
    let text: String = after.iter().map(Line::written).collect();
    write_atomically(&path, text.as_bytes()).map_err(RegistryError::writing(&path))
}

/// The list, arranged so that looking a skill up does not go through every line.
#[derive(Default)]
pub(crate) struct Lookup {
    by_id: HashMap<String, Vec<Line>>,
    files: HashSet<PathBuf>,
}

impl Lookup {
    pub fn of(text: &str) -> Self {
        let mut lookup = Self::default();
        for line in parse(text) {
            lookup.files.extend(line.file.clone());
            lookup.by_id.entry(line.id.clone()).or_default().push(line);
        }
        lookup
    }

    pub fn is_off(&self, owner: Option<&str>, id: &str, file: &Path) -> bool {
        self.files.contains(file)
            || self.by_id.get(id).into_iter().flatten().any(|line| line.holds_for(owner, id, file))
    }
}
