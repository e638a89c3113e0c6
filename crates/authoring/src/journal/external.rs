//! Edits and deletions by other programs.
//!
//! They are found by comparing each catalog with the one before, which still holds the earlier text. So no
//! file is copied until it changes. Every process on a home sees them, and the first to get here records them.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use parking_lot::Mutex;
use skillwire_catalog::{Catalog, Entry, MAX_FILE_BYTES, PipelineEntry, SourceText, hash};
use skillwire_protocol::{JournalAction, JournalEntry, JournalKind, JournalSource};
use skillwire_registry::real_path;
use skillwire_state::DEFAULT_AGENT;
use skillwire_store::JournalFilter;
use tokio::sync::Notify;

use super::moves::{Arrival, Arrivals};
use super::tree::keep;
use super::{Place, Planned, Tree, Writer};
use crate::planner::loaded_from;
use crate::{Result, encoding, owner_of, read, switches};

/// With this many edits waiting, as for a database that is away, further edits of a waiting file are merged.
const MOST_WAITING: usize = 20_000;
/// With more new files than this, it is cheaper to fetch the whole list of files that have a history.
const MANY: usize = 32;

/// The changes that the registry has reported, until they are journalled.
#[derive(Default)]
pub struct ExternalEdits {
    state: Mutex<State>,
    arrived: Notify,
}

#[derive(Default)]
struct State {
    catalog: Option<Arc<Catalog>>,
    waiting: VecDeque<ExternalEdit>,
    /// Some have been taken, and may not be stored yet.
    recording: bool,
    arrivals: Arrivals,
}

struct ExternalEdit {
    path: PathBuf,
    old: Option<Loaded>,
    new: Option<Loaded>,
    /// No skill had its id a moment ago, and yet it is switched off.
    arrives_disabled: bool,
    moved_to: Option<Arrival>,
}

/// A file as a catalog holds it.
#[derive(Clone)]
pub(super) struct Loaded {
    pub kind: JournalKind,
    pub id: String,
    pub source: SourceText,
    pub hash: String,
    /// The file on disk is another, which does not load.
    stale: bool,
    bundles_files: bool,
    enabled: bool,
}

fn skill(entry: &Entry) -> (&Path, Loaded) {
    let Entry { skill, stale, bundles_files, enabled, .. } = entry;
    let id = skill.id.clone();
    let source = skill.source.clone();
    let hash = skill.hash.clone();
    (
        &skill.path,
        Loaded {
            kind: JournalKind::Skill,
            id,
            source,
            hash,
            stale: *stale,
            bundles_files: *bundles_files,
            enabled: *enabled,
        },
    )
}

fn pipeline(PipelineEntry { pipeline, disk_hash }: &PipelineEntry) -> (&Path, Loaded) {
    let id = pipeline.id.clone();
    let source = Arc::clone(&pipeline.source).into();
    let hash = pipeline.hash.clone();
    let stale = hash != *disk_hash;
    (
        &pipeline.path,
        Loaded { kind: JournalKind::Pipeline, id, source, hash, stale, bundles_files: false, enabled: true },
    )
}

type Differences = BTreeMap<PathBuf, [Option<Loaded>; 2]>;

fn differences<V: PartialEq + Clone>(
    found: &mut Differences,
    before: &OrdMap<String, V>,
    after: &OrdMap<String, V>,
    describe: fn(&V) -> (&Path, Loaded),
) {
    for item in before.diff(after) {
        let sides = match item {
            DiffItem::Add(_, new) => [None, Some(new)],
            DiffItem::Remove(_, old) => [Some(old), None],
            DiffItem::Update { old, new } => [Some(old.1), Some(new.1)],
        };
        for (side, value) in sides.into_iter().enumerate() {
            if let Some((path, loaded)) = value.map(describe) {
                found.entry(path.to_owned()).or_default()[side] = Some(loaded);
            }
        }
    }
}

/// Leaves one edit for each file, from its first version to its last.
fn merge_by_file(waiting: &mut VecDeque<ExternalEdit>) {
    let mut places: HashMap<PathBuf, usize> = HashMap::new();
    for seen in std::mem::take(waiting) {
        let place = *places.entry(seen.path.clone()).or_insert(waiting.len());
        match waiting.get_mut(place) {
            Some(first) => {
                first.new = seen.new;
                first.moved_to = seen.moved_to;
            }
            None => waiting.push_back(seen),
        }
    }
}

