//! Installs skills into the home, and removes them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use skillwire_catalog::Entry;

use super::InstallError;
use super::lock::{Lock, Locked, installed};
use super::package::extent;
use super::plan::Step;
use crate::files::lock_home;
use crate::leftovers::TemporaryFolder;
use crate::{RegistryError, Sources, scan};

/// Carries out the steps, whatever their objections. Each skill appears whole or not at all, and the lock
/// file records those that did.
pub fn install(home: &Path, steps: &[&Step]) -> Result<(), InstallError> {
    let _guard = lock_home(home)?;
    let mut lock = Lock::of_home(home)?;
    let result = steps.iter().try_for_each(|step| {
        put(step)?;
        step.locked_as.as_ref().and_then(|key| lock.entries.remove(key));
        lock.entries.insert(step.package.skill.id.clone(), step.package.locked.clone());
        Ok(())
    });
    lock.write()?;
    result
}

fn put(step: &Step) -> Result<(), InstallError> {
    // A person may have spent a while on the question whether to go on.
    let (earlier, expected) =
        step.replaces.as_ref().map_or((&step.target, None), |(path, hash)| (path, Some(hash)));
    if installed(earlier)?.map(|now| now.hash()).as_ref() != expected {
        return Err(InstallError::Changed(earlier.clone()));
    }
    let write = |aside: &Path| step.package.contents.write(aside);
    Ok(swap_in(earlier, &step.target, write).map_err(RegistryError::writing(&step.target))?)
}

/// Writes a file or folder under a temporary name, then renames it to `target`, replacing whatever is at `earlier`.
pub fn swap_in(earlier: &Path, target: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let aside = TemporaryFolder::new(folder)?;
    let [new, old] = ["new", "old"].map(|name| aside.folder.path().join(name));
    write(&new)?;
    if earlier.symlink_metadata().is_ok() {
        fs::rename(earlier, &old)?;
    }
    fs::rename(&new, target).inspect_err(|_| drop(fs::rename(&old, earlier)))?;
    #[cfg(unix)]
    fs::File::open(folder)?.sync_all()?;
    Ok(())
}

/// Sets or removes one entry of the lock file.
pub fn set_locked(home: &Path, id: &str, locked: Option<Locked>) -> Result<(), InstallError> {
    let _guard = lock_home(home)?;
    let mut lock = Lock::of_home(home)?;
    match locked {
        Some(locked) => lock.entries.insert(id.to_owned(), locked),
        None => lock.entries.remove(id),
    };
    Ok(lock.write()?)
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

/// Deletes a skill's [`removal_extent`], and gives that path.
pub fn remove_skill(home: &Path, entry: &Entry) -> Result<PathBuf, InstallError> {
    let path = removal_extent(home, entry)?;
    if Lock::of_home(home)?.location(&entry.skill.id).is_some_and(|installed| installed == path) {
        return uninstall(home, &entry.skill.id);
    }
    delete(&path)?;
    Ok(path)
}

/// What goes when a skill is deleted: its directory too, unless that is a root or holds other skills that were
/// not installed with it.
pub fn removal_extent(home: &Path, entry: &Entry) -> Result<PathBuf, InstallError> {
    let skill = &entry.skill;
    let whole = extent(&entry.skill);
    if Lock::of_home(home)?.location(&skill.id).is_some_and(|path| path == whole) {
        return Ok(whole.to_owned());
    }
    let holds_others = || {
        let inside = scan(&Sources { skills: vec![whole.to_owned()], ..Sources::default() });
        let mut files =
            inside.skills.values().map(|other| &other.skill.path).chain(inside.diagnostics.keys());
        files.any(|file| *file != skill.path)
    };
    let is_below_root = whole.parent().is_some_and(|parent| parent.starts_with(&*entry.root));
    let path = if is_below_root && !holds_others() { whole } else { &skill.path };
    Ok(path.to_owned())
}

/// Renames it to a temporary name first, so that a half-deleted folder is never loaded.
pub fn delete(path: &Path) -> Result<(), RegistryError> {
    let (Some(folder), Ok(_)) = (path.parent(), fs::symlink_metadata(path)) else { return Ok(()) };
    let remove = || {
        let aside = TemporaryFolder::new(folder)?;
        fs::rename(path, aside.folder.path().join("old"))?;
        aside.folder.close()
    };
    remove().map_err(RegistryError::writing(path))
}
