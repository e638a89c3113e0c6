//! Enables and disables skills, and keeps the list of disabled ones right when a skill is renamed, deleted or created.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillwire_catalog::{Catalog, Entry, Skills, claimed_id};
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide, JournalSource};
use skillwire_registry::disabled::{self, Line};
use skillwire_registry::read_bounded;
use skillwire_state::DEFAULT_AGENT;

use crate::journal::Planned;
use crate::{AuthoringError, Journal, Result, owner_of};

/// What a change does to the list of disabled skills.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SwitchEdits {
    pub added: Vec<Line>,
    pub removed: Vec<Line>,
}

impl SwitchEdits {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// The edits that take these lines from how they are now to how they were on one side of the change.
    pub fn towards(&self, side: JournalSide, home: &Path) -> Result<Self> {
        let (wanted, unwanted) = match side {
            JournalSide::Before => (&self.removed, &self.added),
            JournalSide::After => (&self.added, &self.removed),
        };
        let now = disabled::read(home)?;
        Ok(Self {
            added: wanted.iter().filter(|line| !now.contains(line)).cloned().collect(),
            removed: unwanted.iter().filter(|line| now.contains(line)).cloned().collect(),
        })
    }
}

impl Journal {
    /// For a person at a terminal. It holds for every agent.
    pub fn switch(&self, entry: &Entry, enabled: bool, catalog: &Catalog) -> Result<Option<JournalEntry>> {
        let writer = self.lock()?;
        let planned = plan(&self.home, catalog, DEFAULT_AGENT, entry, enabled)?;
        writer.commit(planned, JournalSource::Cli.into(), catalog)
    }
}

/// Under a named agent, it reaches only that agent's own skill.
pub(crate) fn plan(
    home: &Path,
    catalog: &Catalog,
    agent: &str,
    entry: &Entry,
    enabled: bool,
) -> Result<Planned<'static>> {
    let id = &*entry.skill.id;
    let file = &*entry.skill.path;
    let agent = Some(agent).filter(|agent| *agent != DEFAULT_AGENT);
    let mut list = List::read(home, catalog)?;
    if !enabled {
        if !list.lines.iter().any(|line| line.id == id && line.agent.as_deref() == agent) {
            list.lines.insert(Line::new(agent, id, file));
        }
    } else if agent.is_some() {
        list.release(agent, id, file, |other| other == file);
        if list.is_off(agent, id, file) {
            return Err(AuthoringError::Refused(format!(
                "{id} is switched off for every agent. Run `skillwire skills enable {id}`"
            )));
        }
    } else {
        // With no shared skill of this id, it can only mean the agents' own.
        let is_shared = catalog.skills.contains_key(id);
        list.lines.retain(|line| !line.holds_for(None, id, file) && (is_shared || line.id != id));
    }
    let action = if enabled { JournalAction::Enable } else { JournalAction::Disable };
    let mut planned = Planned::new(JournalKind::Skill, action, id, file);
    planned.change.switches = list.edits();
    Ok(planned)
}

/// Switches on a new skill that another program has created under the id, or at the path, of an earlier one.
pub(crate) fn plan_fresh_start(
    home: &Path,
    catalog: &Catalog,
    id: &str,
    file: &Path,
) -> Result<Planned<'static>> {
    let mut list = List::read(home, catalog)?;
    list.release(owner_of(file, home, catalog).as_deref(), id, file, |other| other == file);
    let mut planned = Planned::new(JournalKind::Skill, JournalAction::Enable, id, file);
    planned.change.switches = list.edits();
    Ok(planned)
}

/// Adds to a change of files what it means for the list: a renamed skill stays as it was, a deleted one takes its
/// line along, and a new one starts switched on.
pub(crate) fn follow(planned: &mut Planned<'_>, home: &Path, catalog: &Catalog) -> Result<()> {
    let Planned { change, target, .. } = &*planned;
    let [existed, exists] = [JournalSide::Before, JournalSide::After].map(|side| change.exists(side));
    let is_due = match (existed, exists) {
        (true, true) => planned.earlier_id() != target || change.from != change.to,
        (false, false) => false,
        // An undo brings back the lines that its entry recorded.
        _ => !matches!(planned.action, JournalAction::Revert | JournalAction::Restore),
    };
    if planned.kind != JournalKind::Skill || !is_due {
        return Ok(());
    }
    let mut list = List::read(home, catalog)?;
    let owner = owner_of(&change.to, home, catalog);
    let owner = owner.as_deref();
    let was_off = existed && list.is_off(owner, planned.earlier_id(), &change.from);
    list.release(owner, planned.earlier_id(), &change.from, |file| change.covers(file));
    list.release(owner, target, &change.to, |file| change.covers(file));
    if was_off && exists {
        list.lines.insert(Line::new(owner, target, &change.to));
    }
    planned.change.switches = list.edits();
    Ok(())
}

/// The list of disabled skills while an edit of it is planned.
struct List<'a> {
    catalog: &'a Catalog,
    on_disk: BTreeSet<Line>,
    lines: BTreeSet<Line>,
}

impl<'a> List<'a> {
    /// A line whose skill was renamed in an editor gets the new id, which frees the old one.
    fn read(home: &Path, catalog: &'a Catalog) -> Result<Self> {
        let on_disk = disabled::read(home)?;
        let mut ids = HashMap::new();
        if !on_disk.is_empty() {
            let off = catalog.views().flat_map(Skills::values).filter(|entry| !entry.enabled);
            ids.extend(off.map(|entry| (&entry.skill.path, &entry.skill.id)));
        }
        let current = |line: &Line| {
            let id = line.file.as_ref().and_then(|file| ids.get(file)).copied().unwrap_or(&line.id);
            Line { id: id.clone(), ..line.clone() }
        };
        Ok(Self { catalog, lines: on_disk.iter().map(current).collect(), on_disk })
    }

    fn is_off(&self, owner: Option<&str>, id: &str, file: &Path) -> bool {
        self.lines.iter().any(|line| line.holds_for(owner, id, file))
    }

    /// Takes a skill off the list. A line that also holds for a file other than the skill's own stays for that one.
    fn release(&mut self, owner: Option<&str>, id: &str, file: &Path, is_own: impl Fn(&Path) -> bool) {
        let holding: Vec<Line> = self.lines.extract_if(.., |line| line.holds_for(owner, id, file)).collect();
        for line in holding {
            if line.agent.is_none() && self.has_namesake(&line.id, &is_own) {
                self.lines.insert(Line { file: line.file.filter(|listed| !is_own(listed)), ..line });
            }
        }
    }

    /// A shadowed file counts, because it may be about to be uncovered.
    fn has_namesake(&self, id: &str, is_own: impl Fn(&Path) -> bool) -> bool {
        let loaded = self.catalog.views().filter_map(|skills| skills.get(id)).map(|entry| &entry.skill.path);
        let shadowed = self.catalog.diagnostics.iter().filter(|(path, found)| {
            found.iter().any(|diagnostic| diagnostic.code == "shadowed")
                && read_bounded(path).is_ok_and(|bytes| claimed_id(path, &bytes) == id)
        });
        loaded.chain(shadowed.map(|(path, _)| path)).any(|path| !is_own(path))
    }

    fn edits(self) -> SwitchEdits {
        SwitchEdits {
            added: self.lines.difference(&self.on_disk).cloned().collect(),
            removed: self.on_disk.difference(&self.lines).cloned().collect(),
        }
    }
}