impl ExternalEdits {
    /// Takes each catalog in turn. It costs as much as what changed, and does no I/O.
    pub fn saw(&self, catalog: &Arc<Catalog>) {
        let mut state = self.state.lock();
        let Some(before) = state.catalog.replace(Arc::clone(catalog)) else { return };
        let mut found = Differences::new();
        differences(&mut found, &before.skills, &catalog.skills, skill);
        for agent in before.agents.keys().chain(catalog.agents.keys()).collect::<HashSet<_>>() {
            let [old, new] = [&before, catalog].map(|catalog| catalog.skills_of(agent));
            differences(&mut found, old, new, skill);
        }
        differences(&mut found, &before.pipelines, &catalog.pipelines, pipeline);
        let is_same = |old: &Loaded, new: &Loaded| old.hash == new.hash && !old.stale && !new.stale;
        found.retain(|_, [old, new]| {
            !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| is_same(old, new))
        });
        state.arrivals.forget_old();
        for (path, sides) in &found {
            // One that had diagnostics was there before, shadowed or broken.
            if let [None, Some(new)] = sides
                && !before.diagnostics.contains_key(path)
            {
                state.arrivals.add(path, new);
            }
        }
        let edit = |(path, [old, new]): (PathBuf, [Option<Loaded>; 2])| {
            let is_unknown = |id: &String| !before.views().any(|skills| skills.contains_key(id));
            let arrives_disabled =
                old.is_none() && new.as_ref().is_some_and(|new| !new.enabled && is_unknown(&new.id));
            let gone = old.as_ref().filter(|old| new.is_none() && !old.stale);
            let moved_to = gone.and_then(|old| state.arrivals.take(&path, old));
            ExternalEdit { path, old, new, arrives_disabled, moved_to }
        };
        let external_edits: Vec<ExternalEdit> = found.into_iter().map(edit).collect();
        self.add(&mut state, external_edits.into_iter());
    }

    /// Finds the files with a history that were edited while nothing was running.
    pub(crate) fn compare_with(&self, heads: &HashMap<String, Option<String>>) {
        let Some(catalog) = self.state.lock().catalog.clone() else { return };
        let skills = catalog.views().flat_map(OrdMap::values).map(skill);
        let edited = skills.chain(catalog.pipelines.values().map(pipeline)).filter(|(path, loaded)| {
            let head = path.to_str().and_then(|path| heads.get(path));
            head.is_some_and(|head| head.as_ref() != Some(&loaded.hash))
        });
        let edited: Vec<_> = edited
            .map(|(path, new)| ExternalEdit {
                path: path.to_owned(),
                old: None,
                new: Some(new),
                arrives_disabled: false,
                moved_to: None,
            })
            .collect();
        self.add(&mut self.state.lock(), edited.into_iter());
    }

    fn add(&self, state: &mut State, external_edits: impl Iterator<Item = ExternalEdit>) {
        state.waiting.extend(external_edits);
        if state.waiting.len() > MOST_WAITING {
            merge_by_file(&mut state.waiting);
        }
        if !state.waiting.is_empty() {
            self.arrived.notify_one();
        }
    }

    pub(crate) fn are_unrecorded(&self) -> bool {
        let state = self.state.lock();
        state.recording || !state.waiting.is_empty()
    }

    pub(crate) async fn arrived(&self) {
        self.arrived.notified().await;
    }
}

