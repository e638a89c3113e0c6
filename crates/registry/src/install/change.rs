//! The functions that put a skill into the home, or take one away.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use skillwire_catalog::Entry;
use tempfile::TempDir;

use super::InstallError;
use super::lock::{Lock, installed};
use super::package::extent;
use super::plan::Step;
use crate::files::{TEMPORARY_PREFIX, lock_home};
use crate::{RegistryError, Sources, scan};

/// Carries out the steps, whatever their objections. Each skill appears whole or not at all, and the lock
/// file records those that did.
pub fn install(home: &Path, steps: &[&Step]) -> Result<(), InstallError> {
    let _guard = lock_home(home)?;
    let mut lock = Lock::of_home(home)?;
    let result = steps.iter().try_for_each(|step| {
        put(step, &lock.folder)?;
        step.locked_as.as_ref().and_then(|key| lock.entries.remove(key));
        lock.entries.insert(step.package.skill.id.clone(), step.package.locked.clone());
        Ok(())
    });
    lock.write()?;
    result
}

fn put(step: &Step, folder: &Path) -> Result<(), InstallError> {
    // A person may have spent a while on the question whether to go on.
    let (earlier, expected) =
        step.replaces.as_ref().map_or((&step.target, None), |(path, hash)| (path, Some(hash)));
    if installed(earlier)?.map(|now| now.hash()).as_ref() != expected {
        return Err(InstallError::Changed(earlier.clone()));
    }
    let swap = || {
        fs::create_dir_all(folder)?;
        let aside = folder_aside(folder)?;
        let (new, old) = (aside.path().join("new"), aside.path().join("old"));
        step.package.contents.write(&new)?;
        if expected.is_some() {
            fs::rename(earlier, &old)?;
        }
        fs::rename(&new, &step.target).inspect_err(|_| drop(fs::rename(&old, earlier)))
    };
    Ok(swap().map_err(RegistryError::writing(&step.target))?)
}

/// Deletes what the lock file lists under this id, even if it is broken or gone, and gives its path.
pub fn uninstall(home: &Path, id: &str) -> Result<PathBuf, InstallError> {
    let _guard = lock_home(home)?;
    let mut lock = Lock::of_home(home)?;
    let path = lock.location(id).ok_or_else(|| InstallError::NotInstalled(id.to_owned()))?;
    delete(&path)?;
    lock.entries.remove(id);
    lock.write()?;
    Ok(path)
}

/// Deletes a skill, and gives the path that is gone. Its directory goes too, unless that is a root or holds
/// other skills that were not installed with it.
pub fn remove_skill(home: &Path, entry: &Entry) -> Result<PathBuf, InstallError> {
    let (skill, whole) = (&entry.skill, extent(&entry.skill));
    if Lock::of_home(home)?.location(&skill.id).is_some_and(|path| path == whole) {
        return uninstall(home, &skill.id);
    }
    let holds_others = || {
        let inside = scan(&Sources { skills: vec![whole.to_owned()], ..Sources::default() });
        let mut files =
            inside.skills.values().map(|other| &other.skill.path).chain(inside.diagnostics.keys());
        files.any(|file| *file != skill.path)
    };
    let is_below_root = whole.parent().is_some_and(|parent| parent.starts_with(&*entry.root));
    let path = if is_below_root && !holds_others() { whole } else { &skill.path };
    delete(path)?;
    Ok(path.to_owned())
}

/// Moves it out of sight first, so that nobody loads what is left of a half-deleted folder.
fn delete(path: &Path) -> Result<(), RegistryError> {
    let (Some(folder), Ok(_)) = (path.parent(), fs::symlink_metadata(path)) else { return Ok(()) };
    let remove = || {
        let aside = folder_aside(folder)?;
        fs::rename(path, aside.path().join("old"))?;
        aside.close()
    };
    remove().map_err(RegistryError::writing(path))
}

fn folder_aside(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir_in(parent)
}
