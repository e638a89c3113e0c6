//! When a call has ended: looking at the paths that it changed, and storing both of their states.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillwire_common::threads::blocking;
use skillwire_files::{Draft, FileUse};
use skillwire_protocol::{ChangeKind, FileChange, StepPath};

use crate::CheckpointError;
use crate::checkpoint::Checkpoint;
use crate::entry::{Entries, Entry, Record, inside};
use crate::journal::Note;
use crate::packages::{has_package_name, holds_packages};
use crate::recorder::Touched;
use crate::state::State;

/// The new entries, before their copies are stored.
#[derive(Default)]
struct Comparison {
    entries: Entries,
    /// For the earlier and the later side of each entry, the bytes that are not in the store yet.
    drafts: BTreeMap<(PathBuf, Side), Draft>,
    /// The entries that these take the place of.
    replaced: Entries,
    lasting: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

impl Checkpoint {
    /// If it fails, the notes stay in the journal, to be recovered.
    pub async fn settle_call(
        self: &Arc<Self>,
        step: &StepPath,
        mut touched: Touched,
    ) -> Result<Vec<FileChange>, CheckpointError> {
        let _alone = self.settling.lock().await;
        let (checkpoint, step) = (Arc::clone(self), step.clone());
        let (touched, journal, notes) = blocking(move || {
            if let Some(survey) = touched.survey.take() {
                survey.note_changes(&checkpoint, &step, &mut touched)?;
            }
            let ledger = checkpoint.ledger.lock();
            let note = |path: &PathBuf| Some((path.clone(), ledger.held.get(path)?.0.clone()));
            let notes: BTreeMap<_, _> = touched.paths.iter().filter_map(note).collect();
            Ok::<_, io::Error>((touched, ledger.journal.as_ref().map(|journal| journal.path.clone()), notes))
        })
        .await?;
        let Touched { paths, lasting, .. } = touched;
        self.save(lasting.into_iter().map(Record::Lasting)).await?;
        let Some(journal) = journal else { return Ok(Vec::new()) };
        let changes = self.settle(journal, notes).await?;
        let checkpoint = Arc::clone(self);
        blocking(move || {
            let mut ledger = checkpoint.ledger.lock();
            ledger.held.retain(|path, (_, calls)| {
                *calls -= usize::from(paths.contains(path));
                *calls > 0
            });
            let is_spent = ledger.held.is_empty();
            ledger.journal.take_if(|_| is_spent).map_or(Ok(()), |journal| journal.delete())
        })
        .await?;
        Ok(changes)
    }

    /// Stores the paths of these notes as they were and as they are, and gives what is new about them.
    pub async fn settle(
        self: &Arc<Self>,
        journal: PathBuf,
        notes: BTreeMap<PathBuf, Note>,
    ) -> Result<Vec<FileChange>, CheckpointError> {
        let checkpoint = Arc::clone(self);
        let Comparison { mut entries, drafts, replaced, lasting } =
            blocking(move || checkpoint.compare(&journal, notes)).await?;
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (places, drafts): (Vec<_>, Vec<_>) = drafts
            .into_iter()
            .map(|((path, side), draft)| ((path.clone(), side), (name(&path), draft)))
            .unzip();
        if !drafts.is_empty() {
            let user = FileUse { run: &self.subject.run, conversation: &self.subject.conversation };
            let copies = self.files.keep(drafts, &self.subject.owner, Some(user)).await?;
            for ((path, side), copy) in places.into_iter().zip(copies) {
                let state = entries.get_mut(&path).map(|entry| match side {
                    Side::Before => &mut entry.before,
                    Side::After => &mut entry.after,
                });
                if let Some(State::File(file)) = state {
                    file.copy = Some(copy);
                }
            }
        }
        let records = entries.values().map(|entry| Record::Path(entry.clone().into()));
        self.save(records.chain(lasting.into_iter().map(Record::Lasting)).collect::<Vec<_>>()).await?;
        let changes = news(&entries, &replaced);
        let checkpoint = Arc::clone(self);
        blocking(move || checkpoint.ledger.lock().entries.extend(entries)).await;
        Ok(changes)
    }

    async fn save(&self, records: impl IntoIterator<Item = Record>) -> Result<(), CheckpointError> {
        let rows: Vec<_> = records.into_iter().map(|record| record.row()).collect();
        Ok(self.store.put_run_changes(&self.subject.run, &rows).await?)
    }