impl Writer<'_> {
    pub(crate) fn record_external_edits(&self, external_edits: &ExternalEdits) -> Result<()> {
        let (mut taken, catalog) = {
            let mut state = external_edits.state.lock();
            state.recording = true;
            (std::mem::take(&mut state.waiting), state.catalog.clone().unwrap_or_default())
        };
        let result = self.record_all(&mut taken, &catalog);
        let mut state = external_edits.state.lock();
        taken.append(&mut state.waiting);
        (state.waiting, state.recording) = (taken, false);
        result
    }

    /// Leaves those that it could not record.
    fn record_all(&self, external_edits: &mut VecDeque<ExternalEdit>, catalog: &Catalog) -> Result<()> {
        let added =
            || external_edits.iter().filter(|seen| seen.old.is_none()).filter_map(|seen| seen.new.as_ref());
        let moved_in: HashSet<String> = added().map(|new| new.hash.clone()).collect();
        if added().count() > MANY {
            let mut known: HashSet<PathBuf> = self
                .journal
                .wait(self.journal.store.journal_heads())?
                .into_keys()
                .map(PathBuf::from)
                .collect();
            known.extend(
                external_edits.iter().filter(|seen| seen.old.is_some()).map(|seen| seen.path.clone()),
            );
            external_edits.retain(|seen| seen.arrives_disabled || known.contains(&seen.path));
        }
        while let Some(seen) = external_edits.front() {
            // A file that was only moved has lost nothing.
            let is_moved =
                seen.new.is_none() && seen.old.as_ref().is_some_and(|old| moved_in.contains(&old.hash));
            if let Some(new) = seen.new.as_ref().filter(|_| seen.arrives_disabled) {
                self.start_afresh(&seen.path, new, catalog)?;
            }
            self.keep_switched_off(seen, catalog)?;
            if let Some((old, arrival)) = seen.old.as_ref().zip(seen.moved_to.as_ref()) {
                self.record_move(&seen.path, old, arrival)?;
            } else if !is_moved {
                self.record(seen)?;
            }
            external_edits.pop_front();
        }
        Ok(())
    }

    /// A line that names only an id, as one written by hand does, stops holding when an editor renames its skill.
    fn keep_switched_off(
        &self,
        ExternalEdit { path, old, new, .. }: &ExternalEdit,
        catalog: &Catalog,
    ) -> Result<()> {
        let has_slipped = |(old, new): (&Loaded, &Loaded)| !old.enabled && new.enabled && old.id != new.id;
        if old.as_ref().zip(new.as_ref()).is_some_and(has_slipped)
            && let Some(entry) = loaded_from(catalog, path)
        {
            let home = &self.journal.home;
            let owner = owner_of(path, home, catalog);
            let planned =
                switches::plan(home, catalog, owner.as_deref().unwrap_or(DEFAULT_AGENT), entry, false)?;
            self.commit(planned, JournalSource::Outside.into(), catalog)?;
        }
        Ok(())
    }

    /// Switches a new skill on, if the line that holds it off was meant for one that has since been deleted or
    /// renamed. A version that the history knows is that skill coming back, as after a checkout, and stays off.
    fn start_afresh(&self, path: &Path, new: &Loaded, catalog: &Catalog) -> Result<()> {
        let journal = self.journal;
        let filter = JournalFilter {
            kind: Some(JournalKind::Skill),
            target: Some(new.id.clone()),
            limit: 1,
            ..JournalFilter::default()
        };
        let has_left = |last: &JournalEntry| last.action == JournalAction::Delete || last.target != new.id;
        if journal.entries(&filter)?.first().is_some_and(has_left)
            && !journal.wait(journal.store.has_blob(&new.hash))?
        {
            let planned = switches::plan_fresh_start(&journal.home, catalog, &new.id, path)?;
            self.commit(planned, JournalSource::Outside.into(), catalog)?;
        }
        Ok(())
    }

    fn record(&self, ExternalEdit { path, old, new, .. }: &ExternalEdit) -> Result<()> {
        let journal = self.journal;
        let store = &self.journal.store;
        let path = real_path(path);
        let (Some(key), Some(latest), Ok(disk)) = (path.to_str(), new.as_ref().or(old.as_ref()), read(&path))
        else {
            return Ok(());
        };
        let old_hash = old.as_ref().map(|old| &old.hash);
        let disk_hash = disk.as_deref().map(hash);
        let is_too_large = disk.as_ref().is_some_and(|bytes| bytes.len() as u64 > MAX_FILE_BYTES);
        // It was shadowed, or its root was taken away.
        if is_too_large || (new.is_none() && disk_hash.as_ref() == old_hash) {
            return Ok(());
        }
        let mut planned = Planned::new(latest.kind, JournalAction::Update, &latest.id, &path);
        let original = |loaded: &Loaded| encoding::original(&loaded.source.text(), &loaded.hash);
        let after = new.as_ref().filter(|new| !new.stale).and_then(original).or(disk);
        let after = after.map(|bytes| keep(bytes, &mut planned.blobs));
        let head = journal.wait(store.journal_head(key))?;
        if head.as_ref() == Some(&after) {
            return Ok(());
        }
        let is_stored =
            |hash: Option<&String>| hash.map_or(Ok(true), |hash| journal.wait(store.has_blob(hash)));
        let old_is_stored = is_stored(old_hash)?;
        // The file has moved on, and another process or a later change has kept these versions.
        let is_overtaken = after != disk_hash && (old_is_stored || head.as_ref() == Some(&disk_hash));
        if is_overtaken && is_stored(after.as_ref())? {
            return Ok(());
        }
        let before = match (head, old.as_ref().and_then(original)) {
            (head, Some(bytes)) if head.is_none() || !old_is_stored => Some(keep(bytes, &mut planned.blobs)),
            (Some(head), _) => head,
            // A file that is new to the history has no earlier version to keep.
            (None, _) => return Ok(()),
        };
        if before == after {
            return Ok(());
        }
        planned.renamed_from = old.as_ref().map(|old| old.id.clone());
        planned.action = match (&before, &after) {
            (None, _) => JournalAction::Create,
            (_, None) => JournalAction::Delete,
            _ if old.as_ref().is_some_and(|old| old.id != latest.id) => JournalAction::Rename,
            _ => JournalAction::Update,
        };
        if after.is_none() && latest.bundles_files && path.parent().is_some_and(|folder| !folder.exists()) {
            planned.note =
                Some("Only the skill's own file is kept, and not the others in its folder.".into());
        }
        planned.change.places.push(Place {
            path,
            before: Tree::of_hash(before),
            after: Tree::of_hash(after),
        });
        let (write, _) = planned.into_write(JournalSource::Outside.into())?;
        journal.wait(store.add_journal_entry(&write)).map(drop)
    }
}
