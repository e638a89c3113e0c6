//! What a change does on disk, as it is planned and as it is stored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillwire_catalog::MAX_FILE_BYTES;
use skillwire_common::HomeLayout;
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSide};
use skillwire_registry::install::Locked;
use skillwire_registry::real_path;
use skillwire_store::{JournalRecord, JournalWrite};

use super::tree::join;
use super::{Author, Blobs, Tree};
use crate::dependents::Relink;
use crate::switches::SwitchEdits;
use crate::{AuthoringError, Result};

#[derive(Serialize, Deserialize)]
pub struct Change {
    /// In the order in which they are written.
    pub places: Vec<Place>,
    /// The skill's or pipeline's own file, before and after.
    pub from: PathBuf,
    pub to: PathBuf,
    pub locks: Vec<LockEdit>,
    #[serde(default, skip_serializing_if = "SwitchEdits::is_empty")]
    pub switches: SwitchEdits,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relinks: Vec<Relink>,
}

#[derive(Serialize, Deserialize)]
pub struct Place {
    pub path: PathBuf,
    pub before: Tree,
    pub after: Tree,
}

/// One entry of `skills.lock`.
#[derive(Serialize, Deserialize)]
pub struct LockEdit {
    pub id: String,
    pub before: Option<Locked>,
    pub after: Option<Locked>,
}

/// A change that has been validated, and neither journalled nor made.
pub struct Planned<'a> {
    pub kind: JournalKind,
    pub action: JournalAction,
    pub target: String,
    pub renamed_from: Option<String>,
    pub reverts: Option<u64>,
    pub note: Option<String>,
    pub change: Change,
    pub blobs: Blobs,
    /// Applies the change in its own way, in place of writing each place in turn.
    pub apply: Option<Box<dyn FnOnce() -> Result<()> + 'a>>,
}

impl Place {
    /// From what is there now.
    pub fn replacing(path: PathBuf, after: Tree, blobs: &mut Blobs) -> Result<Self> {
        Ok(Self { before: Tree::read(&path, blobs)?, after, path })
    }

    pub fn side(&self, side: JournalSide) -> &Tree {
        match side {
            JournalSide::Before => &self.before,
            JournalSide::After => &self.after,
        }
    }

    pub(super) fn check_unchanged(&self) -> Result<()> {
        let is_same = Tree::read(&self.path, &mut Blobs::new())?.is_same(&self.before);
        if is_same { Ok(()) } else { Err(AuthoringError::Changed(self.path.clone())) }
    }
}

impl Change {
    pub fn file(&self, side: JournalSide) -> &Path {
        match side {
            JournalSide::Before => &self.from,
            JournalSide::After => &self.to,
        }
    }

    /// The hash of its own file.
    pub fn hash(&self, side: JournalSide) -> Option<&str> {
        self.places.iter().find_map(|place| {
            place.side(side).hash(self.file(side).strip_prefix(&place.path).ok()?.to_str()?)
        })
    }

    /// What the registry must read again.
    pub fn paths(&self, home: &Path) -> Vec<PathBuf> {
        let disabled = home.join(HomeLayout::DISABLED_SKILLS);
        self.places
            .iter()
            .map(|place| &place.path)
            .chain([&self.from, &self.to, &disabled])
            .cloned()
            .chain(self.relinks.iter().map(|relink| relink.link.file(home)))
            .collect()
    }

    /// Whether anything is there on this side of the change.
    pub fn exists(&self, side: JournalSide) -> bool {
        self.places.iter().any(|place| !place.side(side).is_absent())
    }

    /// Whether the change writes, replaces or removes this file.
    pub fn covers(&self, file: &Path) -> bool {
        self.places.iter().any(|place| file.starts_with(&place.path))
    }
}

impl Planned<'_> {
    /// With no places yet.
    pub fn new(kind: JournalKind, action: JournalAction, target: &str, file: &Path) -> Self {
        Self {
            kind,
            action,
            target: target.to_owned(),
            renamed_from: None,
            reverts: None,
            note: None,
            change: Change {
                places: Vec::new(),
                from: file.to_owned(),
                to: file.to_owned(),
                locks: Vec::new(),
                switches: SwitchEdits::default(),
                relinks: Vec::new(),
            },
            blobs: Blobs::new(),
            apply: None,
        }
    }

    /// Creates or replaces one file, through any link.
    pub fn write(kind: JournalKind, target: &str, path: &Path, bytes: Vec<u8>) -> Result<Self> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(AuthoringError::TooLarge);
        }
        let path = real_path(path);
        let action = if path.exists() { JournalAction::Update } else { JournalAction::Create };
        let mut planned = Self::new(kind, action, target, &path);
        // A folder that is made for the skill is part of the change, so that a revert takes it away.
        let (top, name) = match (path.parent(), path.file_name().and_then(|name| name.to_str())) {
            (Some(folder), Some(name @ "SKILL.md")) if !folder.exists() => (folder, name),
            _ => (&*path, ""),
        };
        let after = Tree::of(std::iter::once((name, &bytes[..], false)), &mut planned.blobs);
        planned.replace(top, after)?;
        Ok(planned)
    }

    pub fn replace(&mut self, path: &Path, after: Tree) -> Result<()> {
        self.change.places.push(Place::replacing(path.to_owned(), after, &mut self.blobs)?);
        Ok(())
    }

    /// The target's id before the change.
    pub fn earlier_id(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.target)
    }

    /// Whether it changes nothing. A revert always counts as a change, because it marks an entry as reverted.
    pub fn changes_nothing(&self) -> bool {
        self.reverts.is_none()
            && self.change.switches.is_empty()
            && self.change.relinks.is_empty()
            && self
                .change
                .places
                .iter()
                .all(|place| place.before.is_same(&place.after) && !place.after.is_large())
            && self.change.locks.iter().all(|edit| edit.before == edit.after)
    }

    pub(super) fn into_write(self, by: Author) -> Result<(JournalWrite, Change)> {
        let Self { kind, action, target, renamed_from, reverts, note, change, mut blobs, .. } = self;
        let kept = change.copies().next();
        let kept =
            kept.map(|(_, kept)| format!("The earlier folder is large, and is kept in {}.", kept.display()));
        let entry = JournalEntry {
            id: 0,
            at: skillwire_store::now(),
            kind,
            renamed_from: renamed_from.filter(|earlier| *earlier != target),
            target,
            action,
            source: by.source,
            run: by.run,
            path: change.to.display().to_string(),
            reverts,
            reverted_by: None,
            relinked: change.relinks.iter().map(Relink::describe).collect(),
            note: note.into_iter().chain(kept).reduce(|first, second| format!("{first} {second}")),
        };
        let mut files = Vec::new();
        let mut used = BTreeSet::new();
        for Place { path, before, after } in &change.places {
            used.extend(before.files().chain(after.files()).map(|(_, hash)| hash));
            for name in before.files().chain(after.files()).map(|(name, _)| name).collect::<BTreeSet<_>>() {
                let hash = |tree: &Tree| tree.hash(name).map(str::to_owned);
                files.push((join(path, name).display().to_string(), hash(before), hash(after)));
            }
        }
        blobs.retain(|hash, _| used.contains(hash.as_str()));
        let record = JournalRecord { entry, places: serde_json::to_string(&change)? };
        Ok((JournalWrite { record, files, blobs }, change))
    }
}