    fn compare(&self, journal: &Path, notes: BTreeMap<PathBuf, Note>) -> io::Result<Comparison> {
        let mut all = Comparison::default();
        let ledger = self.ledger.lock();
        all.replaced
            .extend(notes.keys().filter_map(|path| Some((path.clone(), ledger.entries.get(path)?.clone()))));
        drop(ledger);
        let journal_name = journal.file_name().unwrap_or_default().display();
        let mut source = File::open(journal)?;
        let mut new_packages: Option<PathBuf> = None;
        for (path, note) in notes {
            let id = format!("{journal_name}:{}", note.start);
            let known = all.replaced.get(&path);
            let is_packaged = new_packages.as_ref().is_some_and(|folder| path.starts_with(folder));
            let is_spent = known.is_some_and(|known| known.undone && known.note == id);
            if is_spent || (is_packaged && known.is_none() && note.before.is_absent()) {
                continue;
            }

            let mut noted = note.before.clone();
            source.seek(SeekFrom::Start(note.start))?;
            let noted_draft = self.draft(&mut noted, note.bytes().map(|size| (&source).take(size)))?;
            let (before, before_draft) = match known.filter(|known| !known.undone) {
                Some(known) if known.note == id || known.after.is_like(&noted) => {
                    (known.before.clone(), None)
                }
                // Undo must not take back what someone else did between two of the run's calls.
                interrupted => {
                    all.lasting.extend(interrupted.filter(|known| known.is_change()).map(changed_meanwhile));
                    (noted, noted_draft)
                }
            };

            let limit = self.subject.file_bytes;
            let (mut after, content) = self.subject.disk.open(&path, limit)?;
            let after_draft = self.draft(&mut after, content.map(|content| content.take(limit)))?;
            let is_new_folder = after.is_folder() && !matches!(before, State::Folder(_));
            if note.before.is_packages()
                || has_package_name(&path)
                || (is_new_folder && holds_packages(&path))
            {
                after = after.into_packages();
            }
            if after.is_packages() && !is_packaged {
                new_packages = Some(path.clone());
            }

            let mut entry = Entry { name: note.name, before, after, undone: false, note: id };
            if known.is_none() && !entry.is_result() {
                continue;
            }
            let is_stored = known.is_some_and(|known| take_copy(&mut entry.after, &known.after));
            let sides = [(Side::Before, before_draft), (Side::After, after_draft.filter(|_| !is_stored))];
            all.drafts
                .extend(sides.into_iter().filter_map(|(side, draft)| Some(((path.clone(), side), draft?))));
            all.entries.insert(path, entry);
        }
        Ok(all)
    }

    /// Copies a file's content, and gives its state the hash.
    fn draft(&self, state: &mut State, content: Option<impl Read>) -> io::Result<Option<Draft>> {
        let (State::File(file), Some(content)) = (state, content) else { return Ok(None) };
        let mut draft = self.files.draft()?;
        io::copy(&mut io::BufReader::with_capacity(64 << 10, content), &mut draft)?;
        draft.close();
        (file.hash, file.size) = (Some(draft.hash()), draft.size());
        Ok(Some(draft))
    }
}

/// Gives `state` the stored copy of `other`, if they have the same content.
fn take_copy(state: &mut State, other: &State) -> bool {
    let (State::File(file), Some(other)) = (state, other.file()) else { return false };
    if file.hash == other.hash {
        file.copy.clone_from(&other.copy);
    }
    file.copy.is_some()
}

fn changed_meanwhile(entry: &Entry) -> String {
    let original =
        entry.before.copy().map(|copy| format!(" The one from before the run is at /api/files/{}.", copy.id));
    format!(
        "Something else changed {} between two of the run's changes. Undo puts back that version.{}",
        entry.shown_name(),
        original.unwrap_or_default()
    )
}

/// The changes that differ from what was last said of their paths.
fn news(entries: &Entries, replaced: &Entries) -> Vec<FileChange> {
    let mut changes = Vec::new();
    for (path, entry) in entries {
        let (change, earlier) = (entry.change(), replaced.get(path).map(Entry::change));
        let is_implied =
            entry.only_holds_others() && inside(entries, path).any(|(_, inner)| inner.is_change());
        if earlier.as_ref() == Some(&change) {
            continue;
        }
        // A name gains or loses its `/` when a folder comes or goes.
        if let Some(FileChange { path, .. }) = earlier.filter(|earlier| earlier.path != change.path) {
            changes.push(FileChange { path, kind: ChangeKind::Unchanged, file: None });
            if !entry.is_change() {
                continue;
            }
        }
        changes.extend((!is_implied).then_some(change));
    }
    changes
}
