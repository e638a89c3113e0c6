//! Putting paths back as they were: choosing the changes, checking all of them, and only then writing.

mod check;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use skillwire_common::threads::blocking;

use crate::entry::{Entries, Record, inside};
use crate::listing::Listing;
use crate::state::State;
use crate::{CheckpointError, Checkpoints, Disk};

/// An undo that has been checked against the disk.
pub struct Plan {
    disk: Disk,
    steps: Steps,
    /// The entries that it undoes, by run.
    undone: Vec<(String, Entries)>,
}

struct Step {
    now: State,
    wanted: State,
}

type Steps = BTreeMap<PathBuf, Step>;

impl Checkpoints {
    /// Plans to undo these runs, which are given newest first. With `names`, it covers only those paths.
    pub async fn plan_undo(
        &self,
        runs: &[String],
        names: Option<&[String]>,
        disk: Disk,
    ) -> Result<Plan, CheckpointError> {
        let mut undone = Vec::new();
        for run in runs {
            undone.push((run.clone(), choose(&self.listing(run, &disk).await?, names, &disk)?));
        }
        blocking(move || {
            let steps = check::steps(&disk, undone.iter().flat_map(|(_, entries)| entries))?;
            // A folder that stays for the sake of what is in it goes with a later undo of that.
            for (_, entries) in &mut undone {
                entries.retain(|path, _| steps.contains_key(path));
            }
            Ok(Plan { disk, steps, undone })
        })
        .await
    }

    /// Carries the plan out, and gives the runs of which something was undone.
    pub async fn undo(&self, plan: Plan) -> Result<Vec<String>, CheckpointError> {
        let Plan { disk, mut steps, mut undone } = plan;
        steps.retain(|_, step| !step.now.is_like(&step.wanted));
        let mut sources = HashMap::new();
        for (path, step) in &steps {
            if let Some(copy) = step.wanted.copy() {
                sources.insert(path.clone(), self.files.path(&self.files.get(&copy.id).await?).await?);
            }
        }
        blocking(move || write::carry_out(&disk, &steps, &sources)).await?;
        undone.retain(|(_, entries)| !entries.is_empty());
        for (run, entries) in &mut undone {
            entries.values_mut().for_each(|entry| entry.undone = true);
            let rows: Vec<_> =
                entries.values().map(|entry| Record::Path(entry.clone().into()).row()).collect();
            self.store.put_run_changes(run, &rows).await?;
        }
        Ok(undone.into_iter().map(|(run, _)| run).collect())
    }
}

/// The entries to undo. A path brings what is inside it, and the folders that the run made or deleted above it.
fn choose(listing: &Listing, names: Option<&[String]>, disk: &Disk) -> Result<Entries, CheckpointError> {
    let all = &listing.entries;
    let mut paths = BTreeSet::from_iter(all.keys().filter(|_| names.is_none()).cloned());
    for name in names.into_iter().flatten() {
        let path = disk.path(name);
        if name.is_empty() || (!all.contains_key(&path) && inside(all, &path).next().is_none()) {
            return Err(CheckpointError::NoSuchChange(name.clone()));
        }
        if let Some(obstacle) = all.get(&path).and_then(|entry| listing.obstacle(entry)) {
            return Err(CheckpointError::Obstacle { path: name.clone(), obstacle });
        }
        let is_needed = |folder: &&std::path::Path| {
            let entry = all.get(*folder);
            entry.is_some_and(|entry| {
                entry.only_holds_others() || (entry.before.is_folder() && !entry.after.is_folder())
            })
        };
        paths.extend(disk.folders_above(&path).filter(is_needed).map(PathBuf::from));
        paths.extend(inside(all, &path).map(|(inner, _)| inner.clone()));
        paths.insert(path);
    }
    let open = all
        .iter()
        .filter(|(path, entry)| paths.contains(*path) && !entry.undone && listing.obstacle(entry).is_none());
    Ok(open.map(|(path, entry)| (path.clone(), entry.clone())).collect())
}
