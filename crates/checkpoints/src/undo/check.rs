//! Comparing the disk with what runs left there. Nothing is written.

use std::collections::{BTreeSet, HashSet, btree_map};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Step, Steps};
use crate::entry::Entry;
use crate::packages::holds_packages;
use crate::state::State;
use crate::{CheckpointError, Disk};

/// What is at each path and what is to be there, for entries that are given newest first.
pub fn steps<'a>(
    disk: &Disk,
    entries: impl Iterator<Item = (&'a PathBuf, &'a Entry)>,
) -> Result<Steps, CheckpointError> {
    let mut steps = Steps::new();
    let mut changed = BTreeSet::new();
    for (path, entry) in entries {
        let step = match steps.entry(path.clone()) {
            btree_map::Entry::Occupied(step) => step.into_mut(),
            btree_map::Entry::Vacant(place) => {
                let now = look(disk, path, entry)?;
                place.insert(Step { wanted: now.clone(), now })
            }
        };
        // Of a folder that the run made or deleted, only its being there counts.
        let fits = |side: &State| {
            step.wanted.is_like(side)
                || (entry.only_holds_others() && side.is_folder() && step.wanted.is_folder())
        };
        if fits(&entry.after) {
            step.wanted = entry.before.clone();
        } else if !fits(&entry.before) {
            changed.insert(path.clone());
        }
    }
    keep_full_folders(disk, &mut steps, &mut changed)?;
    let mut seen = HashSet::new();
    for (path, _) in steps.iter().filter(|(_, step)| !step.wanted.is_absent()) {
        for folder in disk.folders_above(path).filter(|folder| seen.insert(*folder)) {
            let state =
                steps.get(folder).map_or_else(|| disk.look(folder), |step| Ok(step.wanted.clone()))?;
            if !state.is_folder() && !state.is_absent() {
                changed.insert(folder.to_owned());
            }
        }
    }
    match changed.is_empty() {
        true => Ok(steps),
        false => Err(CheckpointError::Changed(changed.iter().map(|path| disk.name(path)).collect())),
    }
}

/// A folder goes only if all that is in it goes. If a file is to take its place, what else it holds is a conflict.
fn keep_full_folders(disk: &Disk, steps: &mut Steps, changed: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let goes = |step: &Step| matches!(step.now, State::Folder(_)) && !step.wanted.is_folder();
    let folders: Vec<_> = steps.iter().filter(|(_, step)| goes(step)).map(|(path, _)| path.clone()).collect();
    for folder in folders.into_iter().rev() {
        let (parent, name) = disk.parent(&folder)?;
        let mut staying: Vec<PathBuf> = Vec::new();
        for found in parent.read_dir(name)? {
            let inner = folder.join(found?.file_name());
            staying.extend(steps.get(&inner).is_none_or(|step| !step.wanted.is_absent()).then_some(inner));
        }
        if !staying.is_empty() && steps.remove(&folder).is_some_and(|step| !step.wanted.is_absent()) {
            changed.extend(staying);
        }
    }
    Ok(())
}

/// What is at the path, in a form that can be compared with the entry's two sides.
fn look(disk: &Disk, path: &Path, entry: &Entry) -> io::Result<State> {
    let sizes = [&entry.before, &entry.after].map(|side| side.file().map_or(0, |file| file.size));
    let (mut state, content) = disk.open(path, sizes[0].max(sizes[1]))?;
    if let (State::File(file), Some(content)) = (&mut state, content) {
        let (mut reader, mut hasher) = (BufReader::with_capacity(64 << 10, content), Sha256::new());
        while let bytes @ [_, ..] = reader.fill_buf()? {
            let count = bytes.len();
            hasher.update(bytes);
            reader.consume(count);
        }
        file.hash = Some(hex::encode(hasher.finalize()));
    }
    let is_same_packages = entry.after.is_packages()
        && state.is_folder()
        && (state.identity() == entry.after.identity() || holds_packages(path));
    Ok(if is_same_packages { state.into_packages() } else { state })
}
