//! Carrying out an undo. Every file is first written aside, so that a full disk stops it before anything has changed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use skillwire_files::Flusher;

use super::{Step, Steps};
use crate::disk::from_text;
use crate::state::{State, Traits};
use crate::{CheckpointError, Disk};

/// `sources` has the stored bytes for each path that is to be a file.
pub fn carry_out(
    disk: &Disk,
    steps: &Steps,
    sources: &HashMap<PathBuf, PathBuf>,
) -> Result<(), CheckpointError> {
    let failed = |path: &Path| {
        let path = disk.name(path);
        move |cause| CheckpointError::Restore { path, cause }
    };
    let mut aside = Aside { disk, files: HashMap::new() };
    let mut flusher = Flusher::default();
    for (path, step) in steps {
        aside.write(path, &step.wanted, sources.get(path), &mut flusher).map_err(failed(path))?;
    }
    flusher.finish()?;
    for (path, step) in steps.iter().rev() {
        remove(disk, path, step).map_err(failed(path))?;
    }
    for (path, step) in steps {
        aside.put(path, step).map_err(failed(path))?;
    }
    // Last, since a folder's mode may forbid writing in it.
    for (path, step) in steps.iter().rev() {
        if let State::Folder(traits) = &step.wanted {
            let opened =
                disk.parent(path).and_then(|(folder, name)| folder.open_with(name, &unfollowed_folder()));
            opened.and_then(|folder| give(&folder.into_std(), traits)).map_err(failed(path))?;
        }
    }
    Ok(())
}

/// The files and links that are ready to be put in place, by the path that each is for.
struct Aside<'a> {
    disk: &'a Disk,
    files: HashMap<&'a Path, PathBuf>,
}

impl<'a> Aside<'a> {
    fn write(
        &mut self,
        path: &'a Path,
        wanted: &State,
        source: Option<&PathBuf>,
        flusher: &mut Flusher,
    ) -> io::Result<()> {
        if wanted.is_absent() || wanted.is_folder() {
            return Ok(());
        }
        let name = format!(".skillwire-{}.tmp", skillwire_store::new_id());
        // The nearest folder that is there now is on the same file system.
        let mut places = path.ancestors().skip(1).map(|folder| folder.join(&name));
        let found = places.find_map(|place| Some((self.disk.parent(&place).ok()?.0, place)));
        let (folder, place) = found.ok_or(ErrorKind::NotFound)?;
        self.files.insert(path, place);
        match (wanted, source) {
            (State::Link { target }, _) => link(&folder, Path::new(&from_text(target)), &name),
            (State::File(state), Some(source)) => {
                let mut file =
                    folder.open_with(&name, OpenOptions::new().write(true).create_new(true))?.into_std();
                give(&file, &state.traits)?;
                io::copy(&mut File::open(source)?, &mut file)?;
                flusher.add(file)
            }
            _ => Err(io::Error::other("no copy of it is kept")),
        }
    }

    fn put(&mut self, path: &Path, step: &Step) -> io::Result<()> {
        if step.wanted.is_folder() {
            return make_folder(self.disk, path);
        }
        let Some(ready) = self.files.get(path) else { return Ok(()) };
        let ((from, old_name), (to, name)) = (self.disk.parent(ready)?, made_parent(self.disk, path)?);
        from.rename(old_name, &to, name)?;
        self.files.remove(path);
        Ok(())
    }
}

impl Drop for Aside<'_> {
    fn drop(&mut self) {
        for left in self.files.values() {
            let _may_not_exist = self.disk.parent(left).and_then(|(folder, name)| folder.remove_file(name));
        }
    }
}

/// Clears the path, unless renaming a file onto it does that in one step.
fn remove(disk: &Disk, path: &Path, Step { now, wanted }: &Step) -> io::Result<()> {
    if now.is_absent() || (!wanted.is_absent() && now.is_folder() == wanted.is_folder() && !now.is_packages())
    {
        return Ok(());
    }
    let (folder, name) = disk.parent(path)?;
    match now {
        State::Packages(_) => folder.remove_dir_all(name),
        State::Folder(_) => match folder.remove_dir(name) {
            // Something has been put in it since it was checked.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty && wanted.is_absent() => Ok(()),
            removed => removed,
        },
        _ => folder.remove_file(name),
    }
}

fn make_folder(disk: &Disk, path: &Path) -> io::Result<()> {
    let (folder, name) = made_parent(disk, path)?;
    folder
        .create_dir(name)
        .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

/// As [`Disk::parent`], with the folders on the way made if someone has deleted them.
fn made_parent<'a>(disk: &Disk, path: &'a Path) -> io::Result<(Dir, &'a std::ffi::OsStr)> {
    disk.parent(path).or_else(|error| match disk.folders_above(path).next() {
        Some(above) if error.kind() == ErrorKind::NotFound => {
            make_folder(disk, above).and_then(|()| disk.parent(path))
        }
        _ => Err(error),
    })
}

fn unfollowed_folder() -> OpenOptions {
    use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt, OpenOptionsMaybeDirExt};
    OpenOptions::new().read(true).follow(FollowSymlinks::No).maybe_dir(true).clone()
}

#[cfg(unix)]
fn give(file: &File, traits: &Traits) -> io::Result<()> {
    use std::os::unix::fs::{PermissionsExt, fchown};
    let (user, group) = traits.owner;
    // Only root can give a file away, but any member can keep its group.
    let _as_far_as_allowed = fchown(file, None, Some(group)).and_then(|()| fchown(file, Some(user), None));
    file.set_permissions(std::fs::Permissions::from_mode(traits.mode))
}

#[cfg(not(unix))]
fn give(_: &File, _: &Traits) -> io::Result<()> {
    Ok(())
}

fn link(folder: &Dir, target: &Path, name: &str) -> io::Result<()> {
    cfg_select! {
        unix => folder.symlink_contents(target, name),
        _ => folder.symlink_file(target, name),
    }
}
